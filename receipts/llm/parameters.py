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
_DROPPABLE = re.compile(r"temperature|top_p|seed|stop|\w+_penalty|verbosity|reasoning_effort|thinking")
_REASONING = re.compile(r"reason|think|effort|output_config|extra_body")
_THINKING_BUDGET = re.compile(r"(?:budget_tokens|thinkingBudget|thinking_token_budget)': (\d+)")
_NAMES_SCHEMA = re.compile(r"schema|response_format|output_config\.format|structured output", re.I)
_WANTS_NEW_NAME = re.compile(r"(?=.*max_completion_tokens).*(unsupported|not supported|instead)", re.I)


def chosen(route: Route) -> dict[str, Any]:
    """Return the parameters that the user set. Temperature and length are there only if asked for."""
    model = route.model
    return model.all_params | model.model_dump(include={"temperature", "max_tokens"}, exclude_none=True)


def translated(route: Route, sent: Parameters) -> dict[str, Any]:
    """Return litellm's translation of the parameters for the provider. RequestError if it refuses one."""
    given = without(_allowing_effort(route, sent), {"messages"})
    try:
        found = litellm().get_optional_params(route.remote_name, custom_llm_provider=route.provider, **given)
    except Exception as error:
        raise RequestError.of(error, ()) from None
    return dict(found)


def unsupported(route: Route) -> set[str]:
    """Return the user's parameters that litellm refuses for this model, or would drop without a word.

    Raises InputError if one of them sets reasoning, or if `max_tokens` leaves no room after thinking.
    """
    asked, names, model = chosen(route), set[str](), route.model
    while sent := without(asked, names):
        try:
            whole = translated(route, sent)
            droppable = (name for name in sent if _DROPPABLE.fullmatch(name) and sent[name] != "none")
            names |= {name for name in droppable if whole == translated(route, without(sent, {name}))}
            break
        except RequestError as error:
            if (name := blamed(sent, error)) is None:
                break
            names.add(name)
    if lost := sorted(filter(is_reasoning, names)):
        raise InputError(f"litellm does not pass this {lost[0]} on to {model.name}; change it or drop it")
    if model.max_tokens and (thinking := thinking_tokens(route)) >= model.max_tokens:
        raise InputError(f"--max-tokens must be above the {thinking:,} tokens of thinking of {model.name}")
    return names


def thinking_tokens(route: Route) -> int:
    """Return the tokens that a model's settings allow for thinking, or 0 if they name no number."""
    given = {name: value for name, value in route.model.all_params.items() if is_reasoning(name)}
    with suppress(RequestError):
        if given and (stated := _THINKING_BUDGET.search(repr(translated(route, given)))):
            return int(stated[1])
    return 0


def is_reasoning(name: str) -> bool:
    """Return whether a parameter may set how a model reasons. Such a parameter is never dropped."""
    return bool(_REASONING.search(name))


def blamed(sent: Parameters, error: RequestError) -> str | None:
    """Return the parameter that a rejection is about. One that sets reasoning is blamed last."""
    if "max_tokens" in sent and _WANTS_NEW_NAME.match(error.message):
        return "max_tokens"
    if SCHEMA in sent and _NAMES_SCHEMA.search(f"{error.param} {error}"):
        return SCHEMA
    # litellm ends its own refusals with advice that names other parameters.
    text = f"{error.param} {error.message.partition('To drop')[0]}"
    named = [name for name in sent.keys() - {"messages", "max_tokens"} if name in re.findall(r"\w+", text)]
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
        sampling = {name: value for name, value in chat.REQUEST_DEFAULTS.items() if name != "max_tokens"}
        sent = {"max_tokens": route.max_output_tokens, "extra_body": sampling, **sent}
        if form:
            bounded = form["json_schema"] | {"schema": chat.bounded(form["json_schema"]["schema"])}
            sent[SCHEMA] = form | {"json_schema": bounded}
    elif route.provider == "ollama_chat":
        # By default Ollama cuts a long prompt, and shifts the evidence out of a full context, unseen.
        whole = {"truncate": False, "shift": False, **sent.get("extra_body", {})}
        sent = {"num_ctx": route.context_tokens, **sent, "extra_body": whole}
    elif route.provider == "anthropic" and form and "output_format" in (own := translated(route, sent)):
        # litellm would send the schema as `output_format`, which Anthropic has deprecated.
        config = {"format": own["output_format"], **own.get("output_config", {})}
        sent = without(sent, {SCHEMA}) | {"output_config": config}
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
    is_allowed = unknown and "reasoning_effort" in sent
    return {"allowed_openai_params": ["reasoning_effort"], **sent} if is_allowed else dict(sent)
