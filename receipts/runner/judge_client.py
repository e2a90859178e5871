"""Ask a model judge or a reader. Its failure is an UnavailableError, never a finding against the answer."""

from collections.abc import Callable
from itertools import count
from typing import Final, Literal, TypeVar

from pydantic import BaseModel

from receipts.domain.base import digest_of
from receipts.domain.call import Message, now
from receipts.domain.corpus import CorpusInfo
from receipts.domain.errors import UnavailableError
from receipts.domain.model import Model
from receipts.llm.structured_output import Form
from receipts.runner.session import Session

T = TypeVar("T", bound=BaseModel)

_ROLES: Final = ("system", "user")


class ModelJudgeClient:
    """Asks one model in one role. The role also names the folder of `prompts/` with its templates."""

    def __init__(self, session: Session, model: Model, info: CorpusInfo, budget_id: str, role: str) -> None:
        self._session = session
        self._client = session.client(model, info, budget_id, role)
        self._role = role
        self._who = f"{model.shown_name} (as {role})"
        self._began = now()
        wording = session.templates.digest(role, "repair")
        self.version = f"{role}-{digest_of(self._client.identity, wording)[:12]}"

    async def consult(
        self, prompt: str, form: Form[T], unusable: Callable[[T], bool] | None = None, /, **values: object
    ) -> T:
        """Ask with the pair of templates that `prompt` names. Raise UnavailableError if there is no reply.

        A reply that cannot be read or is `unusable` stays in the database. Each later command steps past
        it and asks once more, with the template variable `retry` set.
        """
        with self._session.until_stopped():
            for tries in count():
                messages = [self._message(prompt, role, retry=tries > 0, **values) for role in _ROLES]
                exchange = await self._client.ask(messages, form, salt=tries)
                value, failure = exchange.value, exchange.failure
                is_new = (failure and failure.is_error) or exchange.calls[-1].at >= self._began
                if value is not None and (is_new or not (unusable and unusable(value))):
                    return value
                if is_new:
                    detail = failure.detail if failure else "no reply"
                    raise UnavailableError(f"{self._who} gave nothing usable: {detail}")
        raise UnavailableError(f"{self._who} could not be asked, because work was stopped")

    def _message(self, prompt: str, role: Literal["system", "user"], /, **values: object) -> Message:
        content = self._session.templates.render(f"{self._role}/{prompt}_{role}.j2", **values)
        return Message(role=role, content=content)
