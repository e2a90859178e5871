"""Everything that a command can be told, as one object. `receipts.toml` has the same keys."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field, field_validator

from receipts.domain.settings import LOCAL, Asking, Grading, Model

DEFAULT_DB = "receipts.db"


class Shard(NamedTuple):
    """One of several equal parts of a run."""

    number: int
    parts: int

    def holds(self, position: int) -> bool:
        """Job arrays count from 0 or from 1, so part N is part 0."""
        return position % self.parts == self.number % self.parts


class Study(Asking):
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
    def asking(self) -> Asking:
        return Asking(**{name: getattr(self, name) for name in Asking.model_fields})

    @property
    def grading(self) -> Grading:
        return Grading(**{name: getattr(self, name) for name in Grading.model_fields})
