"""What providers reply, in the shapes that their documents or their users' reports give.

`outcome` is the case's status, or words of the remedy if the model must be stopped.
"""

import json
from dataclasses import dataclass

from tests import toy
from tests.scripted import Http

ANSWER = json.dumps(toy.answer("yes"))
MODELS = {
    "openai": "openai/gpt-4o-mini",
    "responses": "openai/gpt-5-pro",
    "azure": "azure/deployed",
    "anthropic": "anthropic/claude-sonnet-4-5",
    "unlisted-claude": "anthropic/claude-unlisted",
    "gemini": "gemini/gemini-2.5-flash",
    "openrouter": "openrouter/openai/gpt-4o",
    "deepseek": "deepseek/deepseek-chat",
    "vllm": "hosted_vllm/some",
    "llama-cpp": "openai/some",
    "ollama": "ollama_chat/llama3.1",
}
BATCHED = ("openai", "responses", "azure", "anthropic", "unlisted-claude", "vllm")


@dataclass(frozen=True)
class Event:
    provider: str
    name: str
    reply: Http
    outcome: str
    retried: bool = False

    def __str__(self):
        return f"{self.provider}-{self.name}"


def chat(content, finish="stop", usage=None, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    usage = usage or {"prompt_tokens": 900, "completion_tokens": 100, "total_tokens": 1000}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": "served", "usage": usage}
    return Http(200, body | {"choices": [choice | {"finish_reason": finish}]})


def error(status, message, code=None, **more):
    return Http(
        status, {"error": {"message": message, "type": "invalid_request_error", "code": code, **more}}
    )


def response(part, status="completed", **more):
    message = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [part]}
    usage = {"input_tokens": 900, "output_tokens": 100, "total_tokens": 1000}
    body = {"id": "1", "object": "response", "created_at": 0, "model": "served", "usage": usage}
    return Http(200, body | {"status": status, "output": [message], **more})


def claude(parts, stop="end_turn"):
    body = {"id": "1", "type": "message", "role": "assistant", "model": "served", "content": parts}
    return Http(200, body | {"stop_reason": stop, "usage": {"input_tokens": 900, "output_tokens": 100}})


def claude_error(status, kind, message):
    return Http(status, {"type": "error", "error": {"type": kind, "message": message}})


def gemini(text, finish="STOP"):
    content = {"content": {"role": "model", "parts": [{"text": text}]}} if text else {}
    usage = {"promptTokenCount": 900, "candidatesTokenCount": 100, "totalTokenCount": 1000}
    return Http(200, {"candidates": [content | {"finishReason": finish}], "usageMetadata": usage})


