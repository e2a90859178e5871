"""Several runs together: which are compared, how they rank, and what can be concluded.

`report` and `compare` both read these results, so they cannot disagree.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Literal, get_args

from pydantic import Field

from receipts.domain.base import Record
from receipts.domain.grade import CaseStatus
from receipts.domain.settings import Condition
from receipts.grading.grader import is_provisional
from receipts.metrics.comparability import TERMS, Mismatch, in_words, mismatches, run_names
from receipts.metrics.pairs import (
    CasesNeeded,
    Pair,
    Parting,
    Side,
    in_common,
    mirrored,
    partings,
    tested_pairs,
)
from receipts.metrics.rows import GradedRun
from receipts.stats.groups import ROUNDING

_OTHER_CASES = "they did not answer the same cases"


class Ranking(Record):
    ranks: dict[str, int] = Field(default_factory=dict)
    """By run id, in order of score. Equal scores share a rank. An order is not a finding; `tiers` is."""
    withheld: str | None = None
    """Why several runs were not ranked."""
    tiers: tuple[tuple[str, ...], ...] = ()
    """Run ids, best first. Each run of a tier is shown to score higher than each run of a later one."""
    set_aside: dict[str, str] = Field(default_factory=dict)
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


_Pairs = dict[tuple[Side, Side], Pair]


def standing(runs: Sequence[GradedRun], difference: float | None = None) -> Standing:
    """Compare and rank runs. `difference` is that in a rate for which to count the cases needed."""
    names = run_names([graded.run for graded in runs])
    sides = [Side(names[graded.run.id], graded) for graded in runs]
    main = _main_runs(sides)
    families = defaultdict(list)
    for a, b in combinations(sides, 2):
        families[a in main and b in main].append((a, b))
    pairs: _Pairs = {}
    for is_main, family in families.items():
        for (a, b), pair in zip(family, tested_pairs(family, is_main, difference), strict=True):
            pairs[a, b], pairs[b, a] = pair, mirrored(pair)
    best_first = sorted(main, key=lambda side: -(side.score or 0))
    differences = mismatches([graded.run for graded in runs])
    return Standing(
        comparable=not differences,
        differences=differences,
        pairs=tuple(pairs[a, b] for a, b in combinations(sides, 2)),
        conditions=tuple(_conditions(series, pairs) for series in _series(sides)),
        ranking=_ranking(sides, best_first, pairs),
        conclusion=_conclusion(sides, best_first, pairs),
    )


def _main_runs(sides: Sequence[Side]) -> list[Side]:
    """Return the unmarked runs on the set of cases that has the most answers.

    A run belongs to a set that it set out to answer, if it has answered at least half of it.
    """
    eligible = [side for side in sides if not side.graded.marks and side.score is not None]
    answered = {
        side: {row.case.id for row in side.graded.rows if row.status is not CaseStatus.ERROR or row.unjudged}
        for side in eligible
    }

    def members(cases: frozenset[str], corpus: str) -> list[Side]:
        return [
            side
            for side in eligible
            if side.run.corpus == corpus
            and answered[side] <= cases <= side.expected.cases.keys()
            and 2 * len(answered[side]) >= len(cases)
        ]

    sets = {each: members(*each) for each in ((_scope(side), side.run.corpus) for side in eligible)}
    largest = max(sets, key=lambda each: len(each[0]) * len(sets[each]), default=None)
    if largest is None or len(sets[largest]) > 1:
        return sets[largest] if largest else []
    # With no two runs alike, only trial runs are set aside, and the rest show why they cannot be ranked.
    return [side for side in eligible if not (side.run.corpus == largest[1] and _scope(side) < largest[0])]


def _scope(side: Side) -> frozenset[str]:
    return frozenset(side.expected.cases.keys() - side.expected.skipped)


def _ranking(sides: Sequence[Side], main: Sequence[Side], pairs: _Pairs) -> Ranking:
    aside = {side.run.id: _why_set_aside(side) for side in sides if side not in main and len(sides) > 1}
    if len(main) < 2:
        trials = any(not side.graded.marks and side.score is not None and side not in main for side in sides)
        return Ranking(withheld=_OTHER_CASES if trials else None, set_aside=aside)
    tiers = [[main[0].run.id]]
    for place, side in enumerate(main[1:], 1):
        if all(pairs[a, b].winner == a.run.id for a in main[:place] for b in main[place:]):
            tiers.append([])
        tiers[-1].append(side.run.id)
    withheld = _unlike(main) or _left_open(main, pairs)
    scores = [side.score for side in main]
    ranks = {} if withheld else {side.run.id: 1 + scores.index(side.score) for side in main}
    return Ranking(ranks=ranks, withheld=withheld, tiers=tuple(map(tuple, tiers)), set_aside=aside)


def _why_set_aside(side: Side) -> str:
    if side.graded.marks:
        return f"it is marked {side.graded.marks[-1].label}"
    return "it has no score" if side.score is None else "it answered fewer cases, or other ones"


def _unlike(main: Sequence[Side]) -> str | None:
    if found := mismatches([side.run for side in main]):
        return f"they differ in {in_words(found)}"
    covered = all(_scope(a) <= b.expected.cases.keys() for a in main for b in main)
    return None if covered else _OTHER_CASES


def _left_open(main: Sequence[Side], pairs: _Pairs) -> str | None:
    for a, b in combinations(main, 2):
        score = pairs[a, b].score
        if score is None:
            return _OTHER_CASES
        if (score.least or 0) < -ROUNDING:
            kinds = {*a.expected.missing, *b.expected.missing}
            if "unasked" in kinds:
                return "a run is unfinished, which leaves their order open"
            return (
                f"{'errors' if kinds <= {'error', 'unjudged'} else 'missing answers'} leave their order open"
            )
    return None


def _conclusion(sides: Sequence[Side], main: Sequence[Side], pairs: _Pairs) -> Conclusion:
    shown = main or [side for side in sides if side.sample.rows]
    ids = tuple(side.run.id for side in shown)
    if len(shown) < 2:
        return (
            Conclusion(kind="single", runs=ids, n=len(shown[0].sample.by_case))
            if shown
            else Conclusion(kind="none")
        )
    leader, *others = shown
    against = [pairs[leader, other] for other in others]
    if _unlike(shown) or any(side.graded.marks for side in shown):
        return Conclusion(kind="unlike", runs=ids, n=against[0].n)
    unbeaten = [pair for pair in against if pair.winner != leader.run.id]
    findings = {pair.score.finding if pair.score else "open" for pair in unbeaten}
    provisional = is_provisional(leader.run.grader)
    return Conclusion(
        kind="provisional"
        if provisional
        else "open"
        if "open" in findings
        else "tie"
        if findings
        else "winner",
        runs=(leader.run.id, *(pair.b_run for pair in unbeaten or against)),
        n=(unbeaten or against)[0].n,
        needed=unbeaten[0].needed if unbeaten else None,
        best_on_right=next((side.run.id for side in shown if _is_most_right(side, shown, pairs)), None),
    )


def _is_most_right(side: Side, sides: Sequence[Side], pairs: _Pairs) -> bool:
    rights = (pairs[side, other].right for other in sides if other is not side)
    return all(right and right.finding == "a" for right in rights)


def _series(sides: Sequence[Side]) -> Iterator[list[Side]]:
    """Yield the runs of one model that differ in their condition alone, from raw to anon."""
    alike: dict[object, dict[Condition, Side]] = defaultdict(dict)
    for side in sides:
        run = side.run
        terms = tuple(term(run) for what, term in TERMS.items() if what != "condition")
        key = run.model, run.model_settings and run.model_settings.digest(), terms
        alike[key][run.asking.condition] = side
    for by_condition in alike.values():
        if len(by_condition) > 1:
            yield [by_condition[condition] for condition in get_args(Condition) if condition in by_condition]


def _conditions(series: Sequence[Side], pairs: _Pairs) -> Conditions:
    common = in_common(series)
    parted = partings(series, common)
    return Conditions(
        model=series[0].run.model,
        conditions=tuple(side.run.asking.condition for side in series),
        runs=tuple(side.run.id for side in series),
        n=len(common),
        steps=tuple(pairs[later, earlier] for earlier, later in combinations(series, 2)),
        parted=len(parted),
        cases=parted,
    )
