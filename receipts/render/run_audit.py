"""A run's figures with and without the cases whose answer had reached the model."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Self

from receipts.audit.runs import LeakedCase, find_run_leaks
from receipts.domain.base import Record
from receipts.domain.notes import Section, Table
from receipts.domain.run import Result, RunRecord
from receipts.metrics.rows import answer_row, is_right
from receipts.metrics.sample import Sample
from receipts.render.console import render_section
from receipts.render.result import Presented
from receipts.render.wording import percent, scored
from receipts.stats.estimates import Estimate

_ROUTES = {
    "example": "worked examples",
    "tool": "tool results",
    "memory": "memory",
    "transcript": "transcripts",
}


class Rates(Record):
    n: int
    right: Estimate | None
    proven: Estimate | None
    gap: Estimate | None
    score: Estimate | None

    @classmethod
    def of(cls, results: Iterable[Result], penalty: float) -> Self:
        sample = Sample(map(answer_row, results))
        right, proven, gap = sample.rate(is_right), sample.proven(), sample.gap()
        return cls(n=len(sample.by_case), right=right, proven=proven, gap=gap, score=sample.score(penalty))


class RunAudit(Presented):
    run: str
    model: str
    searched: bool
    """False if no answer came with any context, so that there was nothing to look in."""
    leaked: tuple[LeakedCase, ...]
    reported: Rates
    clean: Rates | None
    """Without the leaked cases. None if nothing was searched, or if it is refused."""
    refusal: str | None

    @property
    def section(self) -> Section:
        return Section(
            title="Audit of the run",
            lines=(self._headline(),),
            tables=self._tables(),
            caveats=tuple(self._caveats()),
            alert=bool(self.leaked),
        )

    def _headline(self) -> str:
        if not self.searched:
            return "Nothing was searched: no answer came with examples, tools, memory or a transcript."
        if not self.leaked:
            return "No case's answer was found in the worked examples, tool results, memory or transcripts."
        routes = Counter(_ROUTES[each.route] for each in self.leaked)
        counts = ", ".join(f"{count} in {route}" for route, count in routes.items())
        return f"The answers to {len(self.leaked)} of {self.reported.n} cases reached the model: {counts}."

    def _tables(self) -> tuple[Table, ...]:
        if not self.leaked:
            return ()
        figures = {"as reported": self.reported, "without leaked cases": self.clean}
        scores = tuple(_row(name, each) for name, each in figures.items() if each)
        cases = tuple((each.case, each.route, each.seen_with, each.passage) for each in self.leaked)
        return (
            Table(columns=("", "n", "right", "proven", "gap", "score"), rows=scores),
            Table(columns=("leaked case", "route", "seen with", "passage"), rows=cases, confidential=True),
        )

    def _caveats(self) -> Iterable[str]:
        if self.refusal:
            yield f"No clean score can be given: {self.refusal}. Run again without the leak."
        if elsewhere := sum(each.seen_with != each.case for each in self.leaked):
            yield (
                f"{elsewhere} of these answers stood only in the context of another case. They helped "
                "only if the model or its agent kept something from one case to the next."
            )

    def __rich__(self) -> Any:
        title = f"Audit of {self.model} (run {self.run})"
        return render_section(self.section.model_copy(update={"title": title}))


def audit_record(record: RunRecord) -> RunAudit:
    run, leaks = record.run, find_run_leaks(record)
    penalty = run.grader.settings.penalty
    return RunAudit(
        run=run.id,
        model=run.model,
        searched=leaks is not None,
        leaked=leaks.leaked if leaks else (),
        reported=Rates.of(record.results, penalty),
        clean=Rates.of(leaks.rest, penalty) if leaks and not leaks.refusal else None,
        refusal=leaks.refusal if leaks else None,
    )


def _row(name: str, figures: Rates) -> tuple[str, ...]:
    rates = map(percent, (figures.right, figures.proven, figures.gap))
    return name, str(figures.n), *rates, scored(figures.score)
