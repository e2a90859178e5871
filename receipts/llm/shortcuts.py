"""Chat completions through litellm, which works out each kind of request once.

`litellm.acompletion` spends two thirds of its CPU on choosing the address, headers and parameters, and
between two cases only the messages differ. So the first request of a kind goes the whole way, and later ones
enter litellm at its HTTP handler with what it chose. That handler is not public, so a shortcut is used only
after it has replayed the first exchange, off the network, to the same request, reply and cost.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import httpx

from receipts.domain.call import Message
from receipts.llm.executor import spare_thread
from receipts.llm.litellm_setup import litellm
from receipts.llm.quiet import copy_of, without_logging
from receipts.llm.routes import Route

_PLAIN = ("openai", "hosted_vllm", "litellm_proxy")
"""Providers that take the messages as they are."""
_NEVER_BLOCK = (*_PLAIN, "anthropic")
"""Providers for which litellm prepares a request without waiting for anything, such as a sign-in."""
_MOST_KINDS = 16
_NO_KEY = ("", "fake-api-key")
"""The second is what litellm sends to a vLLM server when it has none."""
_OF_THE_WIRE = ("content-encoding", "content-length")


class Completions:
    def __init__(self, route: Route) -> None:
        self._provider = route.provider
        self._priced = bool(route.price and route.price.listed)
        self._kinds: list[object] = []
        self._shortcuts: list[_Shortcut | None] = []

    async def make(self, arguments: dict[str, Any]) -> Any:
        """As `litellm.acompletion`, with its retries off."""
        messages = arguments["messages"]
        kind = arguments | {"messages": [(each["role"], bool(each["content"].strip())) for each in messages]}
        if kind in self._kinds and (shortcut := self._shortcuts[self._kinds.index(kind)]):
            return await shortcut.make(messages)
        quiet = without_logging(arguments["model"], messages, priced=self._priced)
        spare_thread(self._provider in _NEVER_BLOCK)
        response = await litellm().acompletion(**arguments, **quiet, num_retries=0, max_retries=0)
        if self._provider in _PLAIN and len(self._kinds) < _MOST_KINDS and kind not in self._kinds:
            shortcut = None
            # The reply is paid for, and nothing that goes wrong here may lose it.
            with suppress(Exception):
                shortcut = await _proved(arguments, quiet["litellm_logging_obj"], response, self._priced)
            self._kinds.append(kind)
            self._shortcuts.append(shortcut)
        return response


@dataclass(frozen=True)
class _Shortcut:
    name: str
    """The model's, with its provider."""
    chosen: dict[str, Any]
    """The handler's arguments that stay the same."""
    body: dict[str, Any]
    log: Any
    priced: bool

    async def make(self, messages: Sequence[Message], client: object = None) -> Any:
        library, log = litellm(), copy_of(self.log)
        try:
            response = await library.main.base_llm_http_handler.async_completion(
                **self.chosen,
                data=self.body | {"messages": messages},
                messages=messages,
                model_response=library.ModelResponse(choices=[]),
                logging_obj=log,
                client=client,
            )
        except Exception as error:
            raise library.exception_type(
                model=self.name,
                custom_llm_provider=self.chosen["custom_llm_provider"],
                original_exception=error,
                completion_kwargs={},
                extra_kwargs={},
            ) from None
        if self.priced:
            cost = log.response_cost_calculator(result=response, litellm_model_name=self.name)
            response._hidden_params["response_cost"] = cost
        return response


@dataclass
class _Replay:
    """In place of litellm's HTTP client."""

    reply: httpx.Response
    requests: list[tuple[str, object, object]] = field(default_factory=list)

    async def post(self, *, url: str, headers: object, data: str, **_others: object) -> httpx.Response:
        self.requests.append((url, headers, json.loads(data)))
        return self.reply


async def _proved(arguments: dict[str, Any], log: Any, response: Any, priced: bool) -> _Shortcut | None:
    """None if litellm did more than pass the messages on, or signed with a key that may expire."""
    url, headers, body = (log.sent[key] for key in ("api_base", "headers", "complete_input_dict"))
    key = headers.get("Authorization", "").removeprefix("Bearer ")
    lasting_keys = (arguments["api_key"], *_NO_KEY, *os.environ.values())
    if not url.endswith("/chat/completions") or key not in lasting_keys:
        return None
    library, provider = litellm(), log.model_call_details["custom_llm_provider"]
    chosen = {
        "model": log.model,
        "custom_llm_provider": provider,
        "provider_config": library.utils.ProviderConfigManager.get_provider_chat_config(
            model=log.model, provider=library.LlmProviders(provider)
        ),
        "api_base": httpx.URL(url),
        "api_key": key,
        "headers": headers,
        "timeout": arguments["timeout"],
        "optional_params": log.optional_params,
        "litellm_params": log.litellm_params,
        "encoding": None,
    }
    shortcut = _Shortcut(arguments["model"], chosen, body, log.before_reply, priced)
    heard = {name: value for name, value in response._response_headers.items() if name not in _OF_THE_WIRE}
    replay = _Replay(httpx.Response(200, headers=heard, content=log.received.encode()))
    again = await shortcut.make(arguments["messages"], replay)
    same = replay.requests == [(url, headers, body)] and _substance(again) == _substance(response)
    return shortcut if same else None


def _substance(response: Any) -> tuple[object, object]:
    told = response.model_dump(warnings=False, include={"choices", "usage", "model"})
    return told, response._hidden_params.get("response_cost")
