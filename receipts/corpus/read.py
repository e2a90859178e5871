"""Load a corpus folder, or refuse it with every fault."""

import tomllib
from pathlib import Path

from receipts.corpus.check import case_problems
from receipts.corpus.files import json_lines, read_text
from receipts.corpus.records import validate
from receipts.corpus.shipped import shipped
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus, CorpusInfo
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.ids import canonical_id
from receipts.domain.source import Source


def locate(corpus: str | Path) -> Path:
    """A folder, or the name of a corpus that ships."""
    path = Path(corpus).expanduser()
    if (path / "cases.jsonl").is_file():
        return path
    names = sorted(file.parent.name for file in shipped("corpora").glob("*/cases.jsonl"))
    if str(corpus) in names:
        return shipped("corpora") / corpus
    if path.is_dir():
        raise InputError(f"{path} has no cases.jsonl; `receipts corpus init` writes a starting point")
    if path.exists():
        raise InputError(
            f"{path} is a file; give a corpus's folder, or make one with `receipts corpus import`"
        )
    raise InputError(f"there is no folder {corpus}, and the corpora that ship are: {', '.join(names)}")


def load_corpus(corpus: str | Path) -> Corpus:
    folder = locate(corpus)
    faults: list[Fault] = []
    info = _info(folder, faults)
    sources = _sources(folder / "sources.jsonl", faults)
    cases = _cases(folder / "cases.jsonl", sources, info, faults)
    if faults:
        raise FaultyInputError(f"the corpus {info.name}", faults)
    return Corpus(info, tuple(cases), {key: source for key, source in sources.items() if source})


def _info(folder: Path, faults: list[Fault]) -> CorpusInfo:
    path = folder / "corpus.toml"
    default = CorpusInfo(name=folder.resolve().name or "corpus")
    if not path.exists():
        return default
    try:
        table = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        faults.append(Fault(str(path), None, "", f"not valid TOML: {error}"))
        return default
    return validate(CorpusInfo, {"name": default.name, **table}, str(path), None, faults) or default


def _is_new(key: str, seen: dict[str, int], path: Path, line: int, faults: list[Fault]) -> bool:
    if key and key in seen:
        faults.append(Fault(str(path), line, "id", f"duplicate id {key!r}, first used on line {seen[key]}"))
        return False
    seen[key] = line
    return True


def _sources(path: Path, faults: list[Fault]) -> dict[str, Source | None]:
    sources: dict[str, Source | None] = {}
    seen: dict[str, int] = {}
    for line, row in json_lines(path, faults) if path.exists() else ():
        source = validate(Source, row, str(path), line, faults)
        source_id = str(row.get("id", "")).strip()
        sources.setdefault(
            source_id, source if _is_new(canonical_id(source_id), seen, path, line, faults) else None
        )
    return sources


def _cases(
    path: Path, sources: dict[str, Source | None], info: CorpusInfo, faults: list[Fault]
) -> list[Case]:
    cases = []
    seen: dict[str, int] = {}
    faults_before = len(faults)
    for line, row in json_lines(path, faults):
        _is_new(str(row.get("id", "")).strip(), seen, path, line, faults)
        if case := validate(Case, row, str(path), line, faults):
            cases.append(case)
            faults.extend(
                Fault(str(path), line, *problem) for problem in case_problems(case, sources, info.levers)
            )
    if not cases and len(faults) == faults_before:
        faults.append(Fault(str(path), None, "", "there are no cases"))
    return cases
