"""Gather the sources of an import, each once, under every name that a case may know it by."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from receipts.authoring.importing.sheet import ImportJob, Sheet
from receipts.domain.base import digest_text
from receipts.domain.corpus import Source
from receipts.domain.ids import canonical_id
from receipts.files.parsing import tidy
from receipts.files.tables import Row, column_key
from receipts.sources.corpus_lookup import extra
from receipts.sources.dating import agreed, covering


class ImportedSource(NamedTuple):
    """A source on its way into a corpus."""

    source: Source
    file: str = ""
    line: int | None = None
    """0 for a document found in a folder that has no manifest."""
    aliases: Sequence[str] = ()
    """Other names by which a case may ask for it, such as its citation key."""
    cases: Sequence[str] = ()
    """The cases that its own row gives it to."""
    is_document: bool = False
    """It is a whole file's text, so another file with that text is the same source."""


class SourceSet:
    """The sources of an import. Unless `is_whole`, some may be missing because a file could not be read."""

    def __init__(self, found: Iterable[ImportedSource], job: ImportJob, *, is_whole: bool) -> None:
        self.sources: dict[str, Source] = {}
        self._job, self._is_whole = job, is_whole
        self._ids: dict[str, str] = {}
        self._aliases: dict[str, set[str]] = defaultdict(set)
        """A name with no ids belongs to a source that was left out."""
        self._repeats: Counter[str] = Counter()
        self._added = [(one, self._add(one)) for one in found]
        for file, count in self._repeats.items():
            job.note(file, None, f"{count} repeated source(s) merged with the first")

    def by_case(self, case_ids: Sequence[str]) -> dict[str, list[str]]:
        """Return, for each case, the sources whose own rows or folders name it."""
        ids = {column_key(one.casefold()): one for one in case_ids} | {one: one for one in case_ids}
        offers: dict[str, list[str]] = defaultdict(list)
        for found, source_id in self._added:
            for name in found.cases if source_id else ():
                if case_id := ids.get(name) or ids.get(column_key(name.casefold())):
                    offers[case_id].append(source_id)
                elif found.line == 0:
                    self._job.note(found.file, None, f"no case is named {name!r}, so none gets that folder")
                else:
                    self._job.fault(found.file, found.line, "case", f"there is no case {name!r}")
        return offers

    def named_in(self, sheet: Sheet, row: Row, field: str) -> list[str]:
        """Return the ids of the sources that a cell lists. An unknown or unclear name is a fault."""
        ids: list[str] = []
        for spelling in sheet.items(row, field):
            key = canonical_id(spelling)
            if key.isdecimal() and key not in self._aliases:
                key = f"pmid:{key}"
            matches = {self._ids[key]} if key in self._ids else self._aliases.get(key)
            if matches is None and self._is_whole:
                hint = "" if self.sources else f"; if the column holds no source ids, give --map {field}="
                sheet.fault(row, field, f"{spelling!r} is in none of the files given with --sources{hint}")
            elif matches and len(matches) > 1:
                sheet.fault(row, field, f"{spelling!r} could be any of {', '.join(sorted(matches))}")
            else:
                ids += matches or ()
        return list(dict.fromkeys(ids))

    def _add(self, found: ImportedSource) -> str:
        """Return the id that the source ends up under, or nothing if it is left out."""
        source = found.source
        keys = [canonical_id(source.id), *public_ids("", *found.aliases, extra(source, "doi") or "")]
        names = [self._aliases[canonical_id(name)] for name in (*keys, *found.aliases, source.url) if name]
        if not source.text and (found.is_document or not source.title):
            if not found.is_document:
                self._job.note(found.file, found.line, f"{source.id} has no title or text, and was left out")
            return ""
        source = source.model_copy(update={"title": tidy(source.title), "text": tidy(source.text)})
        keys += [f"text:{digest_text(text_key(source.text))}"] if found.is_document else []
        source_id = next((self._ids[key] for key in keys if key in self._ids), source.id)
        first = self.sources.get(source_id)
        self.sources[source_id] = self._again(first, source, found) if first else source
        for key in keys:
            self._ids.setdefault(key, source_id)
        for ids in names:
            ids.add(source_id)
        return source_id

    def _again(self, first: Source, second: Source, found: ImportedSource) -> Source:
        """Return what a source becomes when it is met a second time."""
        if (first.title, first.text, first.published) == (second.title, second.text, second.published):
            if first.id != second.id or not found.cases:  # A manifest repeats a file for another case.
                self._repeats[found.file] += 1
            return first
        if found.is_document and text_key(first.text) == text_key(second.text):
            when = agreed([one.published for one in (first, second) if one.published])
            self._job.note(second.id, None, f"it has the text of {first.id}, so they are one, dated {when}")
            return first.model_copy(update={"published": when, "date_basis": _bases([first, second]) or None})
        if public_ids("", first.id) and public_ids("", second.id):
            self._repeats[found.file] += 1
            return _merged(first, second)
        message = f"{second.id!r} is already a source with another title, text or date"
        self._job.fault(found.file, found.line, "id", message)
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
    bases = (one.date_basis or f"given as {one.published}" for one in sources if one.published)
    return "; ".join(dict.fromkeys(bases))


def text_key(text: str) -> str:
    """Return a text without its layout, so that two copies of a document are equal."""
    return "".join(text.casefold().replace("-\n", "").split())


def has_cover_date(source: Source) -> bool:
    """Return whether a source's date is only what a reference manager had from the journal's cover."""
    return (source.date_basis or "").startswith(("RIS:", "BibTeX:", "CSL-JSON:", "EndNote:", "Export:"))


def public_ids(pmid: str, *others: str) -> list[str]:
    """Return the canonical form of each of these that is a PMID, DOI, NCT id or arXiv id."""
    ids = map(canonical_id, [f"pmid:{number}" if (number := _whole_number(pmid)) else pmid, *others])
    return [one for one in ids if one.startswith(("pmid:", "doi:", "nct:", "arxiv:"))]


def _whole_number(text: str) -> int | None:
    """Read a number however a spreadsheet showed it: `30922926.0`, `30,922,926` or `3.0922926E+07`."""
    text = unicodedata.normalize("NFKC", text)
    if whole := re.fullmatch(r"(\d{1,3}(?:[,. ']\d{3}){1,3})|(\d{1,12})(?:[.,]0+)?", text):
        return int(re.sub(r"\D", "", whole[1] or whole[2]))
    powered = re.fullmatch(r"(\d)\.(\d{1,11})e\+?(\d\d?)", text, re.I)
    # With fewer figures than the power, the last ones were rounded away.
    return int(powered[1] + powered[2]) if powered and len(powered[2]) == int(powered[3]) else None
