"""Ask a model, paying for each reply once and storing it before anything reads it."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from receipts.domain.answer import Failure, FailureKind
from receipts.domain.base import digest_of
from receipts.domain.call import Call, Message, Reply, now
from receipts.domain.model import Model
from receipts.llm.errors import Cause, RequestError
from receipts.llm.structured_output import Exchange, Form, T
from receipts.llm.transport import Request
from receipts.local import chat
from receipts.prompting.prompts import Templates
from receipts.store import Store


class Sender(Protocol):
    """The way to a model: a live connection, or a batch file."""

    async def send(self, request: Request, key: str) -> Reply: ...


def weights_of(model: Model) -> str | None:
    """Return the identity of an embedded model's files, which can change under one name."""
    return chat.identity(model.name) if chat.is_embedded(model.name) else None


def identity_of(model: Model) -> str:
    """Return a digest of all that shapes a model's replies."""
    return digest_of(model.recorded().digest(), weights_of(model))


@dataclass(frozen=True)
class CachedClient:
    """Asks one model, reusing stored replies. ModelStoppedError and BudgetSpentError pass through."""

    store: Store
    templates: Templates
    sender: Sender
    identity: str
    budget_id: str
    """The run or probe whose budget the calls count against."""
    role: str
    repairs: bool = True
    """Whether an invalid reply gets one request to repair it, which mentions only its form."""

    async def ask(self, messages: Sequence[Message], form: Form[T], *, salt: object = None) -> Exchange[T]:
        """Ask for a reply in a form. Each is paid for once; another `salt` (JSON) buys another sample."""
        calls: list[Call] = []
        try:
            while True:
                calls.append(await self.call(Request(messages, form.response_format), salt=salt))
                # Replies that came together are all stored before any is read.
                await asyncio.sleep(0)
                found = form.read(calls[-1].reply)
                if not isinstance(found, Failure):
                    return Exchange(found, None, tuple(calls))
                if found.kind is not FailureKind.INVALID or len(calls) > 1 or not self.repairs:
                    return Exchange(None, found, tuple(calls))
                said = Message(role="assistant", content=calls[-1].reply.text)
                repair = self.templates.render("repair/form.j2", problem=found.detail)
                messages = [*messages, said, Message(role="user", content=repair)]
        except RequestError as error:
            kind = FailureKind.TOO_LONG if error.cause is Cause.TOO_LONG else FailureKind.TRANSPORT
            return Exchange(None, Failure(kind=kind, detail=str(error)), tuple(calls))

    def key(self, request: Request, salt: object = None) -> str:
        """Return the key under which the reply to a request is stored."""
        return digest_of(self.identity, request.messages, request.response_format, request.options, salt)

    async def call(self, request: Request, *, salt: object = None) -> Call:
        """Return the raw reply, stored or new. Raises RequestError if the request failed for good."""
        key, calls = self.key(request, salt), self.store.calls
        while (stored := calls.get(key)) is None and not calls.lease(key, self.budget_id):
            await asyncio.sleep(0.1)
        if stored:
            return stored
        try:
            reply = await self.sender.send(request, key)
        except BaseException:
            calls.release(key)
            raise
        call = Call(key=key, messages=tuple(request.messages), reply=reply, at=now())
        calls.put(call, self.budget_id, self.role)
        return call
