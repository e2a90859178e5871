"""The sources of an import, each once, under every name that a case may know it by."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from receipts.authoring.importing.found import Found, has_cover_date, is_public_id
from receipts.authoring.importing.plan import Log, Plan
from receipts.authoring.importing.references import read_references
from receipts.authoring.importing.source_tables import read_source_table
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.ids import canonical_id
from receipts.domain.source import Source
from receipts.files.documents import SUFFIXES
from receipts.files.values import tidy
from receipts.sources.dating import covering
from receipts.sources.paper import extra


class Library:
    def __init__(self, found: Iterable[Found], log: Log, *, is_whole: bool) -> None:
        """Unless it `is_whole`, a source that is not here may be in a file that could not be read."""
        self._is_whole = is_whole
        self.sources: dict[str, Source] = {}
        self.offers: list[tuple[Found, str]] = []
        """Each row that gives a source to cases, with the id that the source ended up under."""
        self._log = log
        self._ids: dict[str, str] = {}
        self._aliases: dict[str, set[str]] = defaultdict(set)
        self._left_out: set[str] = set()
        self._repeats: Counter[str] = Counter()
        for one in found:
            self._add(one)
        log.notes += [
            f"{file}: {n} repeated source(s) merged with the first" for file, n in self._repeats.items()
        ]

    def find(self, spelling: str) -> str | None:
        """The id that a spelling stands for, or None if it was left out. ValueError unless it is one."""
        key = canonical_id(spelling)
        matches = {self._ids[key]} if key in self._ids else self._aliases.get(key, set())
        if key.isdecimal() and not matches and f"pmid:{key}" in self._ids:
            matches = {self._ids[f"pmid:{key}"]}
        if len(matches) > 1:
            raise ValueError(f"{spelling!r} could be any of {', '.join(sorted(matches))}")
        if not matches and key not in self._left_out and self._is_whole:
            raise ValueError(f"{spelling!r} is in none of the files given with --sources")
        return min(matches, default=None)

    def _add(self, found: Found) -> None:
        source = found.source
        identities = [source.id, *filter(is_public_id, (*found.aliases, extra(source, "doi") or ""))]
        names = {canonical_id(name) for name in (*identities, *found.aliases, source.url) if name}
        if found.left_out or not (source.text or source.title):
            if not found.left_out:
                fault = Fault(found.file, found.line, source.id, "has no title or text, and was left out")
                self._log.notes.append(str(fault))
            self._left_out |= names
            return
        source = source.model_copy(update={"title": tidy(source.title), "text": tidy(source.text)})
        keys = [canonical_id(identity) for identity in identities]
        source_id = next((self._ids[key] for key in keys if key in self._ids), source.id)
        first = self.sources.get(source_id)
        self.sources[source_id] = self._again(first, source, found) if first else source
        for key in keys:
            self._ids.setdefault(key, source_id)
        for name in names:
            self._aliases[name].add(source_id)
        if found.cases:
            self.offers.append((found, source_id))

    def _again(self, first: Source, second: Source, found: Found) -> Source:
        if (first.title, first.text, first.published) == (second.title, second.text, second.published):
            if not found.cases:  # A manifest repeats a file to give it to another case.
                self._repeats[found.file] += 1
            return first
        if is_public_id(first.id) and is_public_id(second.id):
            self._repeats[found.file] += 1
            return _merged(first, second)
        message = f"{second.id!r} is already a source with another title, text or date"
        self._log.faults.append(Fault(found.file, found.line, "id", message))
        return first


def _merged(first: Source, second: Source) -> Source:
    """Two records of one paper. A cover date yields to any other; otherwise the date covers both."""
    fullest = max(
        first, second, key=lambda one: (bool(one.text), bool(one.published), not has_cover_date(one))
    )
    dated = [one for one in (first, second) if one.published]
    dated = [one for one in dated if not has_cover_date(one)] or dated
    if not dated or (fullest.text and not fullest.published):
        return fullest.model_copy(update={"id": first.id})  # A text never borrows the date of another.
    published = covering(*(one.published for one in dated if one.published))
    basis = "; ".join(dict.fromkeys(one.date_basis or f"given as {one.published}" for one in dated))
    return fullest.model_copy(update={"id": first.id, "published": published, "date_basis": basis})


def read_sources(paths: Sequence[Path], plan: Plan, log: Log) -> list[Found]:
    """From every file. One that cannot be read is a fault, and the others are still looked at."""
    found: list[Found] = []
    for path in paths:
        try:
            found += _read(path, plan, log)
        except FaultyInputError as error:
            log.faults += error.faults
        except InputError as error:
            log.faults.append(Fault("", None, "", str(error)))
    return found


def _read(path: Path, plan: Plan, log: Log) -> list[Found]:
    if path.is_dir() or path.suffix.lower() in set(SUFFIXES) - {".txt"}:
        raise InputError(
            f"{path} has no date of its own; list documents in a manifest (columns case, file, date)"
        )
    references = read_references(path, plan.encoding, log)
    found = read_source_table(path, plan, log) if references is None else references
    if references == []:
        log.notes.append(f"{path}: it holds no references")
    return found
