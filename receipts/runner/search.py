"""`--evidence search`: the model searches a bounded number of times, then answers from what it found."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic

from pydantic import BaseModel

from receipts.audit.conditions import apply_condition
from receipts.domain.answer import Failure, FailureKind
from receipts.domain.base import digest_of
from receipts.domain.call import Call, Message
from receipts.domain.context import CaseContext
from receipts.domain.corpus import Corpus
from receipts.domain.errors import InputError, UnavailableError
from receipts.domain.run import Passage
from receipts.domain.settings import RunSettings
from receipts.llm.structured_output import Asker, Exchange, Form, T
from receipts.prompting.prompts import SearchPrompt, SearchView
from receipts.prompting.templates import Templates
from receipts.prompting.view import CaseView
from receipts.sources.gate import Gate
from receipts.sources.search_tool import RESULTS_PER_SEARCH, SearchTool

MAX_QUERY_CHARS = 300


class Step(BaseModel):
    query: str | None
    """Empty when the model is ready to answer."""


@dataclass(frozen=True)
class Searched(Generic[T]):
    exchange: Exchange[T]
    """The answer, with the calls of every step."""
    context: CaseContext
    """As the answer's prompt showed it."""
    passages: tuple[Passage, ...]


@dataclass
class _Trail:
    """One case's searches so far."""

    context: CaseContext
    searches: list[SearchView] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    def ending(self, exchange: Exchange[T]) -> Searched[T]:
        whole = replace(exchange, calls=(*self.calls, *exchange.calls))
        return Searched(whole, self.context, tuple(self.passages))


class Searcher:
    def __init__(self, corpus: Corpus, asking: RunSettings, templates: Templates) -> None:
        if asking.condition == "anon":
            raise InputError(
                "--evidence search cannot be used with --condition anon: a search for a name would unmask it"
            )
        self._asking = asking
        self._tool = SearchTool(corpus, online=asking.online)
        self._prompt = SearchPrompt(templates, corpus.info, asking, RESULTS_PER_SEARCH)
        self.digest = digest_of(templates.digest("search"), RESULTS_PER_SEARCH)

    def messages(self, context: CaseContext, searches: Sequence[SearchView] = ()) -> list[Message]:
        return self._prompt.messages(CaseView.of(context), searches)

    async def answer(
        self,
        asker: Asker,
        context: CaseContext,
        salt: object,
        ask: Callable[[CaseContext], Awaitable[Exchange[T]]],
    ) -> Searched[T]:
        """`ask` gets the answer once the searching is over."""
        trail = _Trail(context)
        if failure := await self._gather(asker, trail, salt):
            return trail.ending(Exchange(None, failure, ()))
        exchange = await ask(trail.context)
        # Finding more than fits must not turn a case into an error, which would leave it out of the rates.
        while _is_too_long(exchange.failure) and (shown := trail.context.shown):
            trail.calls += exchange.calls
            trail.context = replace(trail.context, shown=shown[:-1])
            exchange = await ask(trail.context)
        return trail.ending(exchange)

    async def _gather(self, asker: Asker, trail: _Trail, salt: object) -> Failure | None:
        """Only a failure that is not the model's own is given back. Any other just ends the searching."""
        gate = Gate.of(trail.context)
        for _ in range(self._asking.max_steps):
            step = await asker.ask(self.messages(trail.context, trail.searches), Form(Step), salt=salt)
            trail.calls += step.calls
            if step.failure and step.failure.kind is FailureKind.TRANSPORT:
                return step.failure
            query = " ".join((step.value.query or "").split())[:MAX_QUERY_CHARS] if step.value else ""
            if not query:
                break
            try:
                await self._search(query, gate, trail)
            except UnavailableError as error:
                return Failure(kind=FailureKind.TRANSPORT, detail=str(error))
        return None

    async def _search(self, query: str, gate: Gate, trail: _Trail) -> None:
        seen = trail.context.shown
        found = await asyncio.to_thread(self._tool.search, query, gate, seen)
        new = apply_condition(replace(trail.context, shown=tuple(found)), self._asking.condition).shown
        trail.context = replace(trail.context, shown=seen + new)
        views = CaseView.of(trail.context).sources[len(seen) :]
        trail.searches.append(SearchView(query, tuple(view.label for view in views)))
        trail.passages.append(Passage(route="tool", request=query, text=self._prompt.results(views)))


def _is_too_long(failure: Failure | None) -> bool:
    return failure is not None and failure.kind is FailureKind.TOO_LONG
