"""Put questions to a judge, a reader or the like, whose failure must never become a finding."""

from itertools import count
from typing import TypeVar

from pydantic import BaseModel

from receipts.domain.base import digest_of
from receipts.domain.call import Message, now
from receipts.domain.corpus import CorpusInfo
from receipts.domain.errors import UnavailableError
from receipts.domain.model import Model
from receipts.llm.structured_output import Exchange, Form
from receipts.runner.session import Session

T = TypeVar("T", bound=BaseModel)


class ModelJudgeClient:
    """`role` also names the folder of `prompts/` that holds its templates."""

    def __init__(self, session: Session, model: Model, info: CorpusInfo, budget_id: str, role: str) -> None:
        self._session = session
        self._client = session.client(model, info, budget_id, role)
        self._role = role
        self._who = f"{model.shown_name} (as {role})"
        self._began = now()
        wording = session.templates.digest(role, "repair")
        self.version = f"{role}-{digest_of(self._client.identity, wording)[:12]}"

    async def consult(self, prompt: str, form: Form[T], /, **values: object) -> T:
        system, user = (
            self._session.templates.render(f"{self._role}/{prompt}_{part}.j2", **values)
            for part in ("system", "user")
        )
        messages = [Message(role="system", content=system), Message(role="user", content=user)]
        with self._session.until_stopped():
            for earlier_tries in count():
                exchange = await self._client.ask(messages, form, salt=earlier_tries)
                if exchange.value is not None:
                    return exchange.value
                if not self._is_stale(exchange):
                    detail = exchange.failure.detail if exchange.failure else "no reply"
                    raise UnavailableError(f"{self._who} gave nothing usable: {detail}")
        raise UnavailableError(f"{self._who} could not be asked, because work was stopped")

    def _is_stale(self, exchange: Exchange[T]) -> bool:
        """An unusable reply stays in the store. Each later command steps past it to try once more."""
        if exchange.failure and exchange.failure.is_error:
            return False
        return exchange.calls[-1].at < self._began
