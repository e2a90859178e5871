"""Import litellm late, and set so that it contacts no host of its own accord."""

import logging
import os
import warnings
from collections.abc import Callable
from datetime import datetime
from functools import cache
from importlib import import_module
from typing import Any
from uuid import uuid4

from receipts.domain.collector import collector_paused

_ENVIRONMENT = {
    # Otherwise the import fetches these lists from GitHub, and loads any .env file that it finds.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
    # litellm's own HTTP client for OpenAI-style servers takes much less CPU than the openai SDK.
    "EXPERIMENTAL_OPENAI_BASE_LLM_HTTP_HANDLER": "True",
}
_LOGGING_STEPS = (
    "pre_call",
    "post_call",
    "success_handler",
    "failure_handler",
    "handle_sync_success_callbacks_for_async_calls",
)
_ASYNC_LOGGING_STEPS = ("async_success_handler", "async_failure_handler")


@cache
def litellm() -> Any:
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    # pydantic remarks on litellm's types as they load, which is nothing that a user can act on.
    warnings.filterwarnings("ignore", r".*`ReadOnly` qualifier", UserWarning)
    with collector_paused():
        import litellm as module
    module.disable_hf_tokenizer_download = True
    module.suppress_debug_info = True
    module.telemetry = False
    if "LITELLM_LOG" not in os.environ:
        logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return module


def without_logging(model: str, messages: object, *, priced: bool) -> dict[str, Any]:
    """Arguments for one call that spare it litellm's logging, which is two fifths of its CPU.

    So callbacks that a program has set on litellm do not see these calls, or a confidential corpus, either.
    """
    quiet = _quiet_logging(priced)
    return {"litellm_logging_obj": quiet(model, messages)} if quiet else {}


@cache
def _quiet_logging(priced: bool) -> Callable[[str, object], object] | None:
    """None if this litellm's logging class is not as expected: calls then work as ever, only slower."""

    def skip(*_arguments: object, **_keywords: object) -> None:
        return None

    async def skip_async(*_arguments: object, **_keywords: object) -> None:
        return None

    skipped = [*_LOGGING_STEPS, *([] if priced else ["response_cost_calculator"])]
    methods = dict.fromkeys(skipped, skip) | dict.fromkeys(_ASYNC_LOGGING_STEPS, skip_async)
    try:
        base = import_module("litellm.litellm_core_utils.litellm_logging").Logging
        quiet = type("QuietLogging", (base,), methods)

        def make(model: str, messages: object) -> object:
            call = {"call_type": "acompletion", "litellm_call_id": str(uuid4()), "function_id": ""}
            return quiet(model=model, messages=messages, stream=False, start_time=datetime.now(), **call)

        make("", [])
    except (ImportError, AttributeError, TypeError):
        return None
    return make
