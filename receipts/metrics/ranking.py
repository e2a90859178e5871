"""Models are ranked by score, and only when their scores mean the same."""

from collections.abc import Mapping, Sequence
from itertools import combinations

from pydantic import Field

from receipts.domain.base import Record
from receipts.domain.grade import SCORED, CaseStatus
from receipts.metrics.comparability import in_words, mismatches
from receipts.metrics.summary import RunSummary

_DIGITS = 9


class Ranking(Record):
    ranks: dict[str, int] = Field(default_factory=dict)
    """By run id, best first. Equal scores share a rank. A marked run, or one with no score, has none."""
    withheld: str | None = None
    """Why several runs were not ranked."""


def rank(runs: Sequence[RunSummary]) -> Ranking:
    scores = {run.id: round(run.score.value, _DIGITS) for run in runs if run.score and not run.marks}
    if len(scores) < 2:
        return Ranking()
    if reason := _obstacle([run for run in runs if run.id in scores], scores):
        return Ranking(withheld=reason)
    best_first = sorted(scores, key=lambda key: -scores[key])
    return Ranking(
        ranks={key: 1 + sum(other > scores[key] for other in scores.values()) for key in best_first}
    )


def _obstacle(runs: Sequence[RunSummary], scores: Mapping[str, float]) -> str | None:
    if found := mismatches([run.setup for run in runs]):
        return f"they differ in {in_words(found)}"
    if any(run.missing for run in runs):
        return "a run is unfinished"
    counting = (*SCORED, CaseStatus.ERROR)
    if len({frozenset(case.case for case in run.cases if case.status in counting) for run in runs}) > 1:
        return "they did not answer the same cases"
    for lower, higher in combinations(sorted(runs, key=lambda run: scores[run.id]), 2):
        best = lower.bounds["score"].best if lower.bounds else scores[lower.id]
        worst = higher.bounds["score"].worst if higher.bounds else scores[higher.id]
        if round(best - worst, _DIGITS) > 0:
            return "errors leave their order open"
    return None
