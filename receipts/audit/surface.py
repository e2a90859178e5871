"""Test whether the verdict can be told from the look of a prompt, without understanding it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

import numpy as np

from receipts.domain.base import Record, digest_of
from receipts.domain.case import group_of
from receipts.domain.context import CaseContext
from receipts.stats.estimates import ALPHA
from receipts.stats.permutation import Floats, predictability
from receipts.text.terms import terms

MOST_CASES = 1000
_FEWEST_OF_A_VERDICT = 5
_FEWEST_GROUPS = 10
_MOST_VERDICTS = 10
_MOST_WORDS = 2000


class Feature(Record):
    name: str
    accuracy: float
    """Balanced, and cross-validated by group."""
    p: float
    """By permutation, corrected for the number of features."""

    @property
    def predicts(self) -> bool:
        return self.p < ALPHA


class Surface(Record):
    n: int = 0
    chance: float | None = None
    features: tuple[Feature, ...] = ()
    """Those that vary between cases."""
    untested: str | None = None
    """Why there was no test."""


def _source_age(context: CaseContext) -> float:
    decided = context.case.decision_date.earliest
    ages = [(decided - source.published.latest).days for source in context.shown if source.published]
    return fmean(ages) if ages else 0


def _evidence(context: CaseContext) -> str:
    return " ".join(f"{source.title} {source.text}" for source in context.shown)


_MEASURES: dict[str, Callable[[CaseContext], float]] = {
    "length of the evidence": lambda context: len(_evidence(context)),
    "length of the question": lambda context: len(context.case.question),
    "number of sources": lambda context: sum(bool(source.title or source.text) for source in context.shown),
    "year of the decision": lambda context: context.case.decision_date.earliest.year,
    "age of the sources": _source_age,
}
_WORDINGS: dict[str, Callable[[CaseContext], Iterable[str]]] = {
    "wording of the question": lambda context: terms(context.case.question),
    "wording of the evidence": lambda context: terms(_evidence(context)),
    "order of the options": lambda context: [
        f"{place} {option}" for place, option in enumerate(context.case.options)
    ],
}


def surface_test(contexts: Iterable[CaseContext]) -> Surface:
    """Return how well each surface feature predicts the verdict, or why that could not be tested."""
    verdicts = _verdicts(contexts)
    common = [
        verdict
        for verdict, n in Counter(verdict for _, verdict in verdicts).most_common(_MOST_VERDICTS)
        if n >= _FEWEST_OF_A_VERDICT
    ]
    kept = [context for context, verdict in verdicts if verdict in common]
    groups = [group_of(context.case) for context in kept]
    if len(common) < 2 or len(set(groups)) < _FEWEST_GROUPS:
        return Surface(
            untested=f"it needs {_FEWEST_GROUPS} independent resolved cases, "
            f"and {_FEWEST_OF_A_VERDICT} of each of two verdicts"
        )
    tables = {name: _ranked([measure(context) for context in kept]) for name, measure in _MEASURES.items()}
    tables |= {name: _bags([set(words(context)) for context in kept]) for name, words in _WORDINGS.items()}
    varied = {name: table for name, table in tables.items() if table.size and np.ptp(table, axis=0).any()}
    if not varied:
        return Surface(untested="the prompts do not differ in any of the features")
    labels = [verdict for _, verdict in verdicts if verdict in common]
    results = predictability(list(varied.values()), labels, groups)
    features = (
        Feature(name=name, accuracy=each.accuracy, p=each.p)
        for name, each in zip(varied, results, strict=True)
    )
    return Surface(n=len(kept), chance=1 / len(common), features=tuple(features))


def _verdicts(contexts: Iterable[CaseContext]) -> list[tuple[CaseContext, str]]:
    """Return a fixed sample with its verdicts, or their places among the options if those differ."""
    resolved = [(each, each.case.outcome.verdict) for each in contexts if each.case.outcome]
    resolved = sorted(resolved, key=lambda pair: digest_of(pair[0].case.id))[:MOST_CASES]
    if len({frozenset(context.case.options) for context, _ in resolved}) == 1:
        return resolved
    return [(context, str(context.case.options.index(verdict))) for context, verdict in resolved]


def _ranked(values: Sequence[float]) -> Floats:
    """Return ranks, so that one huge source cannot decide the matter."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right"))[:, None] / 2.0


def _bags(bags: Sequence[set[str]]) -> Floats:
    """Return a column for each word that some cases have and others lack."""
    rows = defaultdict(list)
    for row, bag in enumerate(bags):
        for word in bag:
            rows[word].append(row)
    recurring = sorted(
        (word for word in rows if 1 < len(rows[word]) < len(bags)), key=lambda word: (-len(rows[word]), word)
    )
    table = np.zeros((len(bags), min(len(recurring), _MOST_WORDS)))
    for column, word in enumerate(recurring[:_MOST_WORDS]):
        table[rows[word], column] = 1
    return table
