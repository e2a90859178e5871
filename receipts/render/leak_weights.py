"""What `weigh` gives back."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Self

from receipts.domain.notes import Section
from receipts.domain.run import RunRecord
from receipts.metrics.samples import Sample
from receipts.render.result import Presented
from receipts.render.wording import decimal, percent, share
from receipts.review.shapley import AnswerWeights
from receipts.stats.estimates import Estimate
from receipts.text.display import counted


class LeakWeights(Presented):
    """Means over cases. The two shares are over the same answers."""

    run: str
    model: str
    """The one that was asked."""
    judge: str
    """It decided which claims are leaked."""
    calls: int
    """At most, and not counting repairs. A reply that is stored is not paid for again."""
    leak_share: Estimate | None = None
    plain_share: float | None = None
    """Of the claims in an answer, each counted alike."""
    v_empty: float | None = None
    v_all: float | None = None
    answers: tuple[AnswerWeights, ...] = ()
    """Empty for a dry run."""

    def with_answers(self, record: RunRecord, answers: Sequence[AnswerWeights]) -> Self:
        def over(measure: Callable[[AnswerWeights], float | None]) -> tuple[Estimate | None, float | None]:
            values = {(a.case, a.repeat): value for a in answers if (value := measure(a)) is not None}
            sample = Sample(result for result in record.results if result.attempt.slot in values)
            rate = sample.rate(lambda result: values[result.attempt.slot])
            return rate, rate.value if rate else None

        figures = {
            "leak_share": over(lambda each: each.leak_share)[0],
            "plain_share": over(lambda each: None if each.leak_share is None else fmean(each.leaked))[1],
            "v_empty": over(lambda each: each.v_empty)[1],
            "v_all": over(lambda each: each.v_all)[1],
        }
        return self.model_copy(update=figures | {"answers": tuple(answers)})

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
        return f"Weighing run {self.run} takes up to {counted(self.calls, 'call')} to {self.model}."

    def _caveats(self) -> Iterator[str]:
        if failed := sum(each.error is not None for each in self.answers):
            yield (
                f"Left out because a call failed: {counted(failed, 'answer')}. Answers with leaks need more "
                "calls and fail more often, so the share may be too low. The same command tries again."
            )
        if unmoved := sum(each.leak_share is None and each.error is None for each in self.answers):
            yield f"Left out because no claim moved the model: {counted(unmoved, 'answer')} with leaks."
