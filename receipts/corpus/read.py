"""Load a corpus folder, or refuse it with every fault."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from receipts.corpus.check import Dated, case_problems, reference_problems
from receipts.corpus.info import read_info
from receipts.corpus.normalise import DateField, Labels, SourceIds, settle_case, spelt_as
from receipts.corpus.records import Problem, T, record_of, respell
from receipts.corpus.shipped import shipped
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus, CorpusInfo
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.ids import canonical_id
from receipts.domain.source import Source
from receipts.files.json_objects import Numbered
from receipts.files.text import find_file, json_lines
from receipts.files.values import as_text

CorpusLike = str | Path | Corpus
"""A folder, the name of a corpus that ships, or a corpus in memory."""

# Keys that a case may carry as extras, but which plainly stand for a field that it lacks.
_MISPLACED = {"verdict": "outcome", "outcome_date": "outcome", "sources": "evidence"}
_ANY_CASE: dict[str, Any] = {"id": "?", "question": "?", "options": (), "decision_date": "2000"}


def locate(corpus: str | Path) -> Path:
    """A folder, or the name of a corpus that ships."""
    path = Path(corpus).expanduser()
    if find_file(path, "cases.jsonl"):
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


def default_name(folder: Path) -> str:
    return folder.resolve().name.strip() or "corpus"


def load_corpus(corpus: CorpusLike, encoding: str | None = None) -> Corpus:
    """Read and check a corpus.

    Args:
        corpus: A folder, the name of a corpus that ships, or a corpus in memory.
        encoding: The encoding of files that are not Unicode. By default it is detected.

    Returns:
        The corpus.

    Raises:
        InputError: If it is faulty. The message lists every fault.
    """
    if isinstance(corpus, Corpus):
        return _checked(corpus)
    folder = locate(corpus)
    faults: list[Fault] = []
    name = default_name(folder)
    settings = find_file(folder, "corpus.toml")
    info = (settings and read_info(settings, name, faults)) or CorpusInfo(name=name)
    sources, ids, dates = _sources(find_file(folder, "sources.jsonl"), encoding, faults)
    path = find_file(folder, "cases.jsonl") or folder / "cases.jsonl"
    cases = tuple(_cases(path, encoding, dates, SourceIds(ids), info, faults))
    if faults:
        raise FaultyInputError(f"the corpus {info.name}", faults)
    return Corpus(info, cases, sources)


def _checked(corpus: Corpus) -> Corpus:
    """Return a corpus that was built in memory, after the checks that a folder gets."""
    ids = Counter(case.id for case in corpus.cases)
    faults = [Fault(f"case {name}", None, "id", "is used twice") for name, count in ids.items() if count > 1]
    for case in corpus.cases:
        problems = case_problems(case, corpus.sources, corpus.info.levers)
        faults += [Fault(f"case {case.id}", None, *problem) for problem in problems]
    if not ids:
        faults.append(Fault("", None, "", "there are no cases"))
    if faults:
        raise FaultyInputError(f"the corpus {corpus.info.name}", faults)
    return corpus


class _File:
    """The rows of one JSON lines file on their way to being records."""

    def __init__(
        self,
        path: Path,
        encoding: str | None,
        model: type[BaseModel],
        dates: Sequence[str],
        faults: list[Fault],
    ) -> None:
        self._path, self._name, self._model, self._faults = path, str(path), model, faults
        self._encoding = encoding
        self._first_lines: dict[str, int] = {}
        # A bound method would make a cycle, which would keep a large file's ids in memory.
        self._dates = [DateField(field, partial(_rows_again, path, encoding, model)) for field in dates]
        self._bad_dates: dict[str, str] = {}

    def rows(self) -> Iterator[Numbered]:
        """One at a time, since a large corpus's rows would not fit in memory together."""
        for line, row in json_lines(self._path, self._faults, self._encoding):
            self.report(line, respell(self._model, row))
            self._bad_dates = dict(problem for field in self._dates for problem in field.settle(row))
            self.report(line, self._bad_dates.items())
            yield line, row

    def report(self, line: int | None, problems: Iterable[Problem]) -> None:
        self._faults.extend(Fault(self._name, line, *problem) for problem in problems)

    def is_new(self, key: str, line: int) -> bool:
        if key and key in self._first_lines:
            self.report(line, [("id", f"duplicate id {key!r}, first used on line {self._first_lines[key]}")])
            return False
        self._first_lines[key] = line
        return True

    def record(self, model: type[T], row: dict[str, Any], line: int) -> T | None:
        found: list[Fault] = []
        record = record_of(model, row, self._name, line, found)
        self._faults.extend(fault for fault in found if fault.field not in self._bad_dates)
        return record


