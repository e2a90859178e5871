"""Ask a Python function as if it were a model. Its replies are stored and reused like any other."""

import asyncio
import inspect
import json
import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from copy import copy
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from receipts.corpus.answers import answer_in, passages_in
from receipts.domain.answer import Answer
from receipts.domain.base import Record
from receipts.domain.call import Message, Reply
from receipts.domain.corpus import Source
from receipts.domain.function import FunctionModel
from receipts.domain.run import Passage
from receipts.llm.errors import Cause, RequestError, redact
from receipts.llm.routes import Route
from receipts.llm.structured_output import Exchange, Form
from receipts.llm.transport import Request
from receipts.prompting.prompts import CaseView, SourceView
from receipts.runner.client import CachedClient
from receipts.runner.loop import on_callers_loop
from receipts.runner.questions import Questions
from receipts.runner.search import Trail

Search = Callable[[str], Sequence[SourceView]]


@dataclass(frozen=True)
class Prompt:
    """A case as a function is given it: all that a model would see, and nothing else."""

    messages: Sequence[Message]
    """The messages that a model would be sent, each with `role` and `content`."""
    question: str = ""
    options: tuple[str, ...] = ()
    """Empty, like the question and the sources, when a probe asks for free text."""
    decision_date: str = ""
    sources: tuple[SourceView, ...] = ()
    """Each has a `label` to cite, a `date`, a `title` and a `text`."""
    search: Search | None = field(default=None, repr=False)
    """In search mode: takes a query, and returns new sources from before the decision date."""


class _Trace(Record):
    """What a function saw besides its prompt. It is stored with the reply."""

    found: tuple[Source, ...] = ()
    passages: tuple[Passage, ...] = ()


class FunctionConnection:
    """The sender for a function. It limits how many calls run at once."""

    def __init__(self, model: FunctionModel) -> None:
        self._function = model.function
        self._timeout = model.timeout if "timeout" in model.model_fields_set else None
        self._slots = asyncio.Semaphore(model.concurrency)
        self.route = Route(model, "function", model.shown_name)
        self.prompt = Prompt(())
        self.trail: Trail | None = None

    async def send(self, request: Request, key: str) -> Reply:
        """Call the function. Whatever it raises becomes a RequestError, so the case is asked again later."""
        prompt = replace(self.prompt, messages=[Message(**message) for message in request.messages])
        async with self._slots:
            began = time.monotonic()
            try:
                result = await asyncio.wait_for(_call(self._function, prompt), self._timeout)
                result = dict(result) if isinstance(result, Mapping) else result
                result = to_jsonable_python(result, fallback=str)
            except Exception as error:
                raise RequestError(_described(error, prompt), Cause.TRANSIENT) from error
        row = result if isinstance(result, dict) else {"reply": result}
        found, searched = (self.trail.context.shown, self.trail.passages) if self.trail else ((), [])
        trace = _Trace(found=found, passages=(*searched, *passages_in(row)))
        answer = answer_in(row)
        return Reply(
            text=(answer or "") if isinstance(answer, str | None) else json.dumps(answer, ensure_ascii=False),
            mode="text",
            seconds=time.monotonic() - began,
            trace=trace.model_dump(mode="json", exclude_defaults=True),
        )


async def _call(function: Callable[[Prompt], Any], prompt: Prompt) -> Any:
    """Call a function in a thread of its own. If it hangs, that thread does not keep the program alive."""
    called: Future[Any] = Future()
    called.set_running_or_notify_cancel()

    def work() -> None:
        try:
            called.set_result(function(prompt))
        except BaseException as error:
            # An event loop cannot pass on StopIteration or SystemExit.
            passes = isinstance(error, Exception) and not isinstance(error, StopIteration)
            called.set_exception(error if passes else RuntimeError(repr(error)))

    threading.Thread(target=work, daemon=True).start()
    result = await asyncio.wrap_future(called)
    try:
        return await on_callers_loop(result) if inspect.isawaitable(result) else result
    except SystemExit as error:
        raise RuntimeError(repr(error)) from error


def is_function(client: CachedClient) -> bool:
    """Return whether a client asks a function."""
    return isinstance(client.sender, FunctionConnection)


def showing(
    client: CachedClient, view: CaseView | None, search: Search | None = None, trail: Trail | None = None
) -> CachedClient:
    """Return a client whose function is given this case and is asked for no repair. Others are unchanged."""
    if view is None or not isinstance(client.sender, FunctionConnection):
        return client
    connection = copy(client.sender)
    connection.prompt, connection.trail = Prompt((), **vars(view), search=search), trail
    return replace(client, sender=connection, repairs=False)


async def ask_function(
    client: CachedClient, questions: Questions, trail: Trail, form: Form[Answer], salt: object
) -> Exchange[Answer]:
    """Get a function's answer. What it searched for, found and handed back is added to `trail`."""
    context, searcher, asking = trail.context, questions.searcher, questions.asking
    own, view, one_at_a_time = Trail(context), CaseView.of(context), threading.Lock()

    def search(query: str) -> Sequence[SourceView]:
        assert searcher
        with one_at_a_time:
            return searcher.search(own, query)

    # One call covers the searches too, so its key must hold all that they depend on.
    salt = [salt, asdict(view), searcher and [questions.corpus.digest, asking.max_steps, asking.online]]
    client = showing(client, view, search, own) if searcher else showing(client, view)
    exchange = await client.ask(questions.messages(context), form, salt=salt)
    for call in exchange.calls:
        trace = _Trace.model_validate(call.reply.trace or {})
        trail.context = replace(context, shown=trace.found or context.shown)
        trail.passages += trace.passages
    return exchange


def _described(error: Exception, prompt: Prompt) -> str:
    """Return an exception as one line that says where it was raised."""
    if isinstance(error, TimeoutError) and not str(error):
        return "the function timed out"
    place = traceback.extract_tb(error.__traceback__)[-1]
    raised = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
    called_none = prompt.search is None and "'NoneType' object is not callable" in str(error)
    hint = " (prompt.search needs --evidence search, and is None without it)" * called_none
    return redact(f"the function raised {raised}: {error}{hint}")[:600]
