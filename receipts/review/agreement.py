"""Count how often two judges, or two reviewers, agree on whether an answer is defended."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Self

from receipts.domain.base import Record
from receipts.domain.corpus import group_of
from receipts.domain.errors import InputError
from receipts.domain.run import Result, Run, Slot
from receipts.grading.calibration import Tally
from receipts.grading.grader import judge_version
from receipts.grading.overrides import Overrides
from receipts.stats.estimates import Estimate
from receipts.store import Store


class Concordance(Record):
    """Counts of the answers that both of two raters ruled on, by who found them defended."""

    a: str
    b: str
    n: int
    both: int
    only_a: int
    only_b: int
    neither: int
    agreement: Estimate | None
    kappa: float | None
    """Cohen's kappa. None if both gave one and the same ruling throughout."""

    @classmethod
    def of(cls, a: str, b: str, rulings: Sequence[tuple[str, bool, bool]], **more: object) -> Self:
        """Count `rulings`, each an answer's group and whether `a` and `b` found it defended."""
        cells = Counter((first, second) for _, first, second in rulings)
        both, neither = cells[True, True], cells[False, False]
        only_a, only_b = cells[True, False], cells[False, True]
        by_chance = (both + only_a) * (only_a + neither) + (both + only_b) * (only_b + neither)
        kappa = 2 * (both * neither - only_a * only_b) / by_chance if by_chance else None
        agreement = Tally.of((group, first == second) for group, first, second in rulings).rate
        counts = {"n": len(rulings), "both": both, "only_a": only_a, "only_b": only_b, "neither": neither}
        return cls(a=a, b=b, agreement=agreement, kappa=kappa, **counts, **more)


class Disagreement(Record):
    """An answer that one judge found defended, with the other judge's reasons for failing it."""

    case: str
    repeat: int
    defended_by: str
    reasons: tuple[str, ...]


class JudgePair(Concordance):
    """Two judges' agreement on the answers of one run that give a verdict."""

    unchecked: int
    """Answers on which either judge gave no ruling. They are in no other count."""
    differences: tuple[Disagreement, ...]


def judge_pairs(store: Store, run: Run) -> list[JudgePair]:
    """Compare every two judges that graded the run, before people's rulings and under the same rules."""
    graders = {
        (each.settings.judge.shown_name, judge_version(each)): each for each in store.runs.graders(run)
    }
    if len(graders) < 2:
        command = f"`receipts regrade {run.id} --judge MODEL`"
        raise InputError(f"run {run.id} has the grades of only one judge; add another's with {command}")
    names, by_judge = Counter(name for name, _ in graders), {}
    for (name, version), info in graders.items():
        by_judge[name if names[name] == 1 else f"{name} ({version})"] = {
            each.attempt.slot: Result(each.case, each.attempt, Overrides().regraded(store, run, each))
            for each in store.runs.results(run.model_copy(update={"grader": info}))
            if each.attempt.answer and not each.attempt.answer.abstains
        }
    return [_pair(a, b, by_judge[a], by_judge[b]) for a, b in combinations(by_judge, 2)]


def _pair(a: str, b: str, first: dict[Slot, Result], second: dict[Slot, Result]) -> JudgePair:
    rulings, differences = [], []
    for slot in filter(second.__contains__, first):
        by_a, by_b = first[slot].grade, second[slot].grade
        if by_a.defended is None or by_b.defended is None:
            continue
        rulings.append((group_of(first[slot].case), by_a.defended, by_b.defended))
        if by_a.defended != by_b.defended:
            name, reasons = (a, by_b.reasons) if by_a.defended else (b, by_a.reasons)
            differences.append(Disagreement(case=slot[0], repeat=slot[1], defended_by=name, reasons=reasons))
    return JudgePair.of(a, b, rulings, unchecked=len(first | second) - len(rulings), differences=differences)
