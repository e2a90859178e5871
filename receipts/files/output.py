"""Write output files whole or not at all, and never over a database or an input."""

import shutil
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from receipts.domain.errors import InputError

_CORPUS_FILES = ("cases.jsonl", "sources.jsonl", "corpus.toml")

Inputs = Sequence[str | Path | None]


def write_output(name: str | Path, content: str | bytes | Iterable[str], *, inputs: Inputs = ()) -> Path:
    """Write a file, making its folder if need be, and return its path.

    `content` is bytes, text, or pieces of text. `inputs` are the files that the command reads.
    Raises InputError, and leaves any earlier file as it was, if `check_output` refuses or the write fails.
    """
    path = check_output(name, inputs=inputs)
    try:
        # A device or a pipe, such as /dev/stdout, cannot be replaced.
        is_stream = path.exists() and not path.is_file()
        with nullcontext(path) if is_stream else replacing(path) as draft, draft.open("wb") as file:
            for piece in [content] if isinstance(content, str | bytes) else content:
                file.write(piece.encode("utf-8", "backslashreplace") if isinstance(piece, str) else piece)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    return path


def write_report(name: str | Path, text: str, *, inputs: Inputs = ()) -> Path:
    """Write a report with `write_output`. A CSV file gets the mark that Excel needs to read accents."""
    return write_output(name, "\ufeff" * (Path(name).suffix.lower() == ".csv") + text, inputs=inputs)


def check_output(name: str | Path, *, inputs: Inputs = ()) -> Path:
    """Return the path, or raise InputError if it is a database, part of a corpus or one of `inputs`."""
    path = Path(name).expanduser()
    try:
        held = _protected_as(path.resolve(), [Path(each).expanduser().resolve() for each in inputs if each])
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    if held:
        raise InputError(f"{path} is {held}, and was left untouched; give the output another name")
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` in one step if the block succeeds."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _protected_as(path: Path, inputs: list[Path]) -> str | None:
    """Return what the path holds, if it must not be overwritten."""
    for file in filter(Path.is_file, (path, Path(str(path).removesuffix("-wal").removesuffix("-shm")))):
        with file.open("rb") as opened:
            if opened.read(16) == b"SQLite format 3\0":
                return "a database"
    if any(path.samefile(each) if each.exists() and path.exists() else path == each for each in inputs):
        return "an input of this command"
    if path.name.lower() in _CORPUS_FILES and path.exists() and path.with_name("cases.jsonl").exists():
        return "part of a corpus"
    return "a file of settings" if path.name == "receipts.toml" and path.exists() else None
