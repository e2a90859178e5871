"""A call's log for litellm that tells nobody. Its own logging is two fifths of a call's CPU."""

from collections.abc import Callable
from copy import copy
from datetime import datetime
from functools import cache
from importlib import import_module
from typing import Any
from uuid import uuid4

_STEPS = ("success_handler", "failure_handler", "handle_sync_success_callbacks_for_async_calls")
_ASYNC_STEPS = ("async_success_handler", "async_failure_handler")


def without_logging(model: str, messages: object, *, priced: bool) -> dict[str, Any]:
    """Arguments for one call.

    Callbacks that a program has set on litellm do not see the call, or a confidential corpus, either.
    """
    make = _log_maker(priced)
    return {"litellm_logging_obj": make(model, messages)} if make else {}


def copy_of(log: Any) -> Any:
    """One that another call can write to."""
    other = copy(log)
    other.model_call_details = dict(log.model_call_details)
    return other


class _Witness:
    """Keeps what litellm sent and got, in place of passing it on."""

    sent: dict[str, Any] | None = None
    before_reply: Any = None
    """The log as it stood when the request left."""
    received: object = None

    def pre_call(self, *_arguments: object, additional_args: Any = None, **_keywords: object) -> None:
        self.sent, self.before_reply = additional_args, copy_of(self)

    def post_call(self, *_arguments: object, original_response: object = None, **_keywords: object) -> None:
        self.received = original_response


@cache
def _log_maker(priced: bool) -> Callable[[str, object], object] | None:
    """None if this litellm's logging class is not as expected: calls then work as ever, only slower."""

    def skip(*_arguments: object, **_keywords: object) -> None:
        return None

    async def skip_async(*_arguments: object, **_keywords: object) -> None:
        return None

    skipped = [*_STEPS, *([] if priced else ["response_cost_calculator"])]
    methods = dict.fromkeys(skipped, skip) | dict.fromkeys(_ASYNC_STEPS, skip_async)
    try:
        base = import_module("litellm.litellm_core_utils.litellm_logging").Logging
        quiet = type("QuietLogging", (_Witness, base), methods)

        def make(model: str, messages: object) -> object:
            call = {"call_type": "acompletion", "litellm_call_id": str(uuid4()), "function_id": ""}
            return quiet(model=model, messages=messages, stream=False, start_time=datetime.now(), **call)

        make("", [])
    except (ImportError, AttributeError, TypeError):
        return None
    return make
