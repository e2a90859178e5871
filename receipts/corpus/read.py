"""Load a corpus folder, or refuse it with every fault."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pydantic_core import from_json, to_json

from receipts.corpus.check import Problem, Sources, case_problems, reference_problems
from receipts.corpus.records import faults_at, first_spelling, read_info, record_of, respell, spelt_as
from receipts.domain.corpus import Case, Corpus, CorpusInfo, Source
from receipts.domain.dates import DateColumn
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.ids import canonical_id
from receipts.files.tables import as_text
from receipts.files.text import find_file, json_lines

CorpusLike = str | Path | Corpus
"""A folder, the name of a corpus that ships, or a corpus in memory."""
_Spellings = dict[str, str]
_Row = dict[str, Any]

_DATES = {Source: ("published",), Case: ("decision_date", "outcome.date", "outcome.public")}
# Keys that a case may carry as extras, but which plainly stand for a field that it lacks.
_MISPLACED = {"verdict": "outcome", "outcome_date": "outcome", "sources": "evidence"}
_ANY_CASE: dict[str, Any] = {"id": "?", "question": "?", "options": (), "decision_date": "2000"}


def shipped(name: str) -> Path:
    """Return the folder `prompts` or `corpora`: in the package if installed, beside it in a checkout."""
    package = Path(__file__).parent.parent
    return installed if (installed := package / "_shipped" / name).is_dir() else package.parent / name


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
        raise InputError(f"{path} is a file; give a corpus folder, or make one with `receipts corpus import`")
    raise InputError(f"there is no folder {corpus}, and the corpora that ship are: {', '.join(names)}")


def default_name(folder: Path) -> str:
    """Return the name of a corpus that states none."""
    return folder.resolve().name.strip() or "corpus"


def load_corpus(corpus: CorpusLike, encoding: str | None = None) -> Corpus:
    """Read and check a corpus, and return it. If it is faulty, InputError lists every fault.

    Args:
        corpus: A folder, the name of a corpus that ships, or a corpus in memory.
        encoding: The encoding of files that are not Unicode. By default it is detected.
    """
    faults: list[Fault] = []
    if isinstance(corpus, Corpus):
        uses = Counter(case.id for case in corpus.cases)
        faults += [Fault(f"case {name}", None, "id", "is used twice") for name in uses if uses[name] > 1]
        for case in corpus.cases:
            found = case_problems(case, corpus.sources, corpus.info.levers)
            faults += faults_at(f"case {case.id}", None, found)
    else:
        corpus = _read_folder(locate(corpus), encoding, faults)
    if faults or not corpus.cases:
        empty = Fault("cases.jsonl", None, "", "there are no cases")
        raise FaultyInputError(f"the corpus {corpus.info.name}", faults or [empty])
    return corpus


def _read_folder(folder: Path, encoding: str | None, faults: list[Fault]) -> Corpus:
    name, settings = default_name(folder), find_file(folder, "corpus.toml")
    info = (settings and read_info(settings, name, faults, encoding)) or CorpusInfo(name=name)
    sources: dict[str, Source | None] = {}
    for row, found in _rows(find_file(folder, "sources.jsonl"), Source, faults, encoding):
        if "text_kind" in row:
            row["text_kind"] = spelt_as(row["text_kind"], ("verbatim", "digest"))
        source, invalid = record_of(Source, row)
        found += _besides(found, invalid)
        sources.setdefault(source.id if source else as_text(row.get("id")), source)
    cases, groups, levers = [], _Spellings(), info.levers
    ids = {canonical_id(one): one for one in sources} | {one: one for one in sources}
    for row, found in _rows(find_file(folder, "cases.jsonl"), Case, faults, encoding):
        _respell_values(row, ids, list(levers), groups)
        case, invalid = record_of(Case, row)
        flat = [key for key, field in _MISPLACED.items() if row.get(key) and field not in row]
        found += [(key, f"belongs in `{_MISPLACED[key]}`; `corpus import` reads flat rows") for key in flat]
        found += _besides(found, invalid)
        found += case_problems(case, sources, levers) if case else _further_problems(row, sources, levers)
        cases += [case] if case else []
    return Corpus(info, cases, filter(None, sources.values()))


def _rows(
    path: Path | None, model: type[Source | Case], faults: list[Fault], encoding: str | None
) -> Iterator[tuple[_Row, list[Problem]]]:
    """Yield each row of a file, with its dates read, and its problems. The caller's become faults too."""
    fields, first_lines = _DATES[model], dict[str, int]()
    # A date is read in the light of its whole column. Until then the rows wait as text, to save memory.
    waiting, columns = [], {field: set[str]() for field in fields}
    for line, row in json_lines(path, faults, encoding) if path else ():
        waiting.append((line, respell(model, row), to_json(row)))
        for field, holder, name in _cells(row, fields):
            columns[field].add(as_text(holder[name]))
    read = {field: cache(DateColumn(columns[field], "write it as YYYY-MM-DD").read) for field in fields}
    for line, found, written in waiting:
        for field, holder, name in _cells(row := from_json(written), fields):
            text = as_text(holder[name])
            try:
                is_never = name == "public" and text.casefold() == "never"
                holder[name] = "never" if is_never else read[field](text) if text else None
            except ValueError as error:
                found.append((field, str(error)))
        key = canonical_id(as_text(row.get("id"))) if model is Source else as_text(row.get("id"))
        if key and key in first_lines:
            found.append(("id", f"duplicate id {key!r}, first used on line {first_lines[key]}"))
        first_lines.setdefault(key, line)
        yield row, found
        faults.extend(faults_at(str(path), line, found))


