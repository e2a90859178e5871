"""The services behind their cache. Nothing is sent unless it is `online` and the corpus allows the host."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import Any

from receipts.domain.corpus import CorpusInfo
from receipts.domain.errors import InputError, UnavailableError
from receipts.domain.hosts import require_allowed
from receipts.domain.source import Source
from receipts.sources.arxiv import Arxiv
from receipts.sources.cache import Cache
from receipts.sources.clinicaltrials import ClinicalTrials
from receipts.sources.crossref import Crossref
from receipts.sources.pubmed import PubMed
from receipts.sources.registry_record import Study
from receipts.sources.service import Service, keywords

Answers = Mapping[str, list[Any]]


class Services:
    """Each method raises UnavailableError for what is neither in the cache nor can be asked."""

    def __init__(self, *, online: bool, info: CorpusInfo | None = None) -> None:
        self._online = online
        self._info = info
        self._cache = Cache()
        self._pubmed = PubMed()
        self._registry = ClinicalTrials()
        self.by_scheme: Mapping[str, Service] = {
            "pmid": self._pubmed,
            "doi": Crossref(),
            "arxiv": Arxiv(),
            "nct": self._registry,
        }
        """In the order in which they are asked for a title."""

    def require_any(self, schemes: Sequence[str]) -> None:
        """InputError if the corpus's `allowed_hosts` leave none of these services."""
        refusals = [self._refusal(self.by_scheme[scheme]) for scheme in schemes]
        if all(refusals):
            raise InputError(refusals[0])

    def records(self, scheme: str, ids: Sequence[str]) -> dict[str, Source]:
        """By id, without the scheme. An id that does not exist is left out."""
        service = self.by_scheme[scheme]
        found = self._by_id(service, "record", ids, service.fetch)
        return {key: Source.model_validate(value) for key, value in found.items()}

    def studies(self, ids: Sequence[str]) -> dict[str, Study]:
        found = self._by_id(self._registry, "study", ids, self._registry.studies)
        return {key: Study.model_validate(value) for key, value in found.items()}

    def titled(self, scheme: str, title: str) -> list[Source]:
        """Records that may have this title."""
        service = self.by_scheme[scheme]
        return self._listed(service, f"title {title}", lambda: service.titled(title))

    def in_pubmed(self, doi: str) -> list[Source]:
        """Records that may have this DOI."""
        return self._listed(self._pubmed, f"doi {doi}", lambda: self._pubmed.with_doi(doi))

    def pubmed_hits(self, query: str, until: date, start: int, count: int) -> list[str]:
        question = f"search {until} {start} {count} {keywords(query)}"
        answers = self._answers(
            self._pubmed, [question], lambda _: {question: self._pubmed.search(query, until, start, count)}
        )
        return answers[question]

    def _by_id(
        self,
        service: Service,
        kind: str,
        ids: Sequence[str],
        fetch: Callable[[Sequence[str]], Mapping[str, Source | Study]],
    ) -> dict[str, Any]:
        id_of = {f"{kind} {key}": key for key in ids}

        def ask(questions: Sequence[str]) -> Answers:
            found = fetch([id_of[question] for question in questions])
            return {one: [_as_json(found[id_of[one]])] if id_of[one] in found else [] for one in questions}

        answers = self._answers(service, list(id_of), ask)
        return {key: answers[question][0] for question, key in id_of.items() if answers[question]}

    def _listed(self, service: Service, question: str, ask: Callable[[], list[Source]]) -> list[Source]:
        answers = self._answers(service, [question], lambda _: {question: list(map(_as_json, ask()))})
        return [Source.model_validate(value) for value in answers[question]]

    def _answers(
        self, service: Service, questions: Sequence[str], ask: Callable[[Sequence[str]], Answers]
    ) -> Answers:
        web = service.web
        known = self._cache.get(web.address, questions, fresh=self._online)
        missing = [question for question in questions if question not in known]
        if missing and not self._online:
            raise UnavailableError(f"{web.name} was not asked, since that needs --online")
        if missing and (refusal := self._refusal(service)):
            raise UnavailableError(refusal)
        for start in range(0, len(missing), service.batch_size):
            answers = ask(missing[start : start + service.batch_size])
            self._cache.put(web.address, answers)
            known.update(answers)
        return known

    def _refusal(self, service: Service) -> str | None:
        try:
            if self._info:
                require_allowed(self._info, service.web.address, f"Asking {service.web.name}")
        except InputError as error:
            return str(error)
        return None


def _as_json(record: Source | Study) -> dict[str, Any]:
    return record.model_dump(mode="json")
