"""Test whether the verdict can be told from the look of a prompt, without understanding it."""

from collections import Counter
from collections.abc import Iterable, Sequence, Set
from statistics import fmean
from typing import Any

import numpy as np

from receipts.domain.base import Record, digest_of
from receipts.domain.corpus import CaseContext, group_of
from receipts.stats.estimates import ALPHA
from receipts.stats.permutation import Floats, predictability
from receipts.text.words import terms

_FEWEST_OF_A_VERDICT, _FEWEST_GROUPS = 5, 10
_MOST_CASES, _MOST_VERDICTS, _MOST_WORDS = 1000, 10, 2000


class Feature(Record):
    """How well one surface feature predicts the verdict."""

    name: str
    accuracy: float
    """Balanced, and cross-validated by group."""
    p: float
    """By permutation, corrected for the number of features."""

    @property
    def predicts(self) -> bool:
        return self.p < ALPHA


class Surface(Record):
    """The test of the surface features that vary between cases."""

    n: int = 0
    chance: float | None = None
    features: tuple[Feature, ...] = ()
    untested: str | None = None
    """Why there was no test."""


def _features(context: CaseContext) -> dict[str, Any]:
    """Return each feature of a case's prompt, as a number or as a set of words."""
    case, decided = context.case, context.case.decision_date.earliest
    ages = [(decided - source.published.latest).days for source in context.shown if source.published]
    evidence = " ".join(f"{source.title} {source.text}" for source in context.shown)
    return {
        "length of the evidence": len(evidence),
        "length of the question": len(case.question),
        "number of sources": sum(bool(source.title or source.text) for source in context.shown),
        "year of the decision": decided.year,
        "age of the sources": fmean(ages or [0]),
        "wording of the question": terms(case.question),
        "wording of the evidence": terms(evidence),
        "order of the options": {f"{place} {option}" for place, option in enumerate(case.options)},
    }


def surface_test(contexts: Iterable[CaseContext]) -> Surface:
    """Return how well each surface feature predicts the verdict, or why that could not be tested."""
    resolved = [(each, each.case.outcome.verdict) for each in contexts if each.case.outcome]
    sample = sorted(resolved, key=lambda pair: digest_of(pair[0].case.id))[:_MOST_CASES]
    if len({frozenset(context.case.options) for context, _ in sample}) > 1:
        # Where cases have options of their own, the verdict's place among them is predicted.
        sample = [(context, str(context.case.options.index(verdict))) for context, verdict in sample]
    counts = Counter(verdict for _, verdict in sample).most_common(_MOST_VERDICTS)
    common = {verdict for verdict, n in counts if n >= _FEWEST_OF_A_VERDICT}
    sample = [(context, verdict) for context, verdict in sample if verdict in common]
    groups = [group_of(context.case) for context, _ in sample]
    if len(common) < 2 or len(set(groups)) < _FEWEST_GROUPS:
        needs = f"it needs {_FEWEST_GROUPS} independent resolved cases"
        return Surface(untested=f"{needs}, and {_FEWEST_OF_A_VERDICT} of each of two verdicts")
    rows = [_features(context) for context, _ in sample]
    tables = {name: _table([row[name] for row in rows]) for name in rows[0]}
    varied = {name: table for name, table in tables.items() if table.size and np.ptp(table, axis=0).any()}
    if not varied:
        return Surface(untested="the prompts do not differ in any of the features")
    results = predictability(list(varied.values()), [verdict for _, verdict in sample], groups)
    features = (Feature(name=name, **each._asdict()) for name, each in zip(varied, results, strict=True))
    return Surface(n=len(sample), chance=1 / len(common), features=tuple(features))


def _table(values: Sequence[Any]) -> Floats:
    """Return a column for each word that some cases have and others lack, or else the numbers' ranks."""
    if not isinstance(values[0], Set):
        # Ranks keep one huge source from deciding the matter.
        ordered = np.sort(values)
        return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right"))[:, None] / 2.0
    counts = Counter(word for words in values for word in words)
    recurring = sorted((-n, word) for word, n in counts.items() if 1 < n < len(values))[:_MOST_WORDS]
    return np.array([[word in words for _, word in recurring] for words in values], dtype=float)
