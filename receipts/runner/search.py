"""`--evidence search`: the model searches a bounded number of times, then answers from what it found."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from pydantic import BaseModel

from receipts.audit.conditions import apply_condition
from receipts.domain.answer import Failure, FailureKind
from receipts.domain.base import digest_of
from receipts.domain.call import Call, Message
from receipts.domain.corpus import CaseContext, Corpus
from receipts.domain.errors import InputError, UnavailableError
from receipts.domain.run import Passage
from receipts.domain.settings import RunSettings
from receipts.llm.structured_output import Exchange, Form, T
from receipts.prompting.prompts import CaseView, SearchPrompt, SearchView, SourceView, Templates
from receipts.runner.client import CachedClient
from receipts.sources.search import RESULTS_PER_SEARCH, Gate, SearchTool

MAX_QUERY_CHARS = 300
Ask = Callable[[CaseContext], Awaitable[Exchange[T]]]


class Step(BaseModel):
    query: str | None
    """Empty when the model is ready to answer."""


@dataclass
class Trail:
    """One case's searches so far."""

    context: CaseContext
    """The case, with the sources that were found."""
    searches: list[SearchView] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)


class Searcher:
    """The search tool of one run, with the prompt that offers it to a model."""

    def __init__(self, corpus: Corpus, asking: RunSettings, templates: Templates) -> None:
        if asking.condition == "anon":
            raise InputError(
                "--evidence search cannot be used with --condition anon: a search for a name would unmask it"
            )
        self._asking, self._tool = asking, SearchTool(corpus, online=asking.online)
        self._prompt = SearchPrompt(templates, corpus.info, asking, RESULTS_PER_SEARCH)
        self.digest = digest_of(templates.digest("search"), RESULTS_PER_SEARCH)

    def messages(self, context: CaseContext, searches: Sequence[SearchView] = ()) -> list[Message]:
        """Return the request for the next search."""
        return self._prompt.messages(CaseView.of(context), searches)

    async def answer(self, client: CachedClient, trail: Trail, salt: object, ask: Ask[T]) -> Exchange[T]:
        """Let the model search, adding to `trail`, and then get its answer with `ask`."""
        if failure := await self._gather(client, trail, salt):
            return Exchange(None, failure, tuple(trail.calls))
        exchange = await ask(trail.context)
        # Finding more than fits must not turn a case into an error, which would leave it out of the rates.
        while exchange.failure and exchange.failure.kind is FailureKind.TOO_LONG and trail.context.shown:
            trail.calls += exchange.calls
            trail.context = replace(trail.context, shown=trail.context.shown[:-1])
            exchange = await ask(trail.context)
        return replace(exchange, calls=(*trail.calls, *exchange.calls))

    async def _gather(self, client: CachedClient, trail: Trail, salt: object) -> Failure | None:
        """Run the searches. Return a failure that is not the model's own; any other only ends them."""
        for _ in range(self._asking.max_steps):
            step = await client.ask(self.messages(trail.context, trail.searches), Form(Step), salt=salt)
            trail.calls += step.calls
            if step.failure and step.failure.kind is FailureKind.TRANSPORT:
                return step.failure
            if not (query := ((step.value and step.value.query) or "").strip()):
                break
            try:
                await asyncio.to_thread(self.search, trail, query)
            except UnavailableError as error:
                return Failure(kind=FailureKind.TRANSPORT, detail=str(error))
        return None

    def search(self, trail: Trail, query: str) -> tuple[SourceView, ...]:
        """Return the new sources that a query finds, and add them to `trail`. None after `max_steps`."""
        query, seen = " ".join(query.split())[:MAX_QUERY_CHARS], trail.context.shown
        if len(trail.searches) >= self._asking.max_steps:
            return ()
        found = self._tool.search(query, Gate.of(trail.context), seen)
        new = apply_condition(replace(trail.context, shown=tuple(found)), self._asking.condition).shown
        trail.context = replace(trail.context, shown=seen + new)
        views = CaseView.of(trail.context).sources[len(seen) :]
        trail.searches.append(SearchView(query, tuple(view.label for view in views)))
        trail.passages.append(Passage(route="tool", request=query, text=self._prompt.results(views)))
        return views
