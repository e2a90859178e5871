"""How often two judges, or two reviewers, agree on whether an answer is defended."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Self

from receipts.domain.base import Record
from receipts.domain.case import group_of
from receipts.domain.errors import InputError
from receipts.domain.grade import Grade
from receipts.domain.run import Result, Run, Slot
from receipts.grading.calibration import Tally
from receipts.grading.grader import judge_version
from receipts.grading.overrides import Overrides
from receipts.review.rulings import resettled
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
    def of(cls, a: str, b: str, rulings: Sequence[tuple[str, bool, bool]]) -> Self:
        """Count `rulings`, each an answer's group and whether `a` and `b` found it defended."""
        cells = Counter((first, second) for _, first, second in rulings)
        both, neither = cells[True, True], cells[False, False]
        only_a, only_b = cells[True, False], cells[False, True]
        by_chance = (both + only_a) * (only_a + neither) + (both + only_b) * (only_b + neither)
        return cls(
            a=a,
            b=b,
            n=len(rulings),
            both=both,
            only_a=only_a,
            only_b=only_b,
            neither=neither,
            agreement=Tally.of((group, first == second) for group, first, second in rulings).rate,
            kappa=2 * (both * neither - only_a * only_b) / by_chance if by_chance else None,
        )


class Disagreement(Record):
    """An answer that one judge found defended and the other did not."""

    case: str
    repeat: int
    defended_by: str
    reasons: tuple[str, ...]
    """The other judge's."""


class JudgePair(Concordance):
    """Two judges' agreement on the answers of one run that give a verdict."""

    unchecked: int
    """Answers on which either judge gave no ruling. They are in no other count."""
    differences: tuple[Disagreement, ...]


def judge_pairs(store: Store, run: Run) -> list[JudgePair]:
    """Compare every two judges that graded the run, before people's rulings and under the same rules."""
    graders = {
        (info.settings.judge.shown_name, judge_version(info)): info for info in store.runs.graders(run)
    }
    if len(graders) < 2:
        raise InputError(
            f"run {run.id} has the grades of only one judge; add another's with "
            f"`receipts regrade {run.id} --judge MODEL`"
        )
    names = Counter(name for name, _ in graders)
    by_judge = {}
    for (name, version), info in graders.items():
        by_judge[name if names[name] == 1 else f"{name} ({version})"] = {
            each.attempt.slot: Result(each.case, each.attempt, resettled(store, run, each, Overrides()))
            for each in store.runs.record(run.model_copy(update={"grader": info})).results
            if each.attempt.answer and not each.attempt.answer.abstains
        }
    return [_pair(a, b, by_judge[a], by_judge[b]) for a, b in combinations(by_judge, 2)]


def _pair(a: str, b: str, first: dict[Slot, Result], second: dict[Slot, Result]) -> JudgePair:
    rulings, differences = [], []
    for slot, result in first.items():
        grades: list[Grade] = [result.grade, second[slot].grade] if slot in second else []
        if not grades or any(grade.defended is None for grade in grades):
            continue
        by_a, by_b = (bool(grade.defended) for grade in grades)
        rulings.append((group_of(result.case), by_a, by_b))
        if by_a != by_b:
            name, reasons = (a, grades[1].reasons) if by_a else (b, grades[0].reasons)
            differences.append(Disagreement(case=slot[0], repeat=slot[1], defended_by=name, reasons=reasons))
    return JudgePair(
        **dict(Concordance.of(a, b, rulings)),
        unchecked=len(first.keys() | second.keys()) - len(rulings),
        differences=tuple(differences),
    )