def gemini_quota(period, delay="0s"):
    violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    details = [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": delay},
    ]
    message = "You exceeded your current quota, please check your plan and billing details."
    return Http(
        429, {"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}}
    )


def ollama(content, done="stop"):
    body = {"model": "served", "message": {"role": "assistant", "content": content}, "done": True}
    return Http(200, body | {"done_reason": done, "prompt_eval_count": 900, "eval_count": 100})


def text(words, kind="text"):
    return {"type": kind, "text": words}


THOUGHT = {"type": "thinking", "thinking": "Weighing it.", "signature": "s"}
CUT = ANSWER[:60]
INVALID = "invalid_request_error"

LOST_BY_THE_PROXY = {
    "openai-parts": "it fails on content in parts, with a 500",
    "unlisted-claude-tool-max_tokens": "it reports a cut tool call as complete, which costs a repair",
}
"""Events that LiteLLM's proxy (1.108.22) passes on in a form from which they cannot be told."""

_TABLE = {
    "openai": [
        ("answer", chat(ANSWER), "proven"),
        ("parts", chat([{"type": "thinking", "thinking": [text("Hmm.")]}, text(ANSWER)]), "proven"),
        ("cut", chat(CUT, "length"), "no_answer"),
        ("refusal", chat(None, refusal="I can't help with that."), "no_answer"),
        ("filtered", chat(None, "content_filter"), "no_answer"),
        (
            "flagged",
            error(
                400, "Invalid prompt: flagged as potentially violating our usage policy.", "invalid_prompt"
            ),
            "no_answer",
        ),
        (
            "biology",
            error(400, "We've limited access to this content for safety reasons.", "invalid_prompt"),
            "no_answer",
        ),
        (
            "bio-policy",
            error(400, "This content was flagged for possible biological risk.", "bio_policy"),
            "no_answer",
        ),
        ("no-choices", Http(200, chat("").body | {"choices": []}), "error", True),
        ("absurd-usage", chat(ANSWER, usage={"prompt_tokens": 10**400, "completion_tokens": 1}), "error"),
        ("server-error", error(500, "The server had an error \ud83d while processing."), "error", True),
        (
            "rate-limit",
            error(429, "Rate limit reached on requests per min", "rate_limit_exceeded"),
            "error",
            True,
        ),
        (
            "over-the-minute",
            error(429, "Request too large for gpt-4o on tokens per min (TPM)", "rate_limit_exceeded"),
            "error",
        ),
        (
            "context",
            error(400, "This model's maximum context length is 8.", "context_length_exceeded"),
            "error",
        ),
        ("key", error(401, "Incorrect API key provided", "invalid_api_key"), "refused the key"),
        ("quota", error(429, "You exceeded your current quota", "insufficient_quota"), "quota or credit"),
        (
            "no-access",
            error(403, "Project `p` does not have access to model `m`", "model_not_found"),
            "no such model",
        ),
    ],
    "responses": [
        ("answer", response(text(ANSWER, "output_text")), "proven"),
        ("refusal", response({"type": "refusal", "refusal": "I can't help with that."}), "no_answer"),
        (
            "cut",
            response(
                text(CUT, "output_text"), "incomplete", incomplete_details={"reason": "max_output_tokens"}
            ),
            "no_answer",
        ),
        ("server-error", error(500, "The server had an error."), "error", True),
    ],
    "azure": [
        ("answer", chat(ANSWER), "proven"),
        (
            "filter",
            error(400, "The prompt triggered Azure OpenAI's content management policy.", "content_filter"),
            "no_answer",
        ),
    ],
    "anthropic": [
        ("answer", claude([THOUGHT, text(ANSWER)]), "proven"),
        ("refusal", claude([], "refusal"), "no_answer"),
        ("cut", claude([text(CUT)], "max_tokens"), "no_answer"),
        ("filter", claude_error(400, INVALID, "Output blocked by content filtering policy"), "no_answer"),
        ("overloaded", claude_error(529, "overloaded_error", "Overloaded"), "error", True),
        ("too-long", claude_error(400, INVALID, "prompt is too long: 9 tokens > 8 maximum"), "error"),
        ("credit", claude_error(400, INVALID, "Your credit balance is too low."), "quota or credit"),
        (
            "spending-cap",
            claude_error(400, INVALID, "You have reached your specified API usage limits."),
            "quota or credit",
        ),
    ],
    "unlisted-claude": [
        (
            f"tool-{stop}",
            claude([{"type": "tool_use", "id": "t", "name": "json_tool_call", "input": fields}], stop),
            outcome,
        )
        for stop, fields, outcome in [
            ("tool_use", toy.answer("yes"), "proven"),
            ("max_tokens", {}, "no_answer"),
        ]
    ],
    "gemini": [
        ("answer", gemini(ANSWER), "proven"),
        ("cut", gemini(CUT, "MAX_TOKENS"), "no_answer"),
        ("safety", gemini(None, "SAFETY"), "no_answer"),
        (
            "blocked",
            Http(200, {"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": {}}),
            "no_answer",
        ),
        ("minute", gemini_quota("Minute"), "error", True),
        ("day", gemini_quota("Day"), "quota or credit"),
    ],
    "openrouter": [
        ("answer", chat(ANSWER), "proven"),
        (
            "moderation",
            error(
                403,
                "The model requires moderation. Your input was flagged.",
                403,
                metadata={"reasons": ["x"]},
            ),
            "no_answer",
        ),
        ("error-in-200", Http(200, error(502, "Provider returned error", 502).body), "error", True),
        ("finish-error", chat(CUT, "error"), "error", True),
        ("credits", error(402, "Insufficient credits", 402), "quota or credit"),
    ],
    "deepseek": [
        ("interrupted", chat("", "insufficient_system_resource"), "error", True),
        ("risk", error(400, "Content Exists Risk", INVALID), "no_answer"),
    ],
    "vllm": [
        ("answer", chat(ANSWER, reasoning_content="Weighing it."), "proven"),
        ("abort", chat(CUT, "abort"), "error", True),
    ],
    "llama-cpp": [
        ("shared-cache", error(500, "Context size has been exceeded.", 500), "error", True),
        ("overflow", error(400, "the request exceeds the available context size", 400), "error"),
    ],
    "ollama": [("answer", ollama(ANSWER), "proven"), ("cut", ollama(CUT, "length"), "no_answer")],
}
EVENTS = [Event(provider, *row) for provider, rows in _TABLE.items() for row in rows]
