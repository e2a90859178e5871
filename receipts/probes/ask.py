"""Put probes' queries to one model, through the runner."""

import asyncio
from collections.abc import Iterator, Sequence
from functools import cached_property

from receipts.domain.base import digest_of
from receipts.domain.errors import InputError, UnavailableError
from receipts.llm.errors import RequestError
from receipts.llm.logprobs import ScoringLine
from receipts.llm.transport import ModelStoppedError
from receipts.probes.queries import Address, Heard, Query, Replies
from receipts.probes.subject import Subject
from receipts.runner.client import CachedClient, Sender, identity_of
from receipts.runner.functions import showing
from receipts.runner.loop import together
from receipts.runner.session import Session

STOPPED = "the work was stopped first"

_ROLE = "probe"
_NO_LOGPROBS = "the server gave no log-probabilities for the prompt"


class Interview:
    def __init__(self, session: Session, subject: Subject, line: Sender | None = None) -> None:
        self._session = session
        self._subject = subject
        self._budget_id = "p" + digest_of(identity_of(subject.model), subject.corpus.digest)[:11]
        self._client = session.client(subject.model, subject.corpus.info, self._budget_id, _ROLE, line)
        self._heard: dict[Address, Heard] = {}
        self.failures: dict[Address, str] = {}

    @cached_property
    def _scorer(self) -> CachedClient:
        """On a line of its own, so that a server which cannot score is still asked everything else."""
        session, model, info = self._session, self._subject.model, self._subject.corpus.info
        line = ScoringLine(session.check(model, info, needs_key=False), session.budget)
        return session.client(model, info, self._budget_id, _ROLE, line)

    def is_stored(self, query: Query) -> bool:
        return self._session.store.calls.has(self._client.key(query.request, query.address))

    async def ask(self, task: str, queries: Sequence[Query]) -> Replies:
        new = [
            query for query in queries if not (query.address in self._heard or query.address in self.failures)
        ]
        self._session.progress.start(task, len(queries), len(queries) - len(new))
        scoring = [query for query in new if query.scoring]
        await self._ask_all(task, [query for query in new if not query.scoring] + scoring[:1])
        # Most servers cannot score a text, and one try shows it.
        if scoring and (failure := self.failures.get(scoring[0].address)):
            self.failures |= {query.address: failure for query in scoring}
        else:
            await self._ask_all(task, scoring[1:])
        addresses = [query.address for query in queries]
        heard = (self._heard[address] for address in addresses if address in self._heard)
        return Replies(heard, (address for address in addresses if address in self.failures))

    async def _ask_all(self, task: str, queries: Sequence[Query]) -> None:
        async def work(waiting: Iterator[Query]) -> None:
            for query in waiting:
                found: Heard | str = STOPPED
                with self._session.until_stopped():
                    found = await (self._score(query) if query.scoring else self._hear(query))
                if isinstance(found, Heard):
                    self._heard[query.address] = found
                else:
                    self.failures[query.address] = found
                self._session.progress.advance(task)
                # A stored reply never waits, and Ctrl-C must still get its turn.
                await asyncio.sleep(0)

        shared = iter(queries)
        await together(work(shared) for _ in range(min(len(queries), 2 * self._subject.model.concurrency)))

    async def _hear(self, query: Query) -> Heard | str:
        """The reply, or why there is none."""
        client = showing(self._client, query.view)
        if query.form:
            exchange = await client.ask(query.request.messages, query.form, salt=query.address)
            if exchange.failure:
                return exchange.failure.detail
            return Heard(query, exchange.calls[-1].reply, exchange.value)
        try:
            reply = (await client.call(query.request, salt=query.address)).reply
        except RequestError as error:
            return str(error)
        return (
            Heard(query, reply)
            if reply.text.strip() and not reply.refusal
            else "the reply was empty or a refusal"
        )

    async def _score(self, query: Query) -> Heard | str:
        try:
            reply = (await self._scorer.call(query.request, salt=query.address)).reply
        except ModelStoppedError as error:
            return f"{_NO_LOGPROBS}, as most do not. {error}"
        except (RequestError, InputError, UnavailableError) as error:
            return str(error)
        return Heard(query, reply) if reply.logprobs else _NO_LOGPROBS
