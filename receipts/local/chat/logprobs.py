"""How likely an embedded model finds each token of a text."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from receipts.domain.errors import InputError
from receipts.local.chat.folder import Folder
from receipts.local.chat.models import Model, context_of, resolve
from receipts.local.chat.server import Endpoint, post, serve

if TYPE_CHECKING:
    from receipts.local.chat.llama import Llama

_MOST_WEIGHT_BYTES = 1.6e9
"""Above this, weights held as 32-bit floats would take too much memory."""
_FLOOR = -104.0
"""The log of the least 32-bit float. The server rounds lower probabilities to 0."""
_END_OF_TEXT = "<|endoftext|>"
_scoring = threading.Lock()


def token_logprobs(name: str, text: str, prefix: str = "") -> list[float]:
    """The natural log of the probability of each token of `text`, given `prefix` and the tokens before it.

    No chat template is applied. The two are tokenised apart, with spaces at the end of the prefix counted
    as the start of the text. Without a prefix, the text is read as the start of a document.
    """
    if not text:
        return []
    model, endpoint = resolve(name), serve(name)
    lead = prefix.rstrip(" ")
    tokens = tokenize(endpoint, prefix[len(lead) :] + text)
    context = tokenize(endpoint, lead, opening=True) or _document_start(endpoint)
    if (length := len(context) + len(tokens)) >= (limit := context_of(model)):
        raise InputError(f"the text and its prefix have {length} tokens; {name} takes fewer than {limit}")
    with _scoring:
        llama = _in_numpy(model)
        return llama.logprobs(context, tokens) if llama else forced_logprobs(endpoint, context, tokens)


def tokenize(endpoint: Endpoint, text: str, *, opening: bool = False) -> list[int]:
    """An opening gets the start token, if the model uses one, and may hold a chat template's markers."""
    body = {"content": text, "add_special": opening, "parse_special": opening}
    return list(post(endpoint, "/tokenize", body)["tokens"])


def forced_logprobs(endpoint: Endpoint, context: Sequence[int], tokens: Sequence[int]) -> list[float]:
    """Make the server say each token in turn. It reports the probability from before the forcing."""
    return [_forced(endpoint, [*context, *tokens[:index]], token) for index, token in enumerate(tokens)]


def _forced(endpoint: Endpoint, prompt: Sequence[int], token: int) -> float:
    def ask(forced: int, listed: int) -> Any:
        body = {"prompt": prompt, "logit_bias": [[forced, 1000]], "n_predict": 1, "temperature": 0}
        return post(endpoint, "/completion", body | {"n_probs": listed}).get("completion_probabilities")

    if said := ask(token, 1):
        return max(float(said[0]["logprob"]), _FLOOR)
    # The server reports nothing for a part of a character, so find it among the rivals of a plain token.
    plain = tokenize(endpoint, "a")[-1]
    for listed in (1_000, 1_000_000):
        for rival in ask(plain, listed)[0]["top_logprobs"]:
            if rival["id"] == token:
                return max(float(rival["logprob"]), _FLOOR)
    return _FLOOR


def _document_start(endpoint: Endpoint) -> list[int]:
    marker = tokenize(endpoint, _END_OF_TEXT, opening=True)
    return marker if len(marker) == 1 else tokenize(endpoint, "\n")


@lru_cache(maxsize=1)
def _in_numpy(model: Model) -> "Llama | None":
    from receipts.local.chat.llama import Llama

    if model.quantisation is None:
        return None
    folder = Folder(model.locate())
    return (
        Llama(folder)
        if sum(file.stat().st_size for file in folder.weight_files) < _MOST_WEIGHT_BYTES
        else None
    )
