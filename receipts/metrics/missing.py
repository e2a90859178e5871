"""The one rule for missing answers: each could have gone as badly as any answer can, or as well."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from math import fsum
from statistics import fmean
from typing import Literal, NamedTuple

from receipts.domain.base import Record
from receipts.domain.case import Case
from receipts.domain.grade import RIGHT, SCORED, CaseStatus
from receipts.metrics.rows import AnswerRow, GradedRun
from receipts.metrics.sample import Sample

MissingKind = Literal["error", "unjudged", "unasked", "skipped", "repeats", "pending", "void"]


class Range(NamedTuple):
    """The least and the most that a value could be."""

    low: float
    high: float


class Bounds(Record):
    """A metric if every missing answer had gone as badly as it could for that metric, or as well."""

    worst: float
    best: float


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


class Expected:
    """The answers that a run would have if it were complete: as many repeats of each of its cases."""

    def __init__(self, graded: GradedRun) -> None:
        run, rows = graded.run, graded.rows
        self._values = status_values(graded.penalty)
        self._rows: dict[str, list[AnswerRow]] = defaultdict(list)
        for row in rows:
            self._rows[row.case.id].append(row)
        self.repeats = max(run.asking.repeats, len({row.repeat for row in rows}))
        self.skipped = _skipped(graded) if graded.imported else set()
        """The ids of the cases that imported answers leave out."""
        unasked = [case for case in graded.selected if case not in self._rows]
        unasked = unasked[: max(0, run.planned // self.repeats - len(self._rows))]
        ids = {*self._rows, *self.skipped, *unasked}
        self.cases: dict[str, Case] = {case.id: case for case in graded.corpus.cases if case.id in ids}
        statuses, unjudged = Counter(row.status for row in rows), sum(row.unjudged for row in rows)
        left_out = max(0, len(ids) * self.repeats - run.planned)
        skipped = min(left_out, len(self.skipped) * self.repeats)
        kinds: dict[MissingKind, int] = {
            "error": statuses[CaseStatus.ERROR] - unjudged,
            "unjudged": unjudged,
            "unasked": run.planned - len(rows),
            "skipped": skipped,
            "repeats": left_out - skipped,
            "pending": statuses[CaseStatus.PENDING],
            "void": statuses[CaseStatus.VOID],
        }
        self.missing = {kind: count for kind, count in kinds.items() if count}
        """The number of missing answers of each kind."""

    def ranges(self, metric: str) -> dict[str, Range]:
        """Return the range of each case's value of a metric, by case id."""
        values = self._values[metric]
        known = {status: Range(value, value) for status, value in values.items()}
        unknown = Range(min(values.values()), max(values.values()))
        unjudged = Range(*sorted(values[status] for status in RIGHT))

        def of_case(rows: list[AnswerRow]) -> Range:
            each = [unjudged if row.unjudged else known.get(row.status, unknown) for row in rows]
            each += [unknown] * (self.repeats - len(rows))
            return Range(*(fsum(ends) / self.repeats for ends in zip(*each, strict=True)))

        return {case: of_case(self._rows.get(case, [])) for case in self.cases}

    def bounds(self) -> dict[str, Bounds]:
        """Return the bounds of right, proven, gap and score."""
        found = {metric: mean_bounds(self.ranges(metric)) for metric in ("right", "proven", "gap", "score")}
        return found | {"gap": Bounds(worst=found["gap"].best, best=found["gap"].worst)}


def mean_bounds(ranges: Mapping[str, Range]) -> Bounds:
    """Return the bounds of a mean over cases, for a metric of which more is better."""
    worst, best = map(fmean, zip(*ranges.values(), strict=True))
    return Bounds(worst=worst, best=best)


def _skipped(graded: GradedRun) -> set[str]:
    answered, splits = {row.case.id for row in graded.rows}, {row.case.split for row in graded.rows}
    resolved = (case for case in graded.corpus.cases if case.outcome and not case.excluded)
    return {case.id for case in resolved if case.split in splits} - answered


class Census(Record):
    """Counts of cases. Those loaded are excluded, not asked, unscored or analysed."""

    loaded: int
    excluded: int
    not_asked: int
    """Left out by a selection, absent from imported answers, or not reached yet."""
    unscored: int
    """Asked, but every answer is an error, pending or void."""
    analysed: int
    groups: int
    """The independent groups that the analysed cases fall into."""
    effective_n: float
    """Kish's n: how many independent cases they are worth if each group answers as one."""
    largest_group: str | None
    """None if no two cases share a group, and in a summary-only report."""
    largest_group_size: int
    skipped: int
    """Resolved cases that imported answers leave out, within the splits that they answer."""
    tuning: int
    """Cases asked from the `fit` and `search` splits."""


def census(graded: GradedRun, sample: Sample, expected: Expected) -> Census:
    kept = sum(not case.excluded for case in graded.corpus.cases)
    asked = {row.case.id for row in graded.rows if not row.case.excluded}
    sizes = Counter(sample.case_groups).values()
    named = Counter(case.group for case in sample.cases if case.group)
    largest = max(sizes, default=0)
    return Census(
        loaded=len(graded.corpus.cases),
        excluded=len(graded.corpus.cases) - kept,
        not_asked=kept - len(asked),
        unscored=len(asked) - len(sample.by_case),
        analysed=len(sample.by_case),
        groups=sample.groups,
        effective_n=sum(sizes) ** 2 / sum(size**2 for size in sizes) if sizes else 0,
        largest_group=max(sorted(named), key=named.__getitem__) if largest > 1 else None,
        largest_group_size=largest,
        skipped=len(expected.skipped),
        tuning=len({row.case.id for row in graded.rows if row.case.split in ("fit", "search")}),
    )
