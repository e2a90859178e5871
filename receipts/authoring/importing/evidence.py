"""Give each case its sources. Only what is provably before the decision becomes evidence."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from receipts.authoring.importing.cases import Draft
from receipts.authoring.importing.library import Library
from receipts.authoring.importing.sheet import Sheet
from receipts.domain.case import Case
from receipts.domain.dates import DateInterval, Timing, timing
from receipts.domain.errors import Fault
from receipts.domain.source import Source


@dataclass(frozen=True)
class Withheld:
    """A source that was meant as a case's evidence, and is among its late sources instead."""

    case: str
    source: str
    published: DateInterval | None
    decision_date: DateInterval

    @property
    def status(self) -> Timing:
        return timing(self.published, self.decision_date)

    def __str__(self) -> str:
        dated = f"is dated {self.published}" if self.published else "has no date"
        return f"{self.case}: {self.source} {dated}, not provably before the decision ({self.decision_date})"


def offers_by_case(library: Library, drafts: Sequence[Draft], faults: list[Fault]) -> dict[str, list[str]]:
    """The sources whose own rows name each case."""
    ids = {draft.id.casefold(): draft.id for draft in drafts} | {draft.id: draft.id for draft in drafts}
    offers: dict[str, list[str]] = defaultdict(list)
    for found, source_id in library.offers:
        for name in found.cases:
            if case_id := ids.get(name) or ids.get(name.casefold()):
                offers[case_id].append(source_id)
            else:
                faults.append(Fault(found.file, found.line, "case", f"there is no case {name!r}"))
    return offers


def named_sources(sheet: Sheet, draft: Draft, library: Library) -> dict[str, list[str]]:
    """For each of a row's lists of sources, the ids that it names."""
    named: dict[str, list[str]] = {}
    for field in ("evidence", "late_sources", "outcome_sources"):
        named[field], hint = [], f"; if the column holds no source ids, give --map {field}="
        for spelling in sheet.items(draft.row, field):
            try:
                named[field] += filter(None, [library.find(spelling)])
            except ValueError as error:
                sheet.fault(draft.row, field, f"{error}{'' if library.sources else hint}")
    return named


def with_sources(
    case: Case, named: Mapping[str, Sequence[str]], shared: Sequence[str], sources: Mapping[str, Source]
) -> tuple[Case, list[Withheld]]:
    """`shared` sources become evidence where they are early enough, and are otherwise no part of the case."""

    def is_early(source_id: str) -> bool:
        return timing(sources[source_id].published, case.decision_date) is Timing.BEFORE

    later = {*named["late_sources"], *named["outcome_sources"]}
    evidence = tuple(filter(is_early, dict.fromkeys([*named["evidence"], *shared])))
    held = [one for one in dict.fromkeys(named["evidence"]) if not is_early(one)]
    changes: dict[str, object] = {"evidence": evidence}
    if case.late_sources or held:
        changes["late_sources"] = tuple(
            dict.fromkeys([*named["late_sources"], *(h for h in held if h not in later)])
        )
    if case.outcome and case.outcome.sources:
        changes["outcome"] = case.outcome.model_copy(
            update={"sources": tuple(dict.fromkeys(named["outcome_sources"]))}
        )
    withheld = [Withheld(case.id, one, sources[one].published, case.decision_date) for one in held]
    return case.model_copy(update=changes), withheld
