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
_HOST_HOOKS: dict[str, list[object]] = {"callbacks": [], "input_callback": []}
_open_blocks = 0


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


@contextmanager
def without_host_hooks() -> Iterator[None]:
    """Take out the callbacks that litellm runs before a request, which `no-log` does not silence.

    They are put back when the last of any overlapping blocks ends.
    """
    global _open_blocks
    for name, kept in _HOST_HOOKS.items():
        kept += getattr(litellm(), name)
        setattr(litellm(), name, [])
    _open_blocks += 1
    try:
        yield
    finally:
        _open_blocks -= 1
        for name, kept in _HOST_HOOKS.items() if not _open_blocks else ():
            getattr(litellm(), name).extend(kept)
            kept.clear()
