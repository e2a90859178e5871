"""A request's parameters: what each provider makes of them, and what to do when one is refused."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from receipts.domain.errors import InputError
from receipts.llm.errors import RequestError
from receipts.llm.litellm_setup import litellm
from receipts.llm.routes import Route
from receipts.local import chat

Parameters = Mapping[str, Any]

SCHEMA = "response_format"
_REASONING = re.compile(r"reason|think|effort|output_config|extra_body")
_NAMES_SCHEMA = re.compile(r"schema|response_format|output_config\.format|structured output", re.I)
_WANTS_NEW_NAME = re.compile(r"(?=.*max_completion_tokens).*(unsupported|not supported|instead)", re.I)


def translated(route: Route, sent: Parameters) -> dict[str, Any]:
    """Return litellm's translation of the parameters for the provider. RequestError if it refuses one."""
    given = {name: value for name, value in _allowing_effort(route, sent).items() if name != "messages"}
    try:
        found = litellm().get_optional_params(route.remote_name, custom_llm_provider=route.provider, **given)
    except Exception as error:
        raise RequestError.of(error, ()) from None
    return dict(found)


def ignored(route: Route, sent: Parameters) -> set[str]:
    """Return the parameters that litellm would leave out without a word, as it does under `drop_params`.

    Raises InputError if one of them sets reasoning, or if `max_tokens` leaves no room after thinking.
    """
    names = set()
    for name in sent.keys() & {"temperature", "top_p", "seed", "reasoning_effort", "thinking"}:
        with suppress(RequestError):
            if sent[name] != "none" and translated(route, sent) == translated(route, without(sent, {name})):
                names.add(name)
    if lost := sorted(filter(is_reasoning, names)):
        raise InputError(f"litellm does not pass {lost[0]} on to {route.model.name}; leave it out")
    if (thinking := thinking_tokens(route)) >= sent.get("max_tokens", thinking + 1):
        raise InputError(
            f"--max-tokens must be above the {thinking:,} tokens that {route.model.name} may think for"
        )
    return names


def thinking_tokens(route: Route) -> int:
    """Return the tokens that a model's settings allow for thinking, or 0 if they name no number."""
    given = {name: value for name, value in route.model.all_params.items() if is_reasoning(name)}
    try:
        found = translated(route, given) if given else {}
    except RequestError:
        return 0
    stated = re.search(r"(?:budget_tokens|thinkingBudget|thinking_token_budget)': (\d+)", repr(found))
    return int(stated[1]) if stated else 0


def is_reasoning(name: str) -> bool:
    """Say whether a parameter may set how a model reasons. Such a parameter is never dropped."""
    return bool(_REASONING.search(name))


def blamed(sent: Parameters, error: RequestError) -> str | None:
    """Return the parameter that a rejection is about. One that sets reasoning is blamed last."""
    if "max_tokens" in sent and _WANTS_NEW_NAME.match(error.message):
        return "max_tokens"
    if SCHEMA in sent and _NAMES_SCHEMA.search(f"{error.param} {error}"):
        return SCHEMA
    # litellm ends its own refusals with advice that names other parameters.
    text = f"{error.param} {error.message.partition('To drop')[0]}"
    named = [
        name
        for name in sent.keys() - {"messages", "max_tokens"}
        if re.search(rf"\b{re.escape(name)}\b", text)
    ]
    if "reasoning_effort" in sent and _REASONING.search(text.replace("reasoning model", "")):
        named.append("reasoning_effort")
    return min(named, key=lambda n: (is_reasoning(n), n != error.param, n != "temperature", n), default=None)


def without(sent: Parameters, refused: set[str]) -> dict[str, Any]:
    """Leave out the refused parameters. A refused `max_tokens` goes under its newer name instead."""
    renamed = {"max_completion_tokens": sent["max_tokens"]} if "max_tokens" in refused & sent.keys() else {}
    return {name: value for name, value in sent.items() if name not in refused} | renamed


def for_provider(route: Route, sent: Parameters) -> dict[str, Any]:
    """Return the arguments for litellm, with what this provider needs beyond litellm's translation."""
    sent, form = _allowing_effort(route, sent), sent.get(SCHEMA)
    if route.is_embedded:
        sent = {"max_tokens": route.max_output_tokens, **route.params, **sent}
        if form:
            bounded = form["json_schema"] | {"schema": chat.bounded(form["json_schema"]["schema"])}
            sent[SCHEMA] = form | {"json_schema": bounded}
    elif route.provider == "ollama_chat":
        # By default Ollama cuts a long prompt, and shifts the evidence out of a full context, unseen.
        whole = {"truncate": False, "shift": False, **sent.get("extra_body", {})}
        sent = {"num_ctx": route.context_tokens, **sent, "extra_body": whole}
    elif (
        route.provider == "anthropic"
        and form
        and (native := translated(route, {SCHEMA: form}).get("output_format"))
    ):
        # litellm would send the schema as `output_format`, which Anthropic has deprecated.
        sent = without(sent, {SCHEMA}) | {
            "output_config": {"format": native, **sent.get("output_config", {})}
        }
    return sent


def for_responses(sent: Parameters) -> dict[str, Any]:
    """Return a chat request in the terms of OpenAI's Responses API."""
    rest = dict(sent)
    form, effort = rest.pop(SCHEMA, None), rest.pop("reasoning_effort", None)
    text = {"format": {"type": "json_schema", **form["json_schema"]}} if form else {}
    moved = {
        "input": rest.pop("messages"),
        "max_output_tokens": rest.pop("max_tokens", None) or rest.pop("max_completion_tokens", None),
        "reasoning": {"effort": effort} if isinstance(effort, str) else effort,
        "text": text | ({"verbosity": rest.pop("verbosity")} if "verbosity" in rest else {}),
    }
    return rest | {name: value for name, value in moved.items() if value}


def _allowing_effort(route: Route, sent: Parameters) -> dict[str, Any]:
    """Let the server decide on `reasoning_effort` for a deployment or alias that litellm does not know."""
    unknown = route.provider in ("openai", "azure", "litellm_proxy") and not route.is_listed
    allowed = (
        {"allowed_openai_params": ["reasoning_effort"]} if unknown and "reasoning_effort" in sent else {}
    )
    return {**allowed, **sent}
