"""Load a corpus folder, or refuse it with every fault."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from receipts.corpus.check import Sources, case_problems, reference_problems
from receipts.corpus.date_columns import DateColumn
from receipts.corpus.info import read_info
from receipts.corpus.records import Labels, Problem, T, record_of, respell, spelt_as
from receipts.corpus.shipped import shipped
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus, CorpusInfo
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.ids import canonical_id
from receipts.domain.source import Source
from receipts.files.text import find_file, json_lines
from receipts.files.values import as_text

CorpusLike = str | Path | Corpus
"""A folder, the name of a corpus that ships, or a corpus in memory."""

# Keys that a case may carry as extras, but which plainly stand for a field that it lacks.
_MISPLACED = {"verdict": "outcome", "outcome_date": "outcome", "sources": "evidence"}
_ANY_CASE: dict[str, Any] = {"id": "?", "question": "?", "options": (), "decision_date": "2000"}


def locate(corpus: str | Path) -> Path:
    """Return the folder of a corpus, given its path or the name of one that ships."""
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
    faults: list[Fault] = []
    loaded = corpus if isinstance(corpus, Corpus) else _read_folder(locate(corpus), encoding, faults)
    if isinstance(corpus, Corpus):
        uses = Counter(case.id for case in corpus.cases)
        faults += [Fault(f"case {name}", None, "id", "is used twice") for name in uses if uses[name] > 1]
        for case in corpus.cases:
            problems = case_problems(case, corpus.sources, corpus.info.levers)
            faults += [Fault(f"case {case.id}", None, *problem) for problem in problems]
    if faults or not loaded.cases:
        empty = Fault("cases.jsonl", None, "", "there are no cases")
        raise FaultyInputError(f"the corpus {loaded.info.name}", faults or [empty])
    return loaded


def _read_folder(folder: Path, encoding: str | None, faults: list[Fault]) -> Corpus:
    name, settings = default_name(folder), find_file(folder, "corpus.toml")
    info = (settings and read_info(settings, name, faults)) or CorpusInfo(name=name)
    sources = _sources(_File(find_file(folder, "sources.jsonl"), Source, encoding, faults))
    cases = tuple(_cases(_File(find_file(folder, "cases.jsonl"), Case, encoding, faults), sources, info))
    return Corpus(info, cases, {source_id: source for source_id, source in sources.items() if source})


class _File:
    """The rows of one JSON lines file, by line, on their way to being records."""

    def __init__(
        self, path: Path | None, model: type[BaseModel], encoding: str | None, faults: list[Fault]
    ) -> None:
        self._name, self._faults = str(path), faults
        self._first_lines: dict[str, int] = {}
        self._bad_dates: set[tuple[int, str]] = set()
        self.rows = list(json_lines(path, faults, encoding)) if path else []
        for line, row in self.rows:
            self.report(line, respell(model, row))

    def read_dates(self, field: str) -> None:
        """Replace the dates in a field, such as `outcome.date`, by intervals."""
        parent, _, name = field.rpartition(".")
        holders = [(line, row.get(parent) if parent else row) for line, row in self.rows]
        cells = [
            (line, one, as_text(one[name])) for line, one in holders if isinstance(one, dict) and name in one
        ]
        read = cache(DateColumn.of({text for _, _, text in cells}, "write it as YYYY-MM-DD").read)
        for line, holder, text in cells:
            try:
                never = name == "public" and text.casefold() == "never"
                holder[name] = "never" if never else read(text) if text else None
            except ValueError as error:
                self.report(line, [(field, str(error))])
                self._bad_dates.add((line, field))

    def report(self, line: int, problems: Iterable[Problem]) -> None:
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
        self._faults.extend(fault for fault in found if (line, fault.field) not in self._bad_dates)
        return record


def _sources(file: _File) -> Sources:
    file.read_dates("published")
    sources = {}
    for line, row in file.rows:
        if "text_kind" in row:
            row["text_kind"] = spelt_as(row["text_kind"], ("verbatim", "digest"))
        source = file.record(Source, row, line)
        source_id = source.id if source else as_text(row.get("id"))
        if file.is_new(canonical_id(source_id), line):
            sources[source_id] = source
    return sources


def _cases(file: _File, sources: Sources, info: CorpusInfo) -> Iterator[Case]:
    by_canonical = cache(lambda: {canonical_id(source_id): source_id for source_id in sources})
    groups = Labels()

    def source_id(spelling: Any) -> Any:
        is_other = isinstance(spelling, str) and spelling not in sources
        return by_canonical().get(canonical_id(spelling), spelling) if is_other else spelling

    for field in ("decision_date", "outcome.date", "outcome.public"):
        file.read_dates(field)
    for line, row in file.rows:
        file.is_new(as_text(row.get("id")), line)
        _respell_values(row, source_id, list(info.levers), groups)
        file.report(line, _misplaced(row))
        if case := file.record(Case, row, line):
            file.report(line, case_problems(case, sources, info.levers))
            yield case
        else:
            file.report(line, _problems_of_the_rest(row, sources, info.levers))


def _respell_values(
    row: dict[str, Any], source_id: Callable[[Any], Any], levers: list[str], groups: Labels
) -> None:
    """Spell a case's group, split, verdict, levers and source ids as they are where they are defined."""
    if "group" in row:
        row["group"] = groups.first(row["group"])
    if "split" in row:
        row["split"] = spelt_as(row["split"], ("fit", "search", "measure")) or None
    outcome = row["outcome"] if isinstance(row.get("outcome"), dict) else {}
    for holder, field in ((row, "evidence"), (row, "late_sources"), (outcome, "sources")):
        if isinstance(holder.get(field), list):
            holder[field] = list(map(source_id, holder[field]))
    if "verdict" in outcome and isinstance(options := row.get("options"), list):
        outcome["verdict"] = spelt_as(outcome["verdict"], [one for one in options if isinstance(one, str)])
    if isinstance(mechanism := outcome.get("mechanism"), dict) and isinstance(mechanism.get("levers"), list):
        mechanism["levers"] = [spelt_as(lever, levers) for lever in mechanism["levers"]]


def _misplaced(row: Mapping[str, Any]) -> Iterator[Problem]:
    for key, field in _MISPLACED.items():
        if row.get(key) and field not in row:
            yield key, f"belongs in `{field}`; `receipts corpus import` reads flat records"


def _problems_of_the_rest(
    row: Mapping[str, Any], sources: Sources, levers: Mapping[str, str]
) -> Iterator[Problem]:
    """Yield what else is wrong with a faulty case, so that one pass can fix it."""
    essentials = {key: row.get(key) for key in ("options", "decision_date")} | {"id": "?", "question": "?"}
    sound = {key: value for key, value in row.items() if key not in essentials}
    sound = {key: value for key, value in sound.items() if _case(_ANY_CASE | {key: value})}
    if case := _case(sound | essentials):
        yield from case_problems(case, sources, levers)
    elif case := _case(sound | _ANY_CASE):
        yield from reference_problems(case, sources)


def _case(row: dict[str, Any]) -> Case | None:
    return record_of(Case, row, "", None, [])
