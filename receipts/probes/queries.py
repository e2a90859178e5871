"""The model and the cases under test, and the calls that probes make."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import field_validator

from receipts.audit.conditions import apply_condition
from receipts.corpus.answers import read_probability
from receipts.domain.answer import NOT_YET_KNOWABLE, one_of
from receipts.domain.base import Record, digest_of
from receipts.domain.call import Message
from receipts.domain.corpus import Case, CaseContext, Corpus, CorpusInfo, Outcome
from receipts.domain.dates import DateInterval
from receipts.domain.model import Model
from receipts.llm.structured_output import Form
from receipts.llm.transport import Request
from receipts.prompting.prompts import CaseView
from receipts.runner.questions import Questions

T = TypeVar("T")

ALONE, FULL = "question alone", "full case"
REPEATS = 3
"""How often the question is asked alone."""


class Cutoff(NamedTuple):
    """The date on which a model's training data is said to end, and how rough that date is taken to be."""

    date: DateInterval
    buffer_days: int

    def side_of(self, public: DateInterval | None) -> Literal["before", "buffer", "after"]:
        """Return the side on which an outcome became public. One that never did counts as after."""
        if public is None or (public.earliest - self.date.latest).days > self.buffer_days:
            return "after"
        return "before" if (self.date.earliest - public.latest).days >= self.buffer_days else "buffer"


def outcome_of(case: Case) -> Outcome:
    assert case.outcome, "probes take resolved cases only"
    return case.outcome


def is_unseen(case: Case, cutoff: Cutoff | None) -> bool:
    """Return whether the case's outcome cannot have been in the model's training data."""
    public = outcome_of(case).public_date
    return cutoff.side_of(public) == "after" if cutoff else public is None


class Guess(Record):
    verdict: str
    probability: float | None = None

    @field_validator("probability", mode="before")
    @classmethod
    def _as_share(cls, value: Any) -> float | None:
        """Read a share or a percentage. Anything else counts as not given, and the verdict still counts."""
        number = read_probability(value)
        return number if isinstance(number, float) and 0 <= number <= 1 else None


class Query(NamedTuple):
    kind: str
    about: str
    """The id of a case, or of whatever else is asked about."""
    repeat: int
    request: Request
    context: CaseContext | None = None
    form: Form[Any] | None = None
    """None where the reply is free text or log-probabilities."""
    scoring: bool = False
    """It asks how likely the model finds a text, and not for a reply."""

    @property
    def address(self) -> tuple[str, str, int]:
        """What identifies the query. It salts the call, so no scored call or other repeat shares a reply."""
        return self.kind, self.about, self.repeat


@dataclass(frozen=True)
class Subject:
    """The model under test, with the questions of its ordinary run."""

    model: Model
    questions: Questions
    generate: Callable[[int, int, int], Corpus]
    """Makes a corpus from a seed, a difficulty and a number of cases."""
    cutoff: Cutoff | None = None
    unseen: Corpus | None = None
    """A corpus of like form that the model cannot have seen."""

    @property
    def corpus(self) -> Corpus:
        return self.questions.corpus

    @cached_property
    def cases(self) -> list[Case]:
        """The chosen cases that have resolved, since no other can be remembered."""
        return [case for name in self.questions.contexts if (case := self.corpus.cases_by_id[name]).outcome]

    @cached_property
    def named(self) -> list[CaseContext]:
        """The cases with their names, but stripped, so that a leak in a prompt is not read as memory."""
        return [apply_condition(CaseContext.of(case, self.corpus), "stripped") for case in self.cases]

    def render(self, template: str, /, **values: object) -> str:
        return self.questions.templates.render(f"probes/{template}.j2", **values)

    def messages(self, context: CaseContext, task: str = "", info: CorpusInfo | None = None) -> list[Message]:
        """Return a probe's prompt, which invites the model to use what it remembers."""
        system = self.render("system", guidance=(info or self.corpus.info).prompt.guidance)
        user = self.render("user", case=CaseView.of(context), task=task)
        return [Message(role="system", content=system), Message(role="user", content=user)]

    def query(
        self,
        kind: str,
        context: CaseContext,
        repeat: int = 0,
        task: str = "",
        shape: type[Guess] = Guess,
        info: CorpusInfo | None = None,
    ) -> Query:
        """Return a query for a verdict. `info` is for a case of another corpus."""
        options, levers = context.case.options, list((info or self.corpus.info).levers)

        def spelled(guess: Guess) -> Guess:
            # The schema asks for a guess, but an abstention is a reply too, and needs no repair.
            verdict = one_of("verdict", guess.verdict, options, [NOT_YET_KNOWABLE])
            return guess.model_copy(update={"verdict": verdict})

        form = Form(shape, {"verdict": options, "lever": levers}, spelled)
        request = Request(self.messages(context, task, info), form.response_format)
        return Query(kind, context.case.id, repeat, request, context, form)

    def questions_alone(self) -> Iterator[Query]:
        for context in self.named:
            yield from (self.query(ALONE, without_evidence(context, n), n) for n in range(REPEATS))

    def full_cases(self) -> Iterator[Query]:
        return (self.query(FULL, context) for context in self.named)


def without_evidence(context: CaseContext, repeat: int = 0) -> CaseContext:
    return with_options_turned(CaseContext(context.case, ()), repeat)


def with_options_turned(context: CaseContext, repeat: int) -> CaseContext:
    """Put another option first on each repeat, so that a liking for one place never looks like knowledge."""
    options = shuffled(context.case.options, context.case.id)
    turn = repeat % len(options)
    return with_case(context, options=(*options[turn:], *options[:turn]))


def with_case(context: CaseContext, **changes: object) -> CaseContext:
    return replace(context, case=context.case.model_copy(update=changes))


def shuffled(items: Iterable[T], seed: object, name: Callable[[T], str] = str) -> tuple[T, ...]:
    """Return the items in an order that depends only on the seed and their names."""
    return tuple(sorted(items, key=lambda item: digest_of(name(item), seed)))
