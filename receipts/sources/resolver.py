"""From a citation to the source that it names."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from receipts.domain.dates import DateInterval
from receipts.domain.errors import UnavailableError
from receipts.domain.ids import identifier_in
from receipts.domain.source import Source
from receipts.sources.arxiv import earlier_versions
from receipts.sources.dating import Dated, agreed_date
from receipts.sources.paper import extra
from receipts.sources.service import keywords
from receipts.sources.services import Services
from receipts.sources.titles import best_titled, is_in_time, likely_title, preference


@dataclass(frozen=True)
class Resolution:
    source: Source
    gap: str | None = None
    """Why a service that might narrow the date or give the text was not heard."""


class Resolver:
    def __init__(self, services: Services) -> None:
        self._services = services

    def prefetch(self, citations: Iterable[str]) -> None:
        """Ask for many identifiers in few requests. A failure is left for `resolve` to report."""
        wanted = defaultdict(list)
        for identifier in filter(None, map(identifier_in, citations)):
            scheme, _, key = identifier.partition(":")
            wanted[scheme].append(key)
        for scheme, keys in wanted.items():
            if len(keys) > 1:
                with suppress(UnavailableError):
                    self._services.records(scheme, keys)

    def resolve(self, citation: str, decision: DateInterval | None = None) -> Resolution | None:
        """None if there is no such source; UnavailableError if that is not known.

        Where a citation fits several versions of a paper, one from before `decision` is preferred.
        """
        identifier = identifier_in(citation)
        if identifier is None:
            return self._by_title(citation, decision)
        scheme, _, key = identifier.partition(":")
        if scheme == "doi":
            return self._by_doi(key)
        source = self._services.records(scheme, [key]).get(key)
        if source is None:
            return None
        names_a_version = source.id == identifier
        return Resolution(source if names_a_version else self._version_before(source, decision))

    def _by_doi(self, doi: str) -> Resolution | None:
        try:
            work = self._services.records("doi", [doi]).get(doi)
        except UnavailableError:
            with suppress(UnavailableError):
                if article := self._in_pubmed(doi):
                    return Resolution(article)
            raise
        return self._with_pubmed(work) if work else None

    def _with_pubmed(self, work: Source) -> Resolution:
        """Crossref often has neither the electronic date nor the abstract."""
        try:
            article = self._in_pubmed(work.id.removeprefix("doi:"))
        except UnavailableError as error:
            return Resolution(work, str(error))
        if article is None:
            return Resolution(work)
        dated = agreed_date(_dated(article), _dated(work))
        worded = article if article.text else work
        both = {"id": work.id, "url": article.url, "published": dated.when, "date_basis": dated.basis}
        # A notice of withdrawal leaves its text undated, whatever the other service says.
        return Resolution(worded.model_copy(update=both if worded.published else {"id": work.id}))

    def _in_pubmed(self, doi: str) -> Source | None:
        return next((one for one in self._services.in_pubmed(doi) if extra(one, "doi") == doi), None)

    def _version_before(self, source: Source, decision: DateInterval | None) -> Source:
        """arXiv serves the latest version, but keeps the others."""
        keys = [one.removeprefix("arxiv:") for one in earlier_versions(source.id)]
        if not keys or is_in_time(source, decision):
            return source
        versions = self._services.records("arxiv", keys).values()
        return next((version for version in versions if is_in_time(version, decision)), source)

    def _by_title(self, citation: str, decision: DateInterval | None) -> Resolution | None:
        title = likely_title(citation)
        if title is None or not keywords(title):
            return None
        found, failures = [], []
        for scheme in self._services.by_scheme:
            try:
                best = best_titled(citation, self._services.titled(scheme, title), decision)
                if best is None:
                    continue
                best = self._version_before(best, decision)
            except UnavailableError as error:
                failures.append(error)
                continue
            found.append(self._with_pubmed(best) if scheme == "doi" else Resolution(best))
            if found[-1].source.text and is_in_time(found[-1].source, decision):
                break
        if failures and not found:
            raise failures[0]
        return min(found, key=lambda one: preference(one.source, decision), default=None)


def _dated(source: Source) -> Dated:
    return Dated(source.published, source.date_basis or "")
