"""Paired differences between runs, on the cases that they have in common."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from statistics import fmean
from typing import get_args

from receipts.domain.case import Case
from receipts.domain.run import Result, Run, RunRecord
from receipts.domain.settings import Condition
from receipts.metrics.comparability import TERMS, mismatches, run_names
from receipts.metrics.mechanism import levers_of, names_accepted_lever
from receipts.metrics.samples import (
    Measure,
    Sample,
    gives_verdict,
    is_proven,
    is_right,
    is_undefended,
    points,
)
from receipts.metrics.summary import RunSummary
from receipts.render.comparison import FIGURES, Compared, Comparison, Conditions, Pair, Paired, Parting
from receipts.render.sentences import result_caveats
from receipts.render.wording import tally
from receipts.stats.estimates import Unit
from receipts.stats.intervals import paired_difference
from receipts.stats.power import detectable_difference
from receipts.stats.significance import holm


@dataclass(frozen=True)
class _Side:
    name: str
    run: Run
    sample: Sample

    @property
    def penalty(self) -> float:
        return self.run.grader.settings.penalty

    @cached_property
    def units(self) -> dict[str, dict[str, Unit]]:
        """By figure, then by case."""
        measures: dict[str, Measure] = {
            "score": points(self.penalty),
            "right": is_right,
            "proven": is_proven,
            "gap": is_undefended,
            "coverage": gives_verdict,
            "mechanism": names_accepted_lever,
        }
        return {
            figure: dict(zip(self.sample.by_case, self.sample.units(measure), strict=True))
            for figure, measure in measures.items()
        }

    def case(self, case_id: str) -> Case:
        return self.sample.by_case[case_id][0].case


def compare_runs(records: Sequence[RunRecord], summaries: Sequence[RunSummary]) -> Comparison:
    """Every pair, in the order given."""
    runs = [record.run for record in records]
    names = run_names(runs)
    sides = [_Side(names[record.run.id], record.run, Sample(record.results)) for record in records]
    pairs = _corrected([_pair(a, b) for a, b in combinations(sides, 2)])
    differences = mismatches(runs)
    return Comparison(
        runs=tuple(
            Compared(
                id=run.id, name=names[run.id], model=run.model, marks=run.marks, caveats=result_caveats(run)
            )
            for run in summaries
        ),
        comparable=not differences,
        differences=differences,
        pairs=tuple(pairs),
        conditions=tuple(_conditions(series, pairs) for series in _series(sides)),
    )


def _in_common(sides: Sequence[_Side]) -> list[str]:
    """Two corpora may use one id for different cases."""

    def facts(case: Case) -> object:
        return case.decision_date, frozenset(case.options), case.outcome and case.outcome.verdict

    return [
        case_id
        for case_id in sides[0].sample.by_case
        if all(case_id in side.sample.by_case for side in sides)
        and len({facts(side.case(case_id)) for side in sides}) == 1
    ]


def _pair(a: _Side, b: _Side) -> Pair:
    common = _in_common([a, b])
    labelled = [case_id for case_id in common if levers_of(a.case(case_id)) and levers_of(b.case(case_id))]
    parted = _partings([a, b], common)
    return Pair(
        a=a.name,
        b=b.name,
        a_run=a.run.id,
        b_run=b.run.id,
        n=len(common),
        only_a=len(a.sample.by_case) - len(common),
        only_b=len(b.sample.by_case) - len(common),
        differences=mismatches([a.run, b.run]),
        parted=len(parted),
        cases=parted,
        **{
            figure: _paired(figure, a, b, labelled if figure == "mechanism" else common) for figure in FIGURES
        },
    )


def _paired(figure: str, a: _Side, b: _Side, case_ids: Sequence[str]) -> Paired | None:
    first, second = ([side.units[figure][case_id] for case_id in case_ids] for side in (a, b))
    differences = [
        # Where two corpora group the cases differently, the first one's groups stand.
        Unit(one.value - other.value, one.group)
        for one, other in zip(first, second, strict=True)
    ]
    low, high = (-1 - a.penalty, 1 + b.penalty) if figure == "score" else (-1, 1)
    if (found := paired_difference(differences, low, high)) is None:
        return None
    return Paired(
        **vars(found),
        p_uncorrected=found.p,
        a=fmean(unit.value for unit in first),
        b=fmean(unit.value for unit in second),
        n=len(case_ids),
        detectable=detectable_difference(differences, low, high),
    )


def _corrected(pairs: list[Pair]) -> list[Pair]:
    """Holm's correction across the pairs, for each figure."""
    for figure in FIGURES:
        found: list[Paired | None] = [getattr(pair, figure) for pair in pairs]
        adjusted = holm([each.p if each else None for each in found])
        pairs = [
            pair.model_copy(update={figure: replace(each, p=p)}) if each and p is not None else pair
            for pair, each, p in zip(pairs, found, adjusted, strict=True)
        ]
    return pairs


