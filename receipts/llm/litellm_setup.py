"""Import and call litellm so that it contacts no other host, retries nothing and logs nothing."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

CALL_SETTINGS = {
    "num_retries": 0,
    "max_retries": 0,
    # A program that uses Receipts may have given litellm success and failure callbacks, or a cache.
    "no-log": True,
    "cache": {"no-cache": True, "no-store": True},
}

# Without these the import fetches two lists from GitHub, and loads any .env file that it finds.
_ENVIRONMENT = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}


@cache
def litellm() -> Any:
    """Return the litellm module, which takes seconds to import and so is imported on first use."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    # pydantic remarks on litellm's types and on unusual replies, which is nothing that a user can act on.
    warnings.filterwarnings("ignore", r".*`ReadOnly` qualifier|Pydantic serializer warnings", UserWarning)
    import litellm as module

    module.disable_hf_tokenizer_download = True
    module.suppress_debug_info = True
    module.telemetry = False
    if "LITELLM_LOG" not in os.environ:
        logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return module


class _HostHooks:
    """The callbacks that litellm runs before a request, which `no-log` does not silence."""

    def __init__(self) -> None:
        self._calls = 0
        self._kept: dict[str, list[object]] = {"callbacks": [], "input_callback": []}

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """Take the callbacks out of litellm, and put them back when the last such block ends."""
        for name, kept in self._kept.items():
            kept += getattr(litellm(), name)
            setattr(litellm(), name, [])
        self._calls += 1
        try:
            yield
        finally:
            self._calls -= 1
            if not self._calls:
                for name, kept in self._kept.items():
                    setattr(litellm(), name, [*kept, *getattr(litellm(), name)])
                    kept.clear()


HOST_HOOKS = _HostHooks()
