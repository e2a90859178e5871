"""The names under which true verdicts are counted."""

from collections import Counter
from collections.abc import Callable

from receipts.domain.case import Case
from receipts.domain.corpus import Corpus

OWN_OPTION = "(an option of one case)"

VerdictName = Callable[[Case], str]


def verdict_names(corpus: Corpus) -> VerdictName:
    """An option that only one case offers is that case's own wording: no class, and not for a summary."""
    offered = Counter(option for case in corpus.outlines for option in case.options)

    def name(case: Case) -> str:
        return case.outcome.verdict if case.outcome and offered[case.outcome.verdict] > 1 else OWN_OPTION

    return name
