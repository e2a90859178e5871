"""A model's answers to a corpus under one set of settings."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from receipts.domain.answer import Answer, Failure
from receipts.domain.base import Record
from receipts.domain.call import UNKNOWN_USAGE, Message, Usage
from receipts.domain.corpus import Case, Corpus
from receipts.domain.grade import Grade
from receipts.domain.model import Model
from receipts.domain.settings import GradingSettings, RunSettings

Slot = tuple[str, int]
"""A case's id and a repeat."""


class Passage(Record):
    """Text that reached the model by another route than its case."""

    route: Literal["example", "tool", "memory", "transcript"]
    text: str
    request: str | None = None
    """For a tool: what the model asked of it."""


class Attempt(Record):
    """One answer to one case, or the reason that there is none."""

    case: str
    repeat: int = 0
    answer: Answer | None = None
    failure: Failure | None = None
    calls: tuple[str, ...] = ()
    """The keys of the calls that made it, in order. Empty for an answer made elsewhere."""
    usage: Usage = UNKNOWN_USAGE
    context: tuple[Passage, ...] = ()
    unanswered: tuple[Message, ...] = ()
    """The messages of a request that got no reply, and so has no stored call."""
    at: str
    """When the reply arrived, or the answer was imported."""

    @property
    def slot(self) -> Slot:
        return self.case, self.repeat


class GraderInfo(Record):
    """The grader that made a run's grades. Grades are comparable when two of these are equal."""

    version: str
    """The versions of the rules, the judge and the reader."""
    settings: GradingSettings
    corpus_hash: str
    """The corpus that gave the outcomes. It is the run's own unless it was regraded against a later one."""
    imported: bool = False
    """The rulings were read from an export, and not made here. Only what code can check was checked again."""


class Run(Record):
    """A stored run: whom it asks, what it asks, and how it was graded."""

    id: str
    """A digest of the model, corpus, prompts and settings, so the same command resumes the same run."""
    model: str
    """Its name in reports."""
    model_settings: Model | None = None
    """None for answers made elsewhere."""
    model_identity: str | None = None
    """The weights, for the embedded model."""
    corpus: str
    corpus_hash: str
    corpus_folder: str | None = None
    """Where to look for the outcomes of cases that were asked before they resolved."""
    prompt_hash: str | None = None
    """A digest of the templates and the corpus's wording. None for answers made elsewhere."""
    prompt_overrides: dict[str, str] = Field(default_factory=dict)
    """The user's own templates, by name."""
    asking: RunSettings
    variant: str | None = None
    """For a probe's run: how it differs from a plain one."""
    grader: GraderInfo
    planned: int
    """The number of answers in the finished run."""
    created_at: str
    receipts_version: str


@dataclass(frozen=True, slots=True)
class Result:
    case: Case
    """As the corpus has it, names unmasked."""
    attempt: Attempt
    grade: Grade


@dataclass(frozen=True)
class RunRecord:
    """A stored run with its graded answers, in the corpus's order."""

    run: Run
    corpus: Corpus
    results: tuple[Result, ...]
