"""Import litellm late, and set so that it contacts no host of its own accord."""

import gc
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
    # The import makes a million objects that all live on; collecting among them is wasted work.
    collecting = gc.isenabled()
    gc.disable()
    try:
        import litellm as module
    finally:
        if collecting:
            gc.enable()
    module.disable_hf_tokenizer_download = True
    module.suppress_debug_info = True
    module.telemetry = False
    if "LITELLM_LOG" not in os.environ:
        logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return module
