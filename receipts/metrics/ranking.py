"""Several runs together: which are compared, how they rank, and what can be concluded.

`report` and `compare` both read these results, so they cannot disagree.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Literal, get_args

from receipts.domain.base import Record
from receipts.domain.grade import CaseStatus
from receipts.domain.settings import Condition
from receipts.grading.grader import is_provisional
from receipts.metrics import pairs as paired
from receipts.metrics.graded import GradedRun
from receipts.metrics.pairs import CasesNeeded, Mismatch, Pair, Parting, mismatches, run_names, terms
from receipts.stats.estimates import ROUNDING
from receipts.text.display import listed

_OTHER_CASES = "they did not answer the same cases"


class Ranking(Record):
    ranks: dict[str, int]
    """By run id, in order of score. Equal scores share a rank. An order is not a finding; `tiers` is."""
    withheld: str | None
    """Why several runs were not ranked."""
    tiers: tuple[tuple[str, ...], ...]
    """Run ids, best first. Each run of a tier is shown to score higher than each run of a later one."""
    set_aside: dict[str, str]
    """By run id: why a run has no part in the ranks, or in the correction of the others' tests."""


class Conclusion(Record):
    kind: Literal["none", "single", "winner", "tie", "open", "provisional", "unlike"]
    """Nothing is scored; there is one run; one beats all others; or why none is shown to."""
    runs: tuple[str, ...] = ()
    """The run with the highest score, then those that it is not shown to beat, or all if it beats them."""
    n: int = 0
    """The cases that the first two have in common."""
    needed: CasesNeeded | None = None
    best_on_right: str | None = None
    """The run that is shown to be right more often than each other, which needs no judge."""


class Conditions(Record):
    """One model's runs under raw, stripped and anon, as far as it has them."""

    model: str
    conditions: tuple[Condition, ...]
    runs: tuple[str, ...]
    n: int
    steps: tuple[Pair, ...]
    """Each later condition less each earlier one."""
    parted: int
    cases: tuple[Parting, ...]


class Standing(Record):
    comparable: bool
    """False if the runs differ in corpus, prompts, evidence mode, condition or grader."""
    differences: tuple[Mismatch, ...]
    pairs: tuple[Pair, ...]
    """Every pair, in the order given."""
    conditions: tuple[Conditions, ...]
    ranking: Ranking
    conclusion: Conclusion


_Pairs = dict[tuple[GradedRun, GradedRun], Pair]
"""Each pair, under its two runs in either order."""


def standing(runs: Sequence[GradedRun], difference: float | None = None) -> Standing:
    """Compare and rank runs. `difference` is that in a rate for which to count the cases needed."""
    main, series, differences = _main_runs(runs), _series(runs), mismatches(runs)
    pairs = _pairs(runs, main, difference)
    # A pair is its first run less its second, and a series needs the later condition first.
    steps = _pairs(sorted(runs, key=_condition_order, reverse=True), main, difference) if series else {}
    return Standing(
        comparable=not differences,
        differences=differences,
        pairs=tuple(map(pairs.__getitem__, combinations(runs, 2))),
        conditions=tuple(_conditions(each, steps) for each in series),
        ranking=_ranking(runs, main, pairs),
        conclusion=_conclusion(main or [each for each in runs if each.sample.rows], pairs),
    )


def _pairs(runs: Sequence[GradedRun], main: Sequence[GradedRun], difference: float | None) -> _Pairs:
    names, pairs = run_names([each.run for each in runs]), {}
    for is_main in (True, False):
        family = [(a, b) for a, b in combinations(runs, 2) if (a in main and b in main) == is_main]
        for (a, b), pair in zip(family, paired.tested_pairs(family, names, is_main, difference), strict=True):
            pairs[a, b] = pairs[b, a] = pair
    return pairs


def _main_runs(runs: Sequence[GradedRun]) -> list[GradedRun]:
    """Return the unmarked runs on the set of cases that has the most answers, best first.

    A run belongs to a set that it set out to answer, if it has answered at least half of it.
    """
    answered = {
        each: {row.case.id for row in each.rows if row.status is not CaseStatus.ERROR or row.unjudged}
        for each in runs
        if not each.marks and each.score is not None
    }
    sets = {
        (cases, corpus): [
            each
            for each, own in answered.items()
            if each.run.corpus == corpus and own <= cases <= each.cases.keys() and 2 * len(own) >= len(cases)
        ]
        for cases, corpus in ((_scope(each), each.run.corpus) for each in answered)
    }
    cases, corpus = max(sets, key=lambda key: len(key[0]) * len(sets[key]), default=(frozenset(), ""))
    if len(main := sets.get((cases, corpus), [])) < 2:
        # With no two runs alike, only trial runs are set aside, and the rest show why they cannot be ranked.
        main = [each for each in answered if not (each.run.corpus == corpus and _scope(each) < cases)]
    return sorted(main, key=lambda each: -(each.score or 0))


def _scope(graded: GradedRun) -> frozenset[str]:
    return frozenset(graded.cases.keys() - graded.skipped)


def _ranking(runs: Sequence[GradedRun], main: Sequence[GradedRun], pairs: _Pairs) -> Ranking:
    aside = {each.run.id: _why_set_aside(each) for each in runs if each not in main and len(runs) > 1}
    if len(main) < 2:
        trials = any(not each.marks and each.score is not None and each not in main for each in runs)
        return Ranking(ranks={}, withheld=_OTHER_CASES if trials else None, tiers=(), set_aside=aside)
    tiers: list[tuple[str, ...]] = []
    for place, each in enumerate(main):
        is_beaten = all(pairs[a, b].winner == a.run.id for a in main[:place] for b in main[place:])
        tiers.append((each.run.id,) if is_beaten else (*tiers.pop(), each.run.id))
    withheld, scores = _unlike(main) or _left_open(main, pairs), [each.score for each in main]
    ranks = {} if withheld else {each.run.id: 1 + scores.index(each.score) for each in main}
    return Ranking(ranks=ranks, withheld=withheld, tiers=tuple(tiers), set_aside=aside)


def _why_set_aside(graded: GradedRun) -> str:
    if graded.marks:
        return f"it is marked {graded.marks[-1].label}"
    return "it has no score" if graded.score is None else "it did not answer the same cases"


def _unlike(runs: Sequence[GradedRun]) -> str | None:
    if found := mismatches(runs):
        return f"they differ in {listed([each.what for each in found])}"
    return None if all(_scope(a) <= b.cases.keys() for a in runs for b in runs) else _OTHER_CASES


def _left_open(main: Sequence[GradedRun], pairs: _Pairs) -> str | None:
    for a, b in combinations(main, 2):
        if (score := pairs[a, b].score) is None:
            return _OTHER_CASES
        least_lead = (score.least or 0) if pairs[a, b].a_run == a.run.id else -(score.most or 0)
        if least_lead < -ROUNDING:
            if "unasked" in (kinds := {*a.missing, *b.missing}):
                return "a run is unfinished, which leaves their order open"
            missing = "errors" if kinds <= {"error", "unjudged"} else "missing answers"
            return f"{missing} leave their order open"
    return None


def _conclusion(runs: Sequence[GradedRun], pairs: _Pairs) -> Conclusion:
    if not runs:
        return Conclusion(kind="none")
    (leader, *others), ids = runs, tuple(each.run.id for each in runs)
    if not others:
        return Conclusion(kind="single", runs=ids, n=len(leader.sample.cases))
    if _unlike(runs) or any(each.marks for each in runs):
        return Conclusion(kind="unlike", runs=ids, n=pairs[leader, others[0]].n)
    unbeaten = [each for each in others if pairs[leader, each].winner != leader.run.id]
    is_open = any(getattr(pairs[leader, each].score, "finding", "open") == "open" for each in unbeaten)
    kind = "open" if is_open else "tie" if unbeaten else "winner"
    nearest = pairs[leader, (unbeaten or others)[0]]
    wins = Counter(pairs[two].higher("right") for two in combinations(runs, 2))
    return Conclusion(
        kind="provisional" if is_provisional(leader.run.grader) else kind,
        runs=(leader.run.id, *(each.run.id for each in unbeaten or others)),
        n=nearest.n,
        needed=nearest.needed,
        best_on_right=next((key for key in ids if wins[key] == len(others)), None),
    )


def _condition_order(graded: GradedRun) -> int:
    return get_args(Condition).index(graded.run.asking.condition)


def _series(runs: Sequence[GradedRun]) -> list[list[GradedRun]]:
    """Return the runs of each model that differ in their condition alone, from raw to anon."""
    alike: dict[object, dict[Condition, GradedRun]] = defaultdict(dict)
    for graded in runs:
        run, others = graded.run, (terms(graded.run) | {"condition": ""}).values()
        model = run.model, run.model_settings and run.model_settings.digest()
        alike[*model, *others][run.asking.condition] = graded
    return [sorted(each.values(), key=_condition_order) for each in alike.values() if len(each) > 1]


def _conditions(series: Sequence[GradedRun], pairs: _Pairs) -> Conditions:
    common = paired.in_common(series)
    parted = paired.partings(series, common)
    return Conditions(
        model=series[0].run.model,
        conditions=tuple(each.run.asking.condition for each in series),
        runs=tuple(each.run.id for each in series),
        n=len(common),
        steps=tuple(map(pairs.__getitem__, combinations(series, 2))),
        parted=len(parted),
        cases=parted,
    )