def _rows_again(path: Path, encoding: str | None, model: type[BaseModel]) -> Iterator[dict[str, Any]]:
    for _, row in json_lines(path, [], encoding):
        respell(model, row)
        yield row


def _sources(
    path: Path | None, encoding: str | None, faults: list[Fault]
) -> tuple[Mapping[str, Source], dict[str, str], dict[str, Dated | None]]:
    """The sound sources, every id by its canonical spelling, and what the checks of a case need."""
    by_canonical: dict[str, str] = {}
    dates: dict[str, Dated | None] = {}

    def sound(file: _File) -> Iterator[Source]:
        for line, row in file.rows():
            if "text_kind" in row:
                row["text_kind"] = spelt_as(row["text_kind"], ("verbatim", "digest"))
            source = file.record(Source, row, line)
            source_id = source.id if source else as_text(row.get("id"))
            if file.is_new(key := canonical_id(source_id), line):
                by_canonical[key] = source_id
                # A faulty source is reported on its own line, not again by each case that cites it.
                dates[source_id] = Dated(source_id, source.published) if source else None
                yield from [source] if source else []

    sources = (
        {each.id: each for each in sound(_File(path, encoding, Source, ["published"], faults))}
        if path
        else {}
    )
    return sources, by_canonical, dates


def _cases(
    path: Path,
    encoding: str | None,
    sources: Mapping[str, Dated | None],
    ids: SourceIds,
    info: CorpusInfo,
    faults: list[Fault],
) -> Iterator[Case]:
    found, levers, groups, faults_before = False, list(info.levers), Labels(), len(faults)
    file = _File(path, encoding, Case, ["decision_date", "outcome.date", "outcome.public"], faults)
    for line, row in file.rows():
        file.is_new(as_text(row.get("id")), line)
        settle_case(row, ids, levers, groups)
        file.report(line, _misplaced(row))
        if case := file.record(Case, row, line):
            found = True
            file.report(line, case_problems(case, sources, info.levers))
            yield case
        else:
            file.report(line, _problems_of_the_rest(row, sources, info.levers))
    if not found and len(faults) == faults_before:
        file.report(None, [("", "there are no cases")])


def _misplaced(row: Mapping[str, Any]) -> Iterator[Problem]:
    for key, field in _MISPLACED.items():
        if row.get(key) and field not in row:
            yield key, f"belongs in `{field}`; `receipts corpus import` reads flat records"


def _problems_of_the_rest(
    row: Mapping[str, Any], sources: Mapping[str, Dated | None], levers: Mapping[str, str]
) -> Iterator[Problem]:
    """What else is wrong with a faulty case, so that one pass can mend it."""
    essentials = {key: row.get(key) for key in ("options", "decision_date")} | {"id": "?", "question": "?"}
    sound = {key: value for key, value in row.items() if key not in essentials}
    sound = {key: value for key, value in sound.items() if _case(_ANY_CASE | {key: value})}
    if case := _case(sound | essentials):
        yield from case_problems(case, sources, levers)
    elif case := _case(sound | _ANY_CASE):
        yield from reference_problems(case, sources)


def _case(row: Mapping[str, Any]) -> Case | None:
    try:
        return Case.model_validate(row)
    except ValidationError:
        return None
