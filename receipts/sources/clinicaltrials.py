"""Read ClinicalTrials.gov studies, from version 2 of its API and from the website's JSON and CSV exports.

Only a study's design is read. Its status, reason for stopping, enrolment, end dates, results and
references can give away the outcome, so they never enter its text.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

from pydantic import ValidationError

from receipts.domain.base import Record
from receipts.domain.corpus import Source
from receipts.domain.dates import DateInterval
from receipts.domain.errors import UnavailableError
from receipts.domain.ids import mentions_of
from receipts.files.parsing import UnreadableError, parse_json
from receipts.sources.http import NotFoundError, Params
from receipts.sources.service import TITLE_CANDIDATES, Service, keywords

Role = Literal["tested", "control", "background"]

# Results and lists of sites can run to megabytes, and are not read.
_FIELDS = (
    "IdentificationModule,StatusModule,SponsorCollaboratorsModule,DescriptionModule,ConditionsModule,"
    "DesignModule,ArmsInterventionsModule,OutcomesModule,EligibilityModule"
)
_MOST_PAGES = 20


class Intervention(Record):
    name: str
    other_names: tuple[str, ...] = ()
    role: Role = "tested"
    """`background` is given both in an experimental arm and in another."""


class Study(Record):
    """The design of a registered trial, with the dates of its record."""

    nct: str
    aliases: tuple[str, ...] = ()
    """Ids of duplicate registrations, which lead here."""
    title: str = ""
    acronym: str = ""
    sponsor: str = ""
    summary: str = ""
    phases: tuple[str, ...] = ()
    conditions: tuple[str, ...] = ()
    interventions: tuple[Intervention, ...] = ()
    primary_outcomes: tuple[str, ...] = ()
    eligibility: str = ""
    first_posted: DateInterval | None = None
    last_posted: DateInterval | None = None
    ended: DateInterval | None = None
    """The actual primary completion. It checks a decision date, and is never shown to a model."""

    def as_source(self) -> Source:
        """Return the design as a source, dated by the last update since only that version is served."""
        parts = {
            "Summary": self.summary,
            "Phase": ", ".join(self.phases),
            "Conditions": "; ".join(self.conditions),
            "Interventions": "; ".join(one.name for one in self.interventions),
            "Primary outcomes": "; ".join(self.primary_outcomes),
            "Eligibility": self.eligibility,
        }
        basis = f"last update posted (lastUpdatePostDate) {self.last_posted or 'on an unknown date'}"
        if self.first_posted and self.first_posted != self.last_posted:
            basis += f"; first posted {self.first_posted}, but that version's text is not served"
        return Source(
            id=f"nct:{self.nct}",
            title=self.title,
            text="\n".join(f"{name}: {value}" for name, value in parts.items() if value),
            published=self.last_posted,
            date_basis=f"ClinicalTrials.gov: {basis}",
            url=f"https://clinicaltrials.gov/study/{self.nct}",
        )


class ClinicalTrials(Service):
    name, batch_size, seconds_between = "ClinicalTrials.gov", 100, 60 / 50
    variable, default_url = "RECEIPTS_CLINICALTRIALS_URL", "https://clinicaltrials.gov/api/v2"

    def fetch(self, ids: Sequence[str]) -> Mapping[str, Source]:
        return {nct: study.as_source() for nct, study in self._fetch_studies(ids).items()}

    def fetch_titled(self, title: str) -> list[Source]:
        query: Params = {"query.titles": " ".join(keywords(title)), "pageSize": TITLE_CANDIDATES}
        return self.web.get("/studies", {**query, "fields": _FIELDS}, read_registry_json)

    def studies(self, ids: Sequence[str]) -> dict[str, Study]:
        """Return studies by the id asked for, through the cache. An id that does not exist is left out."""
        found = self._cached_by_id("study", ids, self._fetch_studies)
        return {nct: Study.model_validate(value) for nct, value in found.items()}

    def _fetch_studies(self, ids: Sequence[str]) -> dict[str, Study]:
        ids = [nct for nct in ids if nct != "NCT00000000"]  # This placeholder gets HTTP 400, not 404.
        listed = self._all_pages({"filter.ids": ",".join(ids), "pageSize": len(ids)}) if len(ids) > 1 else ()
        found = {nct: study for study in listed for nct in (study.nct, *study.aliases)}
        # Asked alone, a duplicate registration's id is redirected to the study that replaced it.
        for nct in [nct for nct in ids if nct not in found]:
            with suppress(NotFoundError):
                studies, _ = self.web.get(f"/studies/{nct}", {"fields": _FIELDS}, _read_page)
                if studies:
                    found[nct] = studies[0]
        return found

    def _all_pages(self, params: Params) -> Iterator[Study]:
        for _ in range(_MOST_PAGES):
            studies, token = self.web.get("/studies", {**params, "fields": _FIELDS}, _read_page)
            yield from studies
            if token is None:  # A page may be empty without being the last.
                return
            params = {**params, "pageToken": token}
        raise UnavailableError(f"ClinicalTrials.gov gave more than {_MOST_PAGES} pages for one batch")


def _read_page(data: bytes) -> tuple[list[Study], str | None]:
    value = parse_json(data)
    return studies_in(value), value.get("nextPageToken") if isinstance(value, dict) else None


def read_registry_json(data: bytes | str) -> list[Source]:
    """Return the sources in one study, an array of studies, or the API's `{"studies": […]}`."""
    return [study.as_source() for study in studies_in(parse_json(data))]


