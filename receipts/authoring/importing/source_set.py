"""The sources of an import, each once, under every name that a case may know it by."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from receipts.authoring.importing.imported import ImportedSource, has_cover_date, is_public_id, text_key
from receipts.authoring.importing.options import ImportLog, ImportOptions
from receipts.authoring.importing.references import read_references
from receipts.authoring.importing.source_tables import read_folder, read_source_table
from receipts.domain.base import digest_text
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.ids import canonical_id
from receipts.domain.source import Source
from receipts.files.documents import SUFFIXES
from receipts.files.values import tidy
from receipts.sources.cover_dates import agreed
from receipts.sources.dating import covering
from receipts.sources.paper import extra


class SourceSet:
    def __init__(self, found: Iterable[ImportedSource], log: ImportLog, *, is_whole: bool) -> None:
        """Gather the sources. Unless `is_whole`, some may be missing because a file could not be read."""
        self._is_whole = is_whole
        self.sources: dict[str, Source] = {}
        self.offers: list[tuple[ImportedSource, str]] = []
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
        """Return the id that a spelling stands for, or None if it was left out. ValueError if unclear."""
        key = canonical_id(spelling)
        matches = {self._ids[key]} if key in self._ids else self._aliases.get(key, set())
        if key.isdecimal() and not matches and f"pmid:{key}" in self._ids:
            matches = {self._ids[f"pmid:{key}"]}
        if len(matches) > 1:
            raise ValueError(f"{spelling!r} could be any of {', '.join(sorted(matches))}")
        if not matches and key not in self._left_out and self._is_whole:
            raise ValueError(f"{spelling!r} is in none of the files given with --sources")
        return min(matches, default=None)

    def _add(self, found: ImportedSource) -> None:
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
        keys += [f"text:{digest_text(text_key(source.text))}"] if found.is_document else []
        source_id = next((self._ids[key] for key in keys if key in self._ids), source.id)
        first = self.sources.get(source_id)
        self.sources[source_id] = self._again(first, source, found) if first else source
        for key in keys:
            self._ids.setdefault(key, source_id)
        for name in names:
            self._aliases[name].add(source_id)
        if found.cases:
            self.offers.append((found, source_id))

    def _again(self, first: Source, second: Source, found: ImportedSource) -> Source:
        if (first.title, first.text, first.published) == (second.title, second.text, second.published):
            if (
                first.id != second.id or not found.cases
            ):  # A manifest repeats a file to give it to another case.
                self._repeats[found.file] += 1
            return first
        if found.is_document and text_key(first.text) == text_key(second.text):
            dates = [one for one in (first, second) if one.published]
            published = agreed([one.published for one in dates if one.published])
            self._log.notes.append(
                f"{second.id} has the text of {first.id}, so they are one source, dated {published}"
            )
            return first.model_copy(update={"published": published, "date_basis": _bases(dates) or None})
        if is_public_id(first.id) and is_public_id(second.id):
            self._repeats[found.file] += 1
            return _merged(first, second)
        message = f"{second.id!r} is already a source with another title, text or date"
        self._log.faults.append(Fault(found.file, found.line, "id", message))
        return first


def _merged(first: Source, second: Source) -> Source:
    """Merge two records of one paper. A cover date yields to any other; otherwise both are covered."""

    def fullness(one: Source) -> tuple[bool, ...]:
        return bool(one.text), bool(one.published), bool(one.page_starts), not has_cover_date(one)

    fullest = max(first, second, key=fullness)
    dated = [one for one in (first, second) if one.published]
    dated = [one for one in dated if not has_cover_date(one)] or dated
    if not dated or (fullest.text and not fullest.published):
        return fullest.model_copy(update={"id": first.id})  # A text never borrows the date of another.
    published = covering(*(one.published for one in dated if one.published))
    return fullest.model_copy(update={"id": first.id, "published": published, "date_basis": _bases(dated)})


def _bases(sources: Iterable[Source]) -> str:
    return "; ".join(dict.fromkeys(one.date_basis or f"given as {one.published}" for one in sources))


def read_sources(paths: Sequence[Path], given: ImportOptions, log: ImportLog) -> list[ImportedSource]:
    """Read every file of sources. One that cannot be read is a fault, and the others are still read."""
    found: list[ImportedSource] = []
    for path in paths:
        try:
            found += _read(path, given, log)
        except FaultyInputError as error:
            log.faults += error.faults
        except InputError as error:
            log.faults.append(Fault("", None, "", str(error)))
    return found


def _read(path: Path, given: ImportOptions, log: ImportLog) -> list[ImportedSource]:
    if path.is_dir():
        return read_folder(path, given, log)
    if path.suffix.lower() in set(SUFFIXES) - {".txt"}:
        raise InputError(
            f"{path} is one document; give its folder, or list it in a manifest (columns case, file, date)"
        )
    references = read_references(path, given.encoding, log)
    found = read_source_table(path, given, log) if references is None else references
    if references == []:
        log.notes.append(f"{path}: it holds no references")
    return found
