"""Give each case its sources. Only what is provably before the decision becomes evidence."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from receipts.authoring.importing.cases import CaseRow
from receipts.authoring.importing.options import ImportLog
from receipts.authoring.importing.sheet import Sheet
from receipts.authoring.importing.source_set import SourceSet
from receipts.domain.case import Case
from receipts.domain.dates import DateInterval, Timing, timing
from receipts.domain.errors import Fault
from receipts.domain.source import Source
from receipts.files.values import column_key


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


def offers_by_case(
    source_set: SourceSet, case_rows: Sequence[CaseRow], log: ImportLog
) -> dict[str, list[str]]:
    """Return, for each case, the sources whose own rows or folders name it."""
    ids = {column_key(one.id.casefold()): one.id for one in case_rows} | {one.id: one.id for one in case_rows}
    offers: dict[str, list[str]] = defaultdict(list)
    for found, source_id in source_set.offers:
        for name in found.cases:
            if case_id := ids.get(name) or ids.get(column_key(name.casefold())):
                offers[case_id].append(source_id)
            elif found.line == 0:
                log.notes.append(
                    f"{found.file}: no case is named {name!r}, so no case gets that folder's files"
                )
            else:
                log.faults.append(Fault(found.file, found.line, "case", f"there is no case {name!r}"))
    return offers


def named_sources(sheet: Sheet, case_row: CaseRow, source_set: SourceSet) -> dict[str, list[str]]:
    """Return the ids in each of a row's lists of sources."""
    named: dict[str, list[str]] = {}
    for field in ("evidence", "late_sources", "outcome_sources"):
        named[field], hint = [], f"; if the column holds no source ids, give --map {field}="
        for spelling in sheet.items(case_row.row, field):
            try:
                named[field] += filter(None, [source_set.find(spelling)])
            except ValueError as error:
                sheet.fault(case_row.row, field, f"{error}{'' if source_set.sources else hint}")
    return named


def with_sources(
    case: Case, named: Mapping[str, Sequence[str]], shared: Sequence[str], sources: Mapping[str, Source]
) -> tuple[Case, list[Withheld]]:
    """Return the case with its sources, and those withheld. `shared` ones count only if early enough."""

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
