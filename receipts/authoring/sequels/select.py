"""Choose which trials are asked about, and the earlier trials that are the evidence for each."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from receipts.authoring.sequels.results import Counts, pool
from receipts.authoring.sequels.rows import Trial

K = TypeVar("K", bound=Hashable)

GAP_YEARS = 4
"""Tables give years of publication and no start dates, so evidence must be this much older."""
FEWEST_EARLIER, MOST_EARLIER = 3, 8
ALPHA = 0.05

_ONLY_A_COMPARISON = re.compile(r"[^:;(–—]*\b(?:versus|vs)\b[^:;(–—]*", re.I)
_OUTCOME_PART = re.compile(r" - |\boutcome\b", re.I)


@dataclass(frozen=True)
class Sequel:
    later: Trial
    earlier: tuple[Trial, ...]
    is_higher: bool
    """The direction in which the earlier trials lean, for the experimental arm."""

    @cached_property
    def p_value(self) -> float:
        return self.later.result.p_value()

    @property
    def succeeds(self) -> bool:
        return self.p_value < ALPHA and (self.later.result.difference > 0) == self.is_higher


def find_sequels(trials: Sequence[Trial], unused: Counter[str]) -> list[Sequel]:
    """Return every sequel, and count in `unused` the trials that are neither asked about nor shown.

    A trial is asked about once at most, on the first outcome that allows it, and is then never evidence:
    otherwise one case's sources would hold another's answer.
    """
    distinct = list(dict.fromkeys(trials))
    unused["the same row again"] += len(trials) - len(distinct)
    asked: set[Hashable] = set()
    shown: set[Hashable] = set()
    sequels = []
    for _, review in sorted(_grouped(distinct, lambda trial: trial.review).items()):
        for series in _series(review, unused):
            reasons = {}
            for trial in series:
                old = [each for each in series if each.year <= trial.year - GAP_YEARS]
                earlier = tuple(each for each in old if asked.isdisjoint(each.identities))[-MOST_EARLIER:]
                taken = any(mark in asked or mark in shown for mark in trial.identities)
                if reason := "the trial is in another case" if taken else _why_not_evidence(earlier):
                    reasons[trial] = reason
                    continue
                sequels.append(Sequel(trial, earlier, pool([each.result for each in earlier]).mean > 0))
                asked.update(trial.identities)
                shown.update(mark for each in earlier for mark in each.identities)
                reasons = {each: reason for each, reason in reasons.items() if each not in earlier}
            unused.update(reasons.values())
    return sequels


def _why_not_evidence(earlier: Sequence[Trial]) -> str | None:
    if len(earlier) < FEWEST_EARLIER:
        return f"fewer than {FEWEST_EARLIER} trials from {GAP_YEARS} or more years earlier"
    results = [trial.result for trial in earlier]
    if not any(result.difference for result in results) or not pool(results).mean:
        return "the earlier trials lean neither way"
    clear = {result.difference > 0 for result in results if result.effect.is_clear}
    if len(clear) > 1 and not isinstance(results[0], Counts):
        return "the earlier trials' scales may run in opposite directions"
    return None


def _series(review: Sequence[Trial], unused: Counter[str]) -> Iterator[list[Trial]]:
    """Yield each set of a review's trials that measure one thing, oldest first."""
    names = _name_pattern(review)
    seen: set[Hashable] = set()
    analyses = _grouped(review, lambda trial: (trial.analysis, trial.treatment, trial.outcome))
    for trials in sorted(
        analyses.values(), key=lambda each: [number.zfill(9) for number in each[0].analysis]
    ):
        results = [(trial.key, trial.result) for trial in trials]
        if reason := _why_not_an_outcome(trials[0], 2 * sum(each in seen for each in results) > len(trials)):
            unused[reason] += len(trials)
            continue
        seen.update(results)
        nameless = [
            each for each in trials if not names.search(f"{each.outcome}\n{each.treatment}\n{each.subgroup}")
        ]
        unused["its outcome or subgroup names a study"] += len(trials) - len(nameless)
        for part in _measurements(nameless):
            once = [same[0] for same in _grouped(part, lambda each: each.key).values() if len(same) == 1]
            unused["the trial is listed twice for one outcome"] += len(part) - len(once)
            yield sorted(once, key=lambda each: (each.year, each.key))


def _measurements(trials: Sequence[Trial]) -> Iterable[list[Trial]]:
    """Split an analysis. Subgroups that share a trial are separate measurements, such as time points."""
    shares = len({(each.key, each.subgroup) for each in trials}) > len({each.key for each in trials})
    apart = shares or any(each.subgroup_only for each in trials)
    return _grouped(trials, lambda each: (each.result.test, each.subgroup if apart else "")).values()


def _name_pattern(trials: Sequence[Trial]) -> re.Pattern[str]:
    """Match any study's name, other than a mere row number or letter."""
    names = {trial.author for trial in trials if len(trial.author) > 1 and not trial.author.isdecimal()}
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, names)) or '(?!)'})(?!\w)")


def _why_not_an_outcome(trial: Trial, repeats_earlier: bool) -> str | None:
    if repeats_earlier:
        return "a subgroup or sensitivity analysis of earlier rows"
    if _ONLY_A_COMPARISON.fullmatch(trial.outcome) and not _OUTCOME_PART.search(trial.outcome):
        return "the analysis names a comparison and no outcome"
    return None


def _grouped(trials: Iterable[Trial], key: Callable[[Trial], K]) -> dict[K, list[Trial]]:
    groups = defaultdict(list)
    for trial in trials:
        groups[key(trial)].append(trial)
    return groups
