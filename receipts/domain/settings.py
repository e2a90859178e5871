"""Settings, grouped by what they decide: whom to ask, what to ask, and how to grade."""

import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, field_validator

from receipts.domain.base import Name, StrictRecord
from receipts.domain.case import Split
from receipts.domain.dates import DateInterval
from receipts.domain.model import Model

Evidence = Literal["pack", "search", "memory", "ungated"]
Condition = Literal["raw", "stripped", "anon"]

LOCAL = "local"
NO_JUDGE = "none"


class RunSettings(StrictRecord):
    """What a run asks. Any change makes it another run."""

    evidence: Evidence = "pack"
    condition: Condition = "raw"
    examples: int = Field(default=0, ge=0)
    """Worked examples, drawn from the `fit` split."""
    max_steps: int = Field(default=4, ge=1, le=50)
    """Searches allowed for a case in `search` mode."""
    online: bool = False
    """Whether scholarly services may be asked."""
    repeats: int = Field(default=1, ge=1, le=1000)
    limit: int | None = Field(default=None, ge=1)
    split: Split | None = None
    resolved_after: DateInterval | None = None
    cases: tuple[Name, ...] = ()
    """Only these cases."""
    min_claims: int = Field(default=2, ge=1)
    penalty: float = Field(default=1, ge=0)


class GradingSettings(StrictRecord):
    """How answers are graded. A change costs no new answer."""

    judge: Model = Model(name=LOCAL)
    """`local` for the entailment check, `none` for no support check, or a model."""
    reader: Model | None = None
    online: bool = False
    min_claims: int = Field(default=2, ge=1)
    penalty: float = Field(default=1, ge=0)

    def recorded(self) -> "GradingSettings":
        reader = self.reader.recorded() if self.reader else None
        return self.model_copy(update={"judge": self.judge.recorded(), "reader": reader})


DEFAULT_DB = "receipts.db"


class Shard(NamedTuple):
    """One of several equal parts of a run."""

    number: int
    parts: int

    def holds(self, position: int) -> bool:
        """Job arrays count from 0 or from 1, so part N is part 0."""
        return position % self.parts == self.number % self.parts


class Settings(RunSettings):
    corpus: Path | None = None
    models: tuple[Model, ...] = (Model(name=LOCAL),)
    judge: Model = Model(name=LOCAL)
    reader: Model | None = None
    db: Path = Path(DEFAULT_DB)
    prompts: Path | None = None
    """A folder of templates that replace those that ship."""
    max_cost: float | None = Field(default=None, ge=0)
    shard: Shard | None = None
    fail_on_contamination: bool = False
    quiet: bool = False

    @field_validator("shard", mode="before")
    @classmethod
    def _read_shard(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        found = re.fullmatch(r"(\d+)/([1-9]\d*)", value.strip())
        if not found or int(found[1]) > int(found[2]):
            raise ValueError("must be I/N, such as 2/8, with I no more than N")
        return Shard(int(found[1]), int(found[2]))

    @field_validator("models")
    @classmethod
    def _distinct_names(cls, models: tuple[Model, ...]) -> tuple[Model, ...]:
        names = [model.shown_name for model in models]
        if not names:
            raise ValueError("name at least one model")
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"{repeated} is named twice; to run two settings of it, give each a label")
        return models

    @property
    def asking(self) -> RunSettings:
        return RunSettings(**{name: getattr(self, name) for name in RunSettings.model_fields})

    @property
    def grading(self) -> GradingSettings:
        return GradingSettings(**{name: getattr(self, name) for name in GradingSettings.model_fields})
