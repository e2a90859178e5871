"""The small row that stands for each graded answer, and rates over such rows.

The unit is the case: its repeats are averaged, and cases of one group are not independent.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from math import ceil, fsum
from typing import NamedTuple

from receipts.domain.corpus import Case, group_of
from receipts.domain.grade import RIGHT, SCORED, CaseStatus, ClaimStatus, ProseStatus, Reading
from receipts.domain.run import Result, Slot
from receipts.grading.defence import copies_quote
from receipts.stats.estimates import Estimate, Unit
from receipts.stats.intervals import CaseValues, proportion, rate

JUDGED = ("proven", "gap", "score")
"""The metrics that depend on the judge."""
OWN_OPTION = "(an option of one case)"


class ClaimRow(NamedTuple):
    """The grade of one claim, without its text."""

    status: ClaimStatus
    reason: str
    source_id: str | None
    overruled: ClaimStatus | None
    cites: bool
    """It names a source, whether or not that exists."""
    copied: bool


@dataclass(frozen=True, slots=True)
class AnswerRow:
    """One graded answer, without the text of its claims, quotes and argument."""

    case: Case
    repeat: int
    verdict: str | None
    probability: float | None
    lever: str | None
    has_context: bool
    """Worked examples, tool results, memory or a transcript came with it."""
    claims: tuple[ClaimRow, ...]
    prose_status: ProseStatus | None
    prose_overruled: ProseStatus | None
    unjudged: bool
    """The verdict is right, and the status is `error` only because its defence could not be judged."""
    status: CaseStatus
    defended: bool | None
    fell_at: str | None
    reasons: tuple[str, ...]
    dated: bool
    quoted: bool
    reading: Reading | None
    summary_matches: bool | None

    @property
    def slot(self) -> Slot:
        return self.case.id, self.repeat


_AS_GRADED = ("status", "defended", "fell_at", "reasons", "dated", "quoted", "reading", "summary_matches")


def answer_row(result: Result, *, find_copies: bool = False) -> AnswerRow:
    """Return what the metrics need of an answer. `find_copies` is for older grades, which note no copies."""
    answer, grade, claims = result.attempt.answer, result.grade, []
    for claim, ruled in zip(answer.claims if answer else (), grade.claims, strict=True):
        cites, copied = bool(claim.source.strip()), ruled.copied or (find_copies and copies_quote(claim))
        claims.append(ClaimRow(ruled.status, ruled.reason, ruled.source_id, ruled.overruled, cites, copied))
    return AnswerRow(
        case=result.case,
        repeat=result.attempt.repeat,
        verdict=answer.verdict if answer else None,
        probability=answer.probability if answer else None,
        lever=answer.mechanism.lever if answer and answer.mechanism else None,
        has_context=bool(result.attempt.context),
        claims=tuple(claims),
        prose_status=grade.prose.status if grade.prose else None,
        prose_overruled=grade.prose.overruled if grade.prose else None,
        unjudged=grade.right_but_unjudged,
        **{name: getattr(grade, name) for name in _AS_GRADED},
    )


Measure = Callable[[AnswerRow], float]
ClaimTest = Callable[[ClaimRow], bool]


def is_right(row: AnswerRow) -> bool:
    return row.status in RIGHT or row.unjudged


def is_proven(row: AnswerRow) -> bool:
    return row.status is CaseStatus.PROVEN


def is_undefended(row: AnswerRow) -> bool:
    return row.status is CaseStatus.UNDEFENDED


def is_wrong(row: AnswerRow) -> bool:
    return row.status is CaseStatus.WRONG


def gives_verdict(row: AnswerRow) -> bool:
    return is_right(row) or is_wrong(row)


def status_values(penalty: float) -> dict[str, dict[CaseStatus, float]]:
    """Return what an answer of each status adds to each of the main metrics."""
    # In the order of SCORED: proven, undefended, wrong, abstained, no answer.
    values = {
        "right": (1, 1, 0, 0, 0),
        "proven": (1, 0, 0, 0, 0),
        "gap": (0, 1, 0, 0, 0),
        "score": (1, 0 - penalty, 0 - penalty, 0, 0),
        "coverage": (1, 1, 1, 0, 0),
    }
    return {metric: dict(zip(SCORED, each, strict=True)) for metric, each in values.items()}


class Sample:
    """The answers that are analysed: those known to be right, wrong or without a verdict."""

    def __init__(self, rows: Iterable[AnswerRow]) -> None:
        self.rows = [row for row in rows if row.status in SCORED or row.unjudged]
        self.by_case: dict[str, list[AnswerRow]] = {}
        for row in self.rows:
            self.by_case.setdefault(row.case.id, []).append(row)
        self.cases = [rows[0].case for rows in self.by_case.values()]
        self.case_groups = list(map(group_of, self.cases))
        self.groups = len(set(self.case_groups))

    @cached_property
    def judged(self) -> Measure | None:
        """The weight of each answer in proven, gap and score, or None if the judge ruled on every one.

        Only a right answer can lack a ruling, so leaving those out would understate all three. Weighting
        the other answers down by as much keeps right = proven + gap, and widens the intervals.
        """
        if not (unjudged := self.mean(lambda row: row.unjudged)):
            return None
        share = round(1 - unjudged / (self.mean(is_right) or 1), 12)
        return lambda row: 0 if row.unjudged else 1 if is_right(row) else share

    def where(self, keeps: Callable[[AnswerRow], object]) -> "Sample":
        return Sample(filter(keeps, self.rows))

    def of_cases(self, case_ids: Iterable[str]) -> "Sample":
        return Sample(row for case_id in case_ids for row in self.by_case[case_id])

    def units(self, measure: Measure, among: Measure | None = None) -> dict[str, Unit]:
        """Return each case's mean, by id. `among` weights the answers."""
        units = {}
        for (case, rows), group in zip(self.by_case.items(), self.case_groups, strict=True):
            weight = fsum(map(among, rows)) if among else len(rows)
            total = fsum(measure(row) * among(row) for row in rows) if among else fsum(map(measure, rows))
            units[case] = Unit(total / weight if weight else 0, group, len(rows), weight / len(rows))
        return units

    def values(self, metric: str, penalty: float) -> CaseValues:
        """Return each case's value of one of the metrics in `status_values`."""
        worth, among = status_values(penalty)[metric], self.judged if metric in JUDGED else None
        units = self.units(lambda row: worth[CaseStatus.PROVEN if row.unjudged else row.status], among)
        return CaseValues(units, min(worth.values()), max(worth.values()))

    def mean(self, measure: Measure) -> float | None:
        means = [fsum(map(measure, rows)) / len(rows) for rows in self.by_case.values()]
        return fsum(means) / len(means) if means else None

    def rate(self, measure: Measure, among: Measure | None = None) -> Estimate | None:
        """Return how often `measure` holds: of all answers, or of those for which `among` holds."""
        if among is None and self.groups == len(self.rows):
            # The effective n of independent answers is their number.
            return proportion(sum(map(measure, self.rows)), len(self.rows))
        return rate(list(self.units(measure, among).values()))

    def claim_rate(self, holds: ClaimTest, among: ClaimTest) -> Estimate | None:
        """Return the share of the claims that meet `among` for which `holds` is true."""
        some = self.units(lambda row: sum(holds(claim) for claim in row.claims if among(claim)))
        every = self.units(lambda row: sum(map(among, row.claims)))
        most = ceil(max((unit.value for unit in every.values()), default=0))
        shares = [
            Unit(some[case].value / unit.value, unit.group, unit.repeats * most, unit.value / most)
            for case, unit in every.items()
            if unit.value
        ]
        return rate(shares)

    def proven(self) -> Estimate | None:
        return self.rate(is_proven, self.judged)

    def gap(self) -> Estimate | None:
        return self.rate(is_undefended, self.judged)

    def score(self, penalty: float) -> Estimate | None:
        return self.values("score", penalty).interval()


def truth(case: Case) -> str:
    """Return a case's true verdict, or an empty string if it has not resolved."""
    return case.outcome.verdict if case.outcome else ""