def _cells(row: _Row, fields: Sequence[str]) -> Iterator[tuple[str, _Row, str]]:
    """Yield each field that a row has, such as `outcome.date`, with the dict that holds it and its key."""
    for field in fields:
        parent, _, key = field.rpartition(".")
        if isinstance(holder := row.get(parent) if parent else row, dict) and key in holder:
            yield field, holder, key


def _besides(known: list[Problem], more: list[Problem]) -> list[Problem]:
    """Return the problems in fields that have none yet, so that a bad date is reported once."""
    return [(field, message) for field, message in more if field not in dict(known)]


def _respell_values(row: dict[str, Any], ids: _Spellings, levers: list[str], groups: _Spellings) -> None:
    """Spell a case's group, split, verdict, levers and source ids as they are where they are defined."""
    if "group" in row:
        row["group"] = first_spelling(row["group"], groups)
    if "split" in row:
        row["split"] = spelt_as(row["split"], ("fit", "search", "measure")) or None
    outcome = row["outcome"] if isinstance(row.get("outcome"), dict) else {}
    for listed in (row.get("evidence"), row.get("late_sources"), outcome.get("sources")):
        if isinstance(listed, list):
            listed[:] = [ids.get(str(one)) or ids.get(canonical_id(str(one)), one) for one in listed]
    if "verdict" in outcome and isinstance(row.get("options"), list):
        outcome["verdict"] = spelt_as(outcome["verdict"], list(map(str, row["options"])))
    mechanism = outcome.get("mechanism")
    if isinstance(mechanism, dict) and isinstance(mechanism.get("levers"), list):
        mechanism["levers"] = [spelt_as(lever, levers) for lever in mechanism["levers"]]


def _further_problems(row: dict[str, Any], sources: Sources, levers: Mapping[str, str]) -> Iterator[Problem]:
    """Yield what else is wrong with a faulty case, so that one pass can fix it."""
    sound = {key: value for key, value in row.items() if record_of(Case, _ANY_CASE | {key: value})[0]}
    if case := record_of(Case, _ANY_CASE | sound)[0]:
        is_checkable = "options" in sound and "decision_date" in sound
        yield from case_problems(case, sources, levers) if is_checkable else reference_problems(case, sources)
