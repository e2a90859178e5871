"""Look up a source and its date."""

from rich.table import Table

from receipts.corpus.read import CorpusLike, load_corpus
from receipts.domain.corpus import Corpus
from receipts.domain.dates import DateInterval, Timing, timing
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.ids import identifier_in
from receipts.render.console import Presented, plain
from receipts.sources.corpus_lookup import CorpusLookup, likely_title
from receipts.sources.resolver import Resolution, Resolver, Services


class SourceRecord(Presented):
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
    citation: str,
    *,
    online: bool = False,
    corpus: CorpusLike | None = None,
    decision_date: str | None = None,
    encoding: str | None = None,
) -> SourceRecord:
    """Look up a source, and say when it became public.

    Args:
        citation: A PMID, DOI, NCT id, arXiv id or title.
        online: Ask the scholarly services for what is not in the cache.
        corpus: A corpus whose own sources are tried first.
        decision_date: Also say whether the source came before this date.
        encoding: The encoding of the corpus's files, if it cannot be detected.

    Returns:
        The source, with its date and the fields that decided it.
    """
    try:
        decision = None if decision_date is None else DateInterval.parse(decision_date)
    except ValueError as error:
        raise InputError(f"--decision-date: {error}") from error
    one, gap = _resolve(citation, online, load_corpus(corpus, encoding) if corpus else None, decision)
    when = one.published
    return SourceRecord(
        id=one.id,
        earliest=str(when.earliest) if when else None,
        latest=str(when.latest) if when else None,
        basis=one.date_basis or "the corpus's own date",
        title=one.title,
        text=one.text,
        url=one.url,
        timing=timing(when, decision) if decision else None,
        warning=gap and f"the date may be wider than it need be: {gap}",
    )


def _resolve(citation: str, online: bool, corpus: Corpus | None, decision: DateInterval | None) -> Resolution:
    if corpus and (own := CorpusLookup(corpus).find(citation, decision)):
        return Resolution(own)
    if citation.strip().isdecimal():  # In an answer a short number may be a year, but not here.
        citation = f"pmid:{citation.strip()}"
    if not identifier_in(citation) and not likely_title(citation):
        raise InputError(f"{citation[:200]!r} is not a PMID, DOI, NCT id, arXiv id or title of three words")
    services = Services(online=online, info=corpus.info if corpus else None)
    if online:
        services.require_any(list(services.by_scheme))
    if found := Resolver(services).resolve(citation, decision):
        return found
    raise ReceiptsError(f"no source {citation[:200]!r} was found (unknown_source)")
