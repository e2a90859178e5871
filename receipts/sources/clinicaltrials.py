"""ClinicalTrials.gov, through version 2 of its API."""

from collections.abc import Mapping, Sequence

from receipts.domain.errors import UnavailableError
from receipts.domain.source import Source
from receipts.files.parsing import parse_json
from receipts.sources.http import Params, Reply, Web
from receipts.sources.registry_record import Study, studies_in
from receipts.sources.service import TITLE_CANDIDATES, keywords

# Results and lists of sites can run to megabytes, and are not read.
_FIELDS = (
    "IdentificationModule,StatusModule,SponsorCollaboratorsModule,DescriptionModule,ConditionsModule,"
    "DesignModule,ArmsInterventionsModule,OutcomesModule,EligibilityModule"
)
_MOST_PAGES = 20


class ClinicalTrials:
    batch_size = 100

    def __init__(self) -> None:
        url = "https://clinicaltrials.gov/api/v2"
        self.web = Web("ClinicalTrials.gov", "RECEIPTS_CLINICALTRIALS_URL", url, 60 / 50)

    def fetch(self, ids: Sequence[str]) -> Mapping[str, Source]:
        return {nct: study.as_source() for nct, study in self.studies(ids).items()}

    def studies(self, ids: Sequence[str]) -> Mapping[str, Study]:
        """By the id asked for. An id that does not exist is left out."""
        listed = self._all({"filter.ids": ",".join(ids), "pageSize": len(ids)}) if len(ids) > 1 else []
        found = {nct: study for study in listed for nct in (study.nct, *study.aliases)}
        # Asked alone, a duplicate registration's id is redirected to the study that replaced it.
        for nct in ids:
            if nct not in found and (study := self._alone(nct)):
                found[nct] = study
        return found

    def _alone(self, nct: str) -> Study | None:
        studies = self.web.get(f"/studies/{nct}", {"fields": _FIELDS}, _unless_missing, accept=(404,))
        return studies[0] if studies else None

    def titled(self, title: str) -> list[Source]:
        studies, _ = self._page({"query.titles": " ".join(keywords(title)), "pageSize": TITLE_CANDIDATES})
        return [study.as_source() for study in studies]

    def _all(self, params: Params) -> list[Study]:
        studies, token = self._page(params)
        for _ in range(_MOST_PAGES):
            # A page may be empty without being the last.
            if token is None:
                return studies
            more, token = self._page({**params, "pageToken": token})
            studies += more
        raise UnavailableError(f"ClinicalTrials.gov gave more than {_MOST_PAGES} pages for one batch")

    def _page(self, params: Params) -> tuple[list[Study], str | None]:
        return self.web.get("/studies", {**params, "fields": _FIELDS}, _studies_and_token)


def _studies_and_token(reply: Reply) -> tuple[list[Study], str | None]:
    value = parse_json(reply.body)
    return studies_in(value), value.get("nextPageToken") if isinstance(value, dict) else None


def _unless_missing(reply: Reply) -> list[Study]:
    return [] if reply.status == 404 else studies_in(parse_json(reply.body))
