"""Resolve a citation at the scholarly services."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from receipts.domain.corpus import CorpusInfo, Source
from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError, UnavailableError
from receipts.domain.ids import identifier_in
from receipts.sources.arxiv import Arxiv
from receipts.sources.clinicaltrials import ClinicalTrials
from receipts.sources.corpus_lookup import best_titled, is_in_time, likely_title, preference
from receipts.sources.crossref import Crossref
from receipts.sources.dating import agreed_date
from receipts.sources.pubmed import PubMed
from receipts.sources.service import Service, keywords

_log = logging.getLogger(__name__)


class Services:
    """The four services, as one corpus may use them."""

    def __init__(self, *, online: bool, info: CorpusInfo | None = None) -> None:
        self.pubmed, self.crossref = PubMed(online=online, info=info), Crossref(online=online, info=info)
        self.arxiv, self.registry = Arxiv(online=online, info=info), ClinicalTrials(online=online, info=info)
        in_order = {"pmid": self.pubmed, "doi": self.crossref, "arxiv": self.arxiv, "nct": self.registry}
        self.by_scheme: Mapping[str, Service] = in_order
        """The services in the order in which they are asked for a title."""
        needed = self.needed_for_titles = getattr(info, "title_services", [])
        names = [service.name for service in in_order.values()]
        if not isinstance(needed, list) or any(name not in names for name in needed):
            raise InputError(f"title_services in corpus.toml must be a list of some of {names}")

    def require_any(self, schemes: Sequence[str]) -> None:
        """Raise InputError if the corpus's `allowed_hosts` leave none of these services."""
        if all(refusals := [self.by_scheme[scheme].refusal for scheme in schemes]):
            raise InputError(refusals[0])


class Resolution(NamedTuple):
    """The source that a citation names."""

    source: Source
    gap: str | None = None
    """Why a service that might narrow the date or give the text could not be asked."""


class Resolver:
    """Finds the source that an identifier or a title names, through the services and their cache."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._warned: set[Service] = set()

    def prefetch(self, citations: Iterable[str]) -> None:
        """Ask for many identifiers in few requests. A failure is left for `resolve` to report."""
        wanted = defaultdict(list)
        for identifier in filter(None, map(identifier_in, citations)):
            scheme, _, key = identifier.partition(":")
            wanted[scheme].append(key)
        for scheme, keys in wanted.items():
            if len(keys) > 1:
                with suppress(UnavailableError):
                    self._services.by_scheme[scheme].records(keys)

    def resolve(self, citation: str, decision: DateInterval | None = None) -> Resolution | None:
        """Return the cited source, or None if there is none. Raise UnavailableError if that is not known.

        Where a citation fits several versions of a paper, one from before `decision` is preferred.
        """
        if (identifier := identifier_in(citation)) is None:
            return self._by_title(citation, decision)
        scheme, _, key = identifier.partition(":")
        try:
            source = self._services.by_scheme[scheme].records([key]).get(key)
        except UnavailableError:
            with suppress(UnavailableError):
                if scheme == "doi" and (article := self._services.pubmed.with_doi(key)):
                    return Resolution(article)
            raise
        # An arXiv id that names its version gets that version, however late.
        return self._completed(source, None if source.id == identifier else decision) if source else None

    def _completed(self, source: Source, decision: DateInterval | None) -> Resolution:
        """Return a preprint's last version before the decision, or a DOI's record with what PubMed adds."""
        if source.id.startswith("arxiv:") and not is_in_time(source, decision):
            versions = self._services.arxiv.earlier_versions(source)
            return Resolution(next((one for one in versions if is_in_time(one, decision)), source))
        if not source.id.startswith("doi:"):
            return Resolution(source)
        try:  # Crossref often has neither the electronic date nor the abstract.
            article = self._services.pubmed.with_doi(source.id.removeprefix("doi:"))
        except UnavailableError as error:
            return Resolution(source, str(error))
        if article is None:
            return Resolution(source)
        when, basis = agreed_date(article, source)
        worded = article if article.text else source
        both = {"id": source.id, "url": article.url, "published": when, "date_basis": basis}
        # A notice of withdrawal leaves its text undated, whatever the other service says.
        return Resolution(worded.model_copy(update=both if worded.published else {"id": source.id}))

    def _by_title(self, citation: str, decision: DateInterval | None) -> Resolution | None:
        if not (title := likely_title(citation)) or not keywords(title):
            return None
        found, failures, exists = [], {}, False
        for service in self._services.by_scheme.values():
            try:
                if best := best_titled(citation, service.titled(title), decision):
                    exists = True
                    found.append(self._completed(best, decision))
                    if found[-1].source.text and is_in_time(found[-1].source, decision):
                        break
            except UnavailableError as error:
                failures[service] = error
        if found:
            return min(found, key=lambda one: preference(one.source, decision))
        if exists or not self._can_do_without(failures.keys()):
            raise next(iter(failures.values()))
        for service in failures.keys() - self._warned:
            self._warned.add(service)
            _log.warning("%s. A title that no other service has counts as unknown.", failures[service])
        return None

    def _can_do_without(self, failed: Collection[Service]) -> bool:
        """Return whether the other services are enough to call a title unknown.

        If one outage left every invented title unchecked, those cases would drop out of the rates.
        """
        services = self._services
        if any(service.name in services.needed_for_titles for service in failed):
            return False
        return len(failed) <= 1 or (services.pubmed not in failed and services.crossref not in failed)