def is_registry_json(value: object) -> bool:
    """Return whether parsed JSON looks like one or more studies."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and ("protocolSection" in first or "studies" in first)


def studies_in(value: Any) -> list[Study]:
    """Return the studies in parsed JSON."""
    if isinstance(value, dict):
        value = value.get("studies", [value])
    try:
        return [_study(record["protocolSection"]) for record in value]
    except (KeyError, TypeError, AttributeError, ValidationError) as error:
        raise UnreadableError("holds something other than ClinicalTrials.gov studies") from error


def study_from_row(row: Mapping[str, str]) -> Study:
    """Return the study in a row of the website's CSV export, whose columns the user chooses."""
    cells = {name.strip().casefold(): (value or "").strip() for name, value in row.items() if name}

    def listed(column: str) -> tuple[str, ...]:
        return tuple(filter(None, cells.get(column, "").split("|")))

    names = (entry.partition(": ")[2] or entry for entry in listed("interventions"))
    return Study(
        nct=_checked(cells.get("nct number", "")),
        title=cells.get("study title", ""),
        acronym=cells.get("acronym", ""),
        sponsor=cells.get("sponsor", ""),
        summary=cells.get("brief summary", ""),
        phases=_phases(listed("phases")),
        conditions=listed("conditions"),
        interventions=tuple(Intervention(name=name, role=_role(name)) for name in names),
        primary_outcomes=listed("primary outcome measures"),
        first_posted=_date(cells.get("first posted")),
        last_posted=_date(cells.get("last update posted")),
    )


def _study(protocol: Any) -> Study:
    names = protocol["identificationModule"]
    status = protocol.get("statusModule", {})
    completion = status.get("primaryCompletionDateStruct", {})
    outcomes = protocol.get("outcomesModule", {}).get("primaryOutcomes", [])
    return Study(
        nct=_checked(names["nctId"]),
        aliases=names.get("nctIdAliases", ()),
        title=names.get("briefTitle") or names.get("officialTitle", ""),
        acronym=names.get("acronym", ""),
        sponsor=protocol.get("sponsorCollaboratorsModule", {}).get("leadSponsor", {}).get("name", ""),
        summary=protocol.get("descriptionModule", {}).get("briefSummary", ""),
        phases=_phases(protocol.get("designModule", {}).get("phases", ())),
        conditions=protocol.get("conditionsModule", {}).get("conditions", ()),
        interventions=_interventions(protocol.get("armsInterventionsModule", {})),
        primary_outcomes=tuple(outcome["measure"] for outcome in outcomes if outcome.get("measure")),
        eligibility=protocol.get("eligibilityModule", {}).get("eligibilityCriteria", ""),
        first_posted=_date(status.get("studyFirstPostDateStruct", {}).get("date")),
        last_posted=_date(status.get("lastUpdatePostDateStruct", {}).get("date")),
        ended=_date(completion.get("date")) if completion.get("type") == "ACTUAL" else None,
    )


def _interventions(arms: Any) -> tuple[Intervention, ...]:
    test_arms = {arm.get("label") for arm in arms.get("armGroups", []) if arm.get("type") == "EXPERIMENTAL"}
    return tuple(
        Intervention(
            name=one["name"],
            other_names=one.get("otherNames", ()),
            role=_role(one["name"], one.get("armGroupLabels", ()), test_arms),
        )
        for one in arms.get("interventions", [])
        if one.get("name")
    )


def _role(name: str, arms: Collection[str] = (), test_arms: Collection[str] = ()) -> Role:
    if re.search(r"\b(placebos?|sham)\b", name, re.I):
        return "control"
    if not test_arms or all(arm in test_arms for arm in arms):
        return "tested"
    return "background" if any(arm in test_arms for arm in arms) else "control"


def _phases(codes: tuple[str, ...]) -> tuple[str, ...]:
    """Return `3` for `PHASE3`."""
    return tuple(one.lower().replace("phase", "").replace("_", " ").strip() for one in codes if one != "NA")


def _checked(nct: str) -> str:
    if not mentions_of("nct").fullmatch(nct):
        raise UnreadableError(f"holds a study whose NCT number is {nct[:40]!r}")
    return nct.upper().replace(" ", "")


def _date(text: str | None) -> DateInterval | None:
    try:
        return DateInterval.parse(text) if text else None
    except ValueError as error:
        raise UnreadableError(f"holds a date that cannot be read: {error}") from error
