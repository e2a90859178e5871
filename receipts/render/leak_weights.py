"""The result of `weigh`."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Self

from receipts.domain.base import Record
from receipts.domain.notes import Section
from receipts.domain.run import RunRecord
from receipts.metrics.sample import Sample, answer_row
from receipts.render.console import Presented
from receipts.render.wording import decimal, percent, share
from receipts.stats.estimates import Estimate
from receipts.text.display import counted


class AnswerWeights(Record):
    """The weights of one answer's claims."""

    case: str
    repeat: int
    leaked: tuple[bool, ...]
    values: tuple[float, ...] | None = None
    """Each claim's Shapley value. None if no claim is leaked."""
    leak_share: float | None = None
    v_empty: float | None = None
    """1 less the distance between the answer's probability and the one given with no claims."""
    v_all: float | None = None
    """The same with all the claims. None if the answer gave no probability to compare with."""
    error: str | None = None


class LeakWeights(Presented):
    """The weight of leaked claims in a run, as means over cases. The two shares are over the same answers."""

    run: str
    model: str
    judge: str
    """The judge that decided which claims are leaked."""
    calls: int
    """The most calls that weighing takes, apart from repairs. A stored reply is not paid for again."""
    unchecked: int = 0
    """Answers that are left out because a claim was not checked."""
    leak_share: Estimate | None = None
    plain_share: float | None = None
    """The share of an answer's claims that are leaked, with no weights."""
    v_empty: float | None = None
    v_all: float | None = None
    answers: tuple[AnswerWeights, ...] = ()
    """Empty for a dry run."""

    def with_answers(self, record: RunRecord, answers: Sequence[AnswerWeights]) -> Self:
        """Return this plan with the weights of a run's answers, and their means."""
        rows, found = list(map(answer_row, record.results)), {"answers": tuple(answers)}

        def mean(measure: Callable[[AnswerWeights], float | None]) -> Estimate | None:
            values = {(each.case, each.repeat): x for each in answers if (x := measure(each)) is not None}
            return Sample(row for row in rows if row.slot in values).rate(lambda row: values[row.slot])

        means = {
            "plain_share": mean(lambda each: None if each.leak_share is None else fmean(each.leaked)),
            "v_empty": mean(lambda each: each.v_empty),
            "v_all": mean(lambda each: each.v_all),
        }
        values = {name: estimate and estimate.value for name, estimate in means.items()}
        return self.model_copy(update={**found, **values, "leak_share": mean(lambda each: each.leak_share)})

    @property
    def section(self) -> Section:
        title = "Weight of leaked claims"
        if not self.answers:
            return Section(title=title, lines=(self.calls_line, "Nothing was sent."))
        weighed = sum(each.leak_share is not None for each in self.answers)
        lines = (
            f"Leaked claims carry {percent(self.leak_share)} of the Shapley weight in "
            f"{counted(weighed, 'answer')}, and are {share(self.plain_share)} of their claims. "
            f"Asked: {self.model}. Leaks as graded with --judge {self.judge}.",
            f"With no claims, v(∅) = {decimal(self.v_empty, 2)}; with all, v = {decimal(self.v_all, 2)}. "
            "1 is the answer's own probability, so a v(∅) near 1 means that the claims added little.",
        )
        return Section(title=title, lines=lines, caveats=tuple(self._caveats()))

    @property
    def calls_line(self) -> str:
        """The sentence that states the number of calls."""
        return f"Weighing run {self.run} takes up to {counted(self.calls, 'call')} to {self.model}."

    def _caveats(self) -> Iterator[str]:
        if failed := sum(each.error is not None for each in self.answers):
            yield (
                f"Left out because a call failed: {counted(failed, 'answer')}. Answers with leaks need more "
                "calls and fail more often, so the share may be too low. The same command tries again."
            )
        if self.unchecked:
            yield f"Left out because a claim was not checked: {counted(self.unchecked, 'answer')}."
        if unmoved := sum(each.leak_share is None and each.error is None for each in self.answers):
            yield f"Left out because no claim moved the model: {counted(unmoved, 'answer')} with leaks."
