"""Import litellm late, and set so that it contacts no host of its own accord."""

import logging
import os
import warnings
from functools import cache
from typing import Any

_ENVIRONMENT = {
    # Otherwise the import fetches these lists from GitHub, and loads any .env file that it finds.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
    # litellm's own HTTP client for OpenAI-style servers takes much less CPU than the openai SDK.
    "EXPERIMENTAL_OPENAI_BASE_LLM_HTTP_HANDLER": "True",
}


@cache
def litellm() -> Any:
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    # pydantic remarks on litellm's types as they load, which is nothing that a user can act on.
    warnings.filterwarnings("ignore", r".*`ReadOnly` qualifier", UserWarning)
    import litellm as module

    module.disable_hf_tokenizer_download = True
    module.suppress_debug_info = True
    module.telemetry = False
    vars(module.main).setdefault("encoding", _LateTokeniser(module.main))
    if "LITELLM_LOG" not in os.environ:
        logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return module


class _LateTokeniser:
    """litellm loads a 40 MB tokeniser for every provider, and only those that report no usage read it."""

    def __init__(self, home: Any) -> None:
        self._home = home

    def __getattr__(self, name: str) -> Any:
        if vars(self._home).get("encoding") is self:
            del self._home.encoding
        return getattr(self._home.encoding, name)
