"""Look up a source and its date."""

from pathlib import Path

from rich.table import Table

from receipts.corpus.read import load_corpus
from receipts.domain.base import Record
from receipts.domain.dates import DateInterval, Timing, timing
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.ids import identifier_in
from receipts.render.console import plain
from receipts.sources.corpus_lookup import CorpusLookup
from receipts.sources.resolver import Resolution, Resolver
from receipts.sources.services import Services
from receipts.sources.titles import likely_title


class SourceRecord(Record):
    """A source, and the days on which its text may have become public."""

    id: str
    earliest: str | None
    """An ISO date, as is `latest`. Both are None for a source with no known date."""
    latest: str | None
    basis: str
    """The fields that decided the date."""
    title: str
    text: str
    url: str | None
    timing: Timing | None
    """Against the decision date, if one was given."""
    warning: str | None

    def to_dict(self) -> dict[str, str | None]:
        return self.model_dump(mode="json")

    def __rich__(self) -> Table:
        dates = " to ".join(dict.fromkeys(filter(None, (self.earliest, self.latest))))
        rows = {
            "id": self.id,
            "title": self.title,
            "public": dates or "undated",
            "decided by": self.basis,
            "timing": self.timing,
            "text": f"{len(self.text.split())} words (--json prints them)" if self.text else "none",
            "address": self.url,
            "warning": self.warning,
        }
        table = Table.grid(padding=(0, 2))
        for name, value in rows.items():
            if value:
                table.add_row(plain(name, "bold"), plain(value))
        return table


def source(
    citation: str, *, online: bool = False, corpus: str | Path | None = None, decision_date: str | None = None
) -> SourceRecord:
    """Resolve a PMID, DOI, NCT id, arXiv id or title, from `corpus`, the cache or, if `online`, a service."""
    decision = _decision(decision_date)
    found = _resolve(citation, online, corpus, decision)
    one, when = found.source, found.source.published
    return SourceRecord(
        id=one.id,
        earliest=str(when.earliest) if when else None,
        latest=str(when.latest) if when else None,
        basis=one.date_basis or "the corpus's own date",
        title=one.title,
        text=one.text,
        url=one.url,
        timing=timing(when, decision) if decision else None,
        warning=found.gap and f"the date may be wider than it need be: {found.gap}",
    )


def _resolve(
    citation: str, online: bool, name: str | Path | None, decision: DateInterval | None
) -> Resolution:
    corpus = load_corpus(name) if name else None
    if corpus and (own := CorpusLookup(corpus).find(citation, decision)):
        return Resolution(own)
    if citation.strip().isdecimal():  # In an answer a short number may be a year, but not here.
        citation = f"pmid:{citation.strip()}"
    if not identifier_in(citation) and not likely_title(citation):
        raise InputError(
            f"{citation[:200]!r} is not a PMID, DOI, NCT id, arXiv id, or a title of three words or more"
        )
    services = Services(online=online, info=corpus.info if corpus else None)
    if online:
        services.require_any(list(services.by_scheme))
    if found := Resolver(services).resolve(citation, decision):
        return found
    raise ReceiptsError(f"no source {citation[:200]!r} was found (unknown_source)")


def _decision(text: str | None) -> DateInterval | None:
    try:
        return None if text is None else DateInterval.parse(text)
    except ValueError as error:
        raise InputError(f"--decision-date: {error}") from error
