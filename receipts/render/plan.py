"""What a dry run prints."""

from collections.abc import Iterator

from receipts.domain.notes import Section
from receipts.render.console import Presented
from receipts.render.wording import table
from receipts.runner.answering import Workload
from receipts.stats.significance import DISAGREEMENT, POWER


class Plan(Presented):
    """What a run or a regrade would send, to whom, and at what cost."""

    corpus: str
    cases: int
    repeats: int
    calls: int
    cost: float | None
    """US dollars, as an estimate without reasoning. None if any price is unknown."""
    cost_high: float | None = None
    """The same with as much reasoning as is assumed."""
    hosts: tuple[str, ...]
    """Who would receive the corpus's text, or ids and queries drawn from it."""
    detectable_difference: float | None = None
    """Between two models' rates. None if so few cases could show none."""
    difference: float | None = None
    cases_needed: int | None = None
    """To detect `difference`. None for a regrade."""
    models: tuple[Workload, ...]
    warnings: tuple[str, ...]

    @property
    def section(self) -> Section:
        columns = ("model", "role", "calls", "stored", "tokens in", "tokens out", "cost")
        return Section(
            title=f"Dry run of {self.corpus}. Cases: {self.cases:,}. Repeats: {self.repeats}.",
            lines=tuple(self._lines()),
            caveats=self.warnings,
            tables=(table(columns, map(_row, self.models)),) if self.models else (),
        )

    def _lines(self) -> Iterator[str]:
        yield f"Nothing was sent. Calls: {self.calls:,}. Cost: {_dollars(self.cost, self.cost_high)}."
        yield "Tokens are estimates, without repairs; --max-cost sets a firm limit."
        yield f"Hosts that would receive data: {', '.join(self.hosts) or 'none'}."
        if self.difference:
            found = self.detectable_difference
            smallest = f"{100 * found:.0f} points" if found else "none"
            yield (
                f"Smallest detectable difference in a rate: {smallest}. To detect {100 * self.difference:g} "
                f"points takes {self.cases_needed:,} cases ({POWER:.0%} power at p < 0.05, if two models' "
                f"results differ on {DISAGREEMENT:.0%} of cases)."
            )
        for each in self.models:
            if each.reasoning_tokens:
                yield (
                    f"The range for {each.model} runs from no reasoning to an assumed "
                    f"{each.reasoning_tokens // each.calls:,} tokens of it in each call."
                )
            if each.too_long:
                named = ", ".join(each.too_long[:10]) + ", …" * (len(each.too_long) > 10)
                yield f"Too long for {each.model} ({len(each.too_long)}): {named}. Try --evidence-tokens."
            elif each.role == "answer" and each.context_tokens is None and each.host != "this process":
                yield f"The context of {each.model} is unknown; --context-tokens checks that prompts fit."


def _row(load: Workload) -> tuple[str, ...]:
    most = f" to {load.output_tokens + load.reasoning_tokens:,}" if load.reasoning_tokens else ""
    tokens = (f"{load.input_tokens:,}", f"{load.output_tokens:,}{most}") if load.input_tokens else ("", "")
    counts = (f"{load.calls:,}", f"{load.stored:,}", *tokens)
    return (load.model, load.role, *counts, _dollars(load.cost, load.cost_high))


def _dollars(cost: float | None, high: float | None) -> str:
    if cost is None:
        return "unknown"
    if high and high - cost >= 0.01:
        return f"${cost:,.2f} to ${high:,.2f}"
    return "$0" if cost == 0 else f"about ${cost:,.2f}" if cost >= 0.01 else "under $0.01"
