"""Settings, grouped by what they decide: whom to ask, what to ask, and how to grade.

A field here or in `Model` is the one declaration of a setting. Its flag takes the field's name, type, default
and docstring, and `receipts.toml` takes its name as a key.
"""

import re
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, InstanceOf, field_validator

from receipts.domain.base import Name, StrictRecord
from receipts.domain.corpus import Corpus, Split
from receipts.domain.dates import DateInterval
from receipts.domain.model import Model

Evidence = Literal["pack", "search", "memory", "ungated"]
Condition = Literal["raw", "stripped", "anon"]

LOCAL = "local"
NO_JUDGE = "none"


class _Rules(StrictRecord):
    """The settings that both the prompt and the grader follow."""

    online: bool = False
    """Allow requests to PubMed, Crossref, ClinicalTrials.gov and arXiv."""
    min_claims: int = Field(default=2, ge=1)
    """Sound claims that a defended answer needs."""
    penalty: float = Field(default=1, ge=0)
    """Points that a wrong or undefended verdict loses."""


class RunSettings(_Rules):
    """The settings that decide what a run asks. Any change makes it another run."""

    evidence: Evidence = "pack"
    """Give the case's evidence, a search tool, nothing, or (as a control) late sources too."""
    condition: Condition = "raw"
    """Show the text as it is, with leaks removed, or with names masked too."""
    evidence_tokens: int | None = Field(default=None, ge=100)
    """The most tokens of a case's sources to show; the question chooses the passages."""
    examples: int = Field(default=0, ge=0)
    """Worked examples in each prompt, from the fit split."""
    max_steps: int = Field(default=4, ge=1, le=50)
    """Searches allowed for a case in search mode."""
    repeats: int = Field(default=1, ge=1, le=1000)
    """Answers for each case."""
    limit: int | None = Field(default=None, ge=1)
    """Only the first N cases."""
    split: Split | None = None
    """Only the cases of this split."""
    resolved_after: DateInterval | None = None
    """Only cases with outcomes made public after this date."""
    cases: tuple[Name, ...] = ()
    """Only this case. Repeatable."""

    @property
    def selects_cases(self) -> bool:
        """Whether only some of the corpus's cases were chosen."""
        return any((self.limit, self.split, self.resolved_after, self.cases))


class GradingSettings(_Rules):
    """The settings that decide how answers are graded. A change costs no new answer."""

    judge: Model = Model(name=LOCAL)
    """A model, local or none. Without a model, results are provisional."""
    reader: Model | None = None
    """A second model, to reach a verdict from the quotes."""
    own_judge: Any = Field(default=None, exclude=True)
    """The object that was given as `judge=`, if it was not a model."""
    checks: tuple[Any, ...] = Field(default=(), exclude=True)
    """Further rules of the user's own that a defended answer must meet."""

    def recorded(self) -> "GradingSettings":
        """Return these settings in the form that is stored, without secrets."""
        reader = self.reader.recorded() if self.reader else None
        stored = {"judge": self.judge.recorded(), "reader": reader, "own_judge": None, "checks": ()}
        return self.model_copy(update=stored)


class Shard(NamedTuple):
    """One of several equal parts of a run."""

    number: int
    parts: int

    def holds(self, position: int) -> bool:
        """Return whether this part has the answer at a position. Part N is part 0, to suit job arrays."""
        return position % self.parts == self.number % self.parts


class Shorthands(StrictRecord):
    """Options that `load_settings` turns into other settings."""

    config: Path | None = None
    """A file of settings. [default: receipts.toml]"""
    judge_api_base: str | None = None
    """The address of the judge's server."""
    reader_api_base: str | None = None
    """The address of the reader's server."""
    param: tuple[str, ...] = ()
    """Another litellm parameter, as text or JSON: top_p=0.9. Repeatable."""


class Settings(RunSettings, GradingSettings):
    """All the settings of one command, from its arguments and from `receipts.toml`."""

    corpus: InstanceOf[Corpus] | Path | None = None
    models: tuple[Model, ...] = (Model(name=LOCAL),)
    db: Path = Path("receipts.db")
    """The database."""
    prompts: Path | None = None
    """Templates that replace those that ship."""
    max_cost: float | None = Field(default=None, ge=0)
    """The most US dollars to spend, counting these runs' earlier cost."""
    shard: Shard | None = None
    """Ask only part I of N; `receipts merge` joins the parts."""
    fail_on_contamination: bool = False
    """Call no model if a case's text leaks."""
    encoding: str | None = None
    """The input files' encoding, such as cp1252. [default: detected]"""
    quiet: bool = False
    """Show no progress or warnings."""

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
            raise ValueError(f"{repeated} is named twice; give each a label, or a function a `name`")
        return models

    @property
    def asking(self) -> RunSettings:
        return RunSettings(**{name: getattr(self, name) for name in RunSettings.model_fields})

    @property
    def grading(self) -> GradingSettings:
        return GradingSettings(**{name: getattr(self, name) for name in GradingSettings.model_fields})
