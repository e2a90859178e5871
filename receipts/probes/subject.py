"""The model under test, and the cases that it is tested on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from receipts.audit.conditions import apply_condition
from receipts.domain.case import Case, Outcome
from receipts.domain.corpus import Corpus
from receipts.domain.dates import DateInterval
from receipts.domain.dossier import Dossier
from receipts.domain.settings import Model
from receipts.llm.embedded import is_embedded
from receipts.runner.questions import Questions

Generator = Callable[[int, int, int], Corpus]
"""From a seed, a difficulty and a number of cases."""


@dataclass(frozen=True)
class Cutoff:
    """Where the model's training data is said to end."""

    date: DateInterval
    buffer_days: int


@dataclass(frozen=True)
class Subject:
    model: Model
    questions: Questions
    """Those of the ordinary run."""
    generate: Generator
    cutoff: Cutoff | None = None
    unseen: Corpus | None = None
    """A corpus of like form that the model cannot have seen."""

    @property
    def corpus(self) -> Corpus:
        return self.questions.corpus

    @property
    def is_embedded(self) -> bool:
        return is_embedded(self.model.name)

    @cached_property
    def cases(self) -> list[Case]:
        """Only a resolved case can be remembered."""
        return [case for name in self.questions.dossiers if (case := self.corpus.cases_by_id[name]).outcome]

    @cached_property
    def named(self) -> list[Dossier]:
        """Stripped, so that a leak in a prompt is not read as memory, and masking changes names alone."""
        return [apply_condition(Dossier.of(case, self.corpus), "stripped") for case in self.cases]

    @cached_property
    def masked(self) -> list[Dossier]:
        return [apply_condition(Dossier.of(case, self.corpus), "anon") for case in self.cases]

    def render(self, template: str, /, **values: object) -> str:
        return self.questions.templates.render(f"probes/{template}.j2", **values)


def outcome_of(case: Case) -> Outcome:
    assert case.outcome, "probes take resolved cases only"
    return case.outcome
