"""Write a report to a file."""

from pathlib import Path

from receipts.domain.errors import InputError

_SQLITE = b"SQLite format 3\0"


def write_report(name: str | Path, text: str) -> Path:
    path = Path(name).expanduser()
    # Without the mark, Excel garbles accents.
    data = text.encode("utf-8-sig" if path.suffix.lower() == ".csv" else "utf-8", "backslashreplace")
    try:
        if _is_database(path):
            raise InputError(f"{path} is a database, and was left untouched; give the report another name")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    return path


def _is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE
