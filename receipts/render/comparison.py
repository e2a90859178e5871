"""What `compare` gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from receipts.domain.base import Record
from receipts.domain.settings import Condition
from receipts.metrics.comparability import Mismatch
from receipts.render.console import as_text
from receipts.stats.estimates import Difference
from receipts.store.marks import Mark

FIGURES = ("score", "right", "proven", "gap", "coverage", "mechanism")


@dataclass(frozen=True)
class Paired(Difference):
    """a − b. Its `p` has Holm's correction for the number of pairs; its interval has none."""

    p_uncorrected: float
    a: float
    b: float
    """The two runs' own figures on these cases."""
    n: int
    detectable: float | None
    """The least true difference that these cases would show four times in five, if there is one."""


class Parting(Record):
    """A case on which runs did not fare alike."""

    case: str
    statuses: tuple[str, ...]
    """One for each run. Repeats are tallied."""


class Pair(Record):
    a: str
    b: str
    a_run: str
    b_run: str
    n: int
    """Cases in common: the same id, decision date, options and outcome, and scored in both runs."""
    only_a: int
    only_b: int
    differences: tuple[Mismatch, ...]
    """What differs besides the model."""
    score: Paired | None
    right: Paired | None
    proven: Paired | None
    gap: Paired | None
    coverage: Paired | None
    mechanism: Paired | None
    """The lever is among those accepted."""
    parted: int
    cases: tuple[Parting, ...]


class Conditions(Record):
    """One model's runs under raw, stripped and anon, as far as it has them."""

    model: str
    conditions: tuple[Condition, ...]
    runs: tuple[str, ...]
    n: int
    steps: tuple[Pair, ...]
    """Each later condition less each earlier one."""
    parted: int
    cases: tuple[Parting, ...]


class Compared(Record):
    id: str
    name: str
    model: str
    marks: tuple[Mark, ...]
    caveats: tuple[str, ...]


class Comparison(Record):
    runs: tuple[Compared, ...]
    comparable: bool
    """False if the runs differ in corpus, prompts, evidence mode, condition or grader."""
    differences: tuple[Mismatch, ...]
    pairs: tuple[Pair, ...]
    conditions: tuple[Conditions, ...]

    def summary_only(self) -> Self:
        """Without single cases."""

        def bare(pairs: Sequence[Pair]) -> tuple[Pair, ...]:
            return tuple(pair.model_copy(update={"cases": ()}) for pair in pairs)

        conditions = (c.model_copy(update={"cases": (), "steps": bare(c.steps)}) for c in self.conditions)
        return self.model_copy(update={"pairs": bare(self.pairs), "conditions": tuple(conditions)})

    def to_dict(self) -> dict[str, Any]:
        """As `--json` prints it."""
        return self.model_dump(mode="json")

    def __rich__(self) -> Any:
        from receipts.render.terminal import render_comparison

        return render_comparison(self)

    def __str__(self) -> str:
        return as_text(self)

    __repr__ = __str__
