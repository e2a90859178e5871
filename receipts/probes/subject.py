"""The model under test, and the cases that it is tested on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from receipts.audit.conditions import apply_condition
from receipts.domain.call import Message
from receipts.domain.case import Case, Entity, Outcome
from receipts.domain.context import CaseContext
from receipts.domain.corpus import Corpus
from receipts.domain.dates import DateInterval
from receipts.domain.model import Model
from receipts.llm.transport import Request
from receipts.local.chat import is_embedded
from receipts.runner.questions import Questions
from receipts.text.names import mentions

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
        return [case for name in self.questions.contexts if (case := self.corpus.cases_by_id[name]).outcome]

    @cached_property
    def named(self) -> list[CaseContext]:
        """Stripped, so that a leak in a prompt is not read as memory, and masking changes names alone."""
        return [apply_condition(CaseContext.of(case, self.corpus), "stripped") for case in self.cases]

    @cached_property
    def masked(self) -> list[CaseContext]:
        return [apply_condition(CaseContext.of(case, self.corpus), "anon") for case in self.cases]

    def render(self, template: str, /, **values: object) -> str:
        return self.questions.templates.render(f"probes/{template}.j2", **values)


def outcome_of(case: Case) -> Outcome:
    assert case.outcome, "probes take resolved cases only"
    return case.outcome


def leading_entities(named: CaseContext, masked: CaseContext) -> list[Entity]:
    """The first of each kind, of those that masking hides. It leaves alone one that is also an option."""
    first: dict[str, Entity] = {}
    for entity in named.case.entities:
        if entity.names and entity not in masked.case.entities:
            first.setdefault(entity.kind, entity)
    return list(first.values())


def telling_names(named: CaseContext, masked: CaseContext) -> list[str]:
    """Those of the case's subject, and those that only someone who knows the case could connect with it.

    Any other name in the question, such as a disease, can often be worked out from the words around it.
    """
    entities = leading_entities(named, masked)
    outside = [entity for entity in entities[1:] if not mentions(entity.names, named.case.question)]
    return [name for entity in (*entities[:1], *outside) for name in entity.names]


def continuation(subject: Subject, start: str, words: int, tokens: int) -> Request:
    """The embedded model is too small to follow the instruction, so the start is put in its mouth."""
    asked = Message(
        role="user", content=subject.render("continue", start=start, words=words, begun=subject.is_embedded)
    )
    if subject.is_embedded:
        return Request([asked, Message(role="assistant", content=start)], options={"max_tokens": tokens})
    return Request([asked])


def without_start(reply: str, start: str) -> str:
    """Models, and llama.cpp, often say the start again."""
    return reply.strip().lstrip('"“').removeprefix(start.strip()).strip()
