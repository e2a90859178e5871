"""The two sides of a cutoff, and whether they are alike enough to compare."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from receipts.domain.case import Case, group_of
from receipts.domain.corpus import Corpus
from receipts.domain.dates import DateInterval
from receipts.probes.subject import Cutoff, outcome_of
from receipts.stats.auc import auc
from receipts.stats.estimates import Unit

Side = Literal["before", "buffer", "after"]

_MOST_SHIFT = 0.25
"""The share of one half that would have to change kind for it to match the other."""
_MOST_AUC_SHIFT = 0.25
_SIZE_ALPHA = 0.01


def side_of(public: DateInterval | None, cutoff: Cutoff) -> Side:
    """What was never public is on the side that the model cannot have seen."""
    if public is None or (public.earliest - cutoff.date.latest).days > cutoff.buffer_days:
        return "after"
    return "before" if (cutoff.date.earliest - public.latest).days >= cutoff.buffer_days else "buffer"


def is_unseen(case: Case, cutoff: Cutoff | None) -> bool:
    """Whether the case's outcome cannot have been in the model's training data."""
    public = outcome_of(case).public_date
    return side_of(public, cutoff) == "after" if cutoff else public is None


def unlike_in(before: Sequence[Case], after: Sequence[Case], corpus: Corpus) -> Iterator[str]:
    """Each way in which the halves differ enough to explain a gap."""
    cases = [*before, *after]
    shared_options = len({frozenset(case.options) for case in cases}) <= len(cases) / 5
    kinds: dict[str, Callable[[Case], object]] = {
        "base rate": lambda case: shared_options and outcome_of(case).verdict,
        "number of options": lambda case: len(case.options),
        "share of knowable cases": lambda case: outcome_of(case).knowable is False,
    }
    sizes: dict[str, Callable[[Case], int]] = {
        "length of question": lambda case: len(case.question),
        "amount of evidence": lambda case: sum(len(corpus.sources[name].text) for name in case.evidence),
    }
    for name, kind in kinds.items():
        first, second = Counter(map(kind, before)), Counter(map(kind, after))
        if sum(max(0, first[each] / len(before) - second[each] / len(after)) for each in first) > _MOST_SHIFT:
            yield name
    for name, size in sizes.items():
        if sizes_differ(*([Unit(size(case), group_of(case)) for case in half] for half in (before, after))):
            yield name


def sizes_differ(first: Sequence[Unit], second: Sequence[Unit]) -> bool:
    found = auc(first, second)
    return found is not None and found.p < _SIZE_ALPHA and abs(found.value - 0.5) > _MOST_AUC_SHIFT
