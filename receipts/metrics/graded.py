"""A stored run as the metrics read it, with the one rule for its missing answers.

The rule is that each missing answer could have gone as badly as any answer can, or as well.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property
from math import fsum
from typing import Literal

from receipts.domain.base import Record
from receipts.domain.call import Usage
from receipts.domain.corpus import Case, group_of
from receipts.domain.grade import RIGHT, CaseStatus
from receipts.domain.run import Run
from receipts.grading.grader import RULES_VERSION
from receipts.metrics.sample import OWN_OPTION, AnswerRow, Sample, answer_row, status_values, truth
from receipts.runner.questions import select_cases
from receipts.stats.estimates import Groups, Unit
from receipts.stats.intervals import CaseValues
from receipts.store import Store
from receipts.store.store import marks_of

MissingKind = Literal["error", "unjudged", "unasked", "skipped", "repeats", "pending", "void"]


class Bounds(Record):
    """A metric if every missing answer had gone as badly as it could for that metric, or as well."""

    worst: float
    best: float


class GradedRun:
    """A run with a row for each graded answer, in the corpus's order. One whole answer is read at a time."""

    def __init__(self, store: Store, run: Run) -> None:
        self.run, self.marks, self.penalty = run, marks_of(store, run), run.grader.settings.penalty
        self.corpus = store.documents.corpus(run.grader.corpus_hash)
        self._offered = Counter(option for case in self.corpus.cases for option in case.options)
        self.rows: list[AnswerRow] = []
        self._by_case: dict[str, list[AnswerRow]] = defaultdict(list)
        usages, is_older = [], not run.grader.version.startswith(f"rules-{RULES_VERSION}/")
        for result in store.runs.results(run):
            self.rows.append(answer_row(result, find_copies=is_older))
            self._by_case[result.case.id].append(self.rows[-1])
            usages.append(result.attempt.usage)
            if len(usages) > 1000:
                usages = [Usage.total(usages)]
        self.usage, self.sample = Usage.total(usages), Sample(self.rows)
        self._repeats = max(run.asking.repeats, len({row.repeat for row in self.rows}))
        splits = set() if run.model_settings else {row.case.split for row in self.rows}
        resolved = (case for case in self.corpus.cases if case.outcome and not case.excluded)
        self.skipped = {case.id for case in resolved if case.split in splits} - self._by_case.keys()
        """The ids of the resolved cases that imported answers leave out, within the splits they answer."""
        ids = {*self._by_case, *self.skipped, *self._unasked(store)}
        self.cases = {case.id: case for case in self.corpus.cases if case.id in ids}
        """The cases that the run would answer if it were complete."""
        self.missing = self._missing()
        """The number of missing answers of each kind."""

    @cached_property
    def score(self) -> float | None:
        """The score, rounded so that equal ones compare as equal."""
        found = self.sample.score(self.penalty)
        return round(found.value, 9) if found else None

    def verdict_name(self, case: Case) -> str:
        """Return a case's true verdict, or `OWN_OPTION` if no other case offers that option."""
        return truth(case) if self._offered[truth(case)] > 1 else OWN_OPTION

    def has(self, case: Case) -> bool:
        """Return whether this is one of the run's cases. Two corpora may use an id for different cases."""
        own = self.cases.get(case.id)
        return own is case or (own is not None and _identity(own) == _identity(case))

    def extremes(self, metric: str, cases: Collection[Case]) -> tuple[CaseValues, CaseValues]:
        """Return the least and the most that each case's value of a metric could be."""
        worth, ends = status_values(self.penalty)[metric], []
        for extreme in (min, max):
            unknown, unjudged, units = extreme(worth.values()), extreme(worth[each] for each in RIGHT), {}
            for case in cases:
                rows = self._by_case.get(case.id, []) if self.has(case) else []
                total = fsum(unjudged if row.unjudged else worth.get(row.status, unknown) for row in rows)
                total += unknown * (self._repeats - len(rows))
                units[case.id] = Unit(total / self._repeats, group_of(case))
            ends.append(CaseValues(units, min(worth.values()), max(worth.values())))
        return ends[0], ends[1]

    def bounds(self, metric: str) -> Bounds:
        """Return a metric at worst and at best. For the gap, less is better."""
        least, most = (each.mean() for each in self.extremes(metric, self.cases.values()))
        return Bounds(worst=most, best=least) if metric == "gap" else Bounds(worst=least, best=most)

    def _unasked(self, store: Store) -> list[str]:
        count = self.run.planned // self._repeats - len(self._by_case)
        if count <= 0 or not self.run.model_settings:
            return []
        selected = select_cases(store.documents.corpus(self.run.corpus_hash), self.run.asking)
        return [case for case in selected if case not in self._by_case][:count]

    def _missing(self) -> dict[MissingKind, int]:
        statuses, unjudged = Counter(row.status for row in self.rows), sum(row.unjudged for row in self.rows)
        left_out = max(0, len(self.cases) * self._repeats - self.run.planned)
        skipped = min(left_out, len(self.skipped) * self._repeats)
        kinds: dict[MissingKind, int] = {
            "error": statuses[CaseStatus.ERROR] - unjudged,
            "unjudged": unjudged,
            "unasked": self.run.planned - len(self.rows),
            "skipped": skipped,
            "repeats": left_out - skipped,
            "pending": statuses[CaseStatus.PENDING],
            "void": statuses[CaseStatus.VOID],
        }
        return {kind: count for kind, count in kinds.items() if count}


def _identity(case: Case) -> object:
    return case.decision_date, frozenset(case.options), truth(case)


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
    effective_n: float
    """Kish's n: how many independent cases the analysed ones are worth if each group answers as one."""
    largest_group: str | None
    """None if no two cases share a group, and in a summary-only report."""
    largest_group_size: int
    skipped: int
    tuning: int
    """Cases asked from the `fit` and `search` splits."""


def census(graded: GradedRun) -> Census:
    """Account for every case of the run's corpus."""
    sample, kept = graded.sample, sum(not case.excluded for case in graded.corpus.cases)
    asked = {row.case.id for row in graded.rows if not row.case.excluded}
    named = Counter(case.group for case in sample.cases if case.group)
    largest = max(Counter(sample.case_groups).values(), default=0)
    return Census(
        loaded=len(graded.corpus.cases),
        excluded=len(graded.corpus.cases) - kept,
        not_asked=kept - len(asked),
        unscored=len(asked) - len(sample.cases),
        analysed=len(sample.cases),
        groups=sample.groups,
        effective_n=round(Groups.named(sample.case_groups).least_n, 9),
        largest_group=max(sorted(named), key=named.__getitem__) if largest > 1 else None,
        largest_group_size=largest,
        skipped=len(graded.skipped),
        tuning=len({row.case.id for row in graded.rows if row.case.split in ("fit", "search")}),
    )