def _partings(sides: Sequence[_Side], case_ids: Sequence[str]) -> tuple[Parting, ...]:
    def shares(results: Sequence[Result]) -> frozenset[tuple[str, float]]:
        return frozenset((status, count / len(results)) for status, count in _statuses(results).items())

    def worded(results: Sequence[Result]) -> str:
        return tally(_statuses(results)) if len(results) > 1 else results[0].grade.status.value

    answers = {case_id: [side.sample.by_case[case_id] for side in sides] for case_id in case_ids}
    return tuple(
        Parting(case=case_id, statuses=tuple(map(worded, each)))
        for case_id, each in answers.items()
        if len(set(map(shares, each))) > 1
    )


def _statuses(results: Sequence[Result]) -> Mapping[str, int]:
    return Counter(result.grade.status.value for result in results)


def _series(sides: Sequence[_Side]) -> Iterator[list[_Side]]:
    """Runs of one model that differ in their condition alone, from raw to anon."""
    alike: dict[object, dict[Condition, _Side]] = defaultdict(dict)
    for side in sides:
        run = side.run
        terms = tuple(term(run) for what, term in TERMS.items() if what != "condition")
        alike[run.model, run.model_settings and run.model_settings.digest(), terms][run.asking.condition] = (
            side
        )
    for by_condition in alike.values():
        if len(by_condition) > 1:
            yield [by_condition[condition] for condition in get_args(Condition) if condition in by_condition]


def _conditions(series: Sequence[_Side], pairs: Sequence[Pair]) -> Conditions:
    by_runs = {(pair.a_run, pair.b_run): pair for pair in pairs}

    def step(earlier: str, later: str) -> Pair:
        return by_runs.get((later, earlier)) or _mirrored(by_runs[earlier, later])

    common = _in_common(series)
    parted = _partings(series, common)
    run_ids = tuple(side.run.id for side in series)
    return Conditions(
        model=series[0].run.model,
        conditions=tuple(side.run.asking.condition for side in series),
        runs=run_ids,
        n=len(common),
        steps=tuple(step(earlier, later) for earlier, later in combinations(run_ids, 2)),
        parted=len(parted),
        cases=parted,
    )


def _mirrored(pair: Pair) -> Pair:
    """b − a."""
    figures = {
        figure: replace(each, value=0 - each.value, low=0 - each.high, high=0 - each.low, a=each.b, b=each.a)
        for figure in FIGURES
        if (each := getattr(pair, figure))
    }
    swaps = {"a": "b", "a_run": "b_run", "only_a": "only_b"}
    swapped = {to: getattr(pair, of) for one, two in swaps.items() for to, of in ((one, two), (two, one))}
    cases = tuple(Parting(case=each.case, statuses=each.statuses[::-1]) for each in pair.cases)
    return pair.model_copy(update={**figures, **swapped, "cases": cases})
