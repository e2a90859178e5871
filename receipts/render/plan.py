"""What `run --dry-run` prints."""

from collections.abc import Iterator
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table

from receipts.domain.base import Record
from receipts.render.console import as_text, plain
from receipts.runner.estimate import Workload
from receipts.stats.power import DISAGREEMENT, POWER

_CASES_NAMED = 10


class Plan(Record):
    corpus: str
    cases: int
    repeats: int
    calls: int
    cost: float | None
    """US dollars, as an estimate. None if any price is unknown."""
    hosts: tuple[str, ...]
    """Who would receive the corpus's text, or ids and queries drawn from it."""
    detectable_difference: float | None
    """Between two models' rates. None if so few cases could show none."""
    models: tuple[Workload, ...]
    warnings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    def __rich__(self) -> RenderableType:
        table = Table(
            "model", "role", "calls", "stored", "tokens in", "tokens out", "cost", box=box.SIMPLE_HEAD
        )
        for each in self.models:
            counts = (
                f"{count:,}" for count in (each.calls, each.stored, each.input_tokens, each.output_tokens)
            )
            table.add_row(plain(each.model), each.role, *counts, _dollars(each.cost))
        heading = (
            f"Dry run of {self.corpus}. Cases: {self.cases:,}. Repeats: {self.repeats}. Nothing was sent."
        )
        return Group(plain(heading, "bold"), table, *map(plain, self._lines()))

    def __str__(self) -> str:
        return as_text(self)

    __repr__ = __str__

    def _lines(self) -> Iterator[str]:
        yield f"Calls: {self.calls:,}. Cost: {_dollars(self.cost)}."
        yield "Tokens are estimates, without repairs or hidden reasoning; --max-cost sets a firm limit."
        yield f"Hosts that would receive data: {', '.join(self.hosts) or 'none'}."
        if self.detectable_difference is None:
            yield "These cases are too few to detect any difference between two models."
        else:
            yield (
                f"Smallest detectable difference in a rate: {100 * self.detectable_difference:.0f} points "
                f"({POWER:.0%} power at p < 0.05, if two models part on {DISAGREEMENT:.0%} of cases)."
            )
        for each in self.models:
            if each.too_long:
                named = ", ".join(each.too_long[:_CASES_NAMED]) + ", …" * (len(each.too_long) > _CASES_NAMED)
                yield f"Too long for {each.model} ({len(each.too_long)}): {named}"
            elif each.role == "answer" and each.context_tokens is None:
                yield f"The context of {each.model} is unknown; --context-tokens checks that prompts fit."
        yield from (f"Warning: {warning}" for warning in self.warnings)


def _dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return "$0" if cost == 0 else f"about ${cost:,.2f}" if cost >= 0.01 else "under $0.01"
