import json

import pytest

from receipts.domain.answer import Answer
from receipts.llm.structured_output import Form
from receipts.local.chat import REQUEST_DEFAULTS, bounded, serve

CHOICES = {"verdict": ["success", "failure"], "favours": ["success", "failure"]}


def answer_schema():
    return bounded(Form(Answer, CHOICES | {"source": ["S1"]}).response_format["json_schema"]["schema"])


def longest(schema):
    if "enum" in schema:
        return max(schema["enum"], key=lambda value: len(str(value)))
    if "anyOf" in schema:
        return longest(schema["anyOf"][0])
    if schema["type"] == "object":
        return {name: longest(part) for name, part in schema["properties"].items()}
    if schema["type"] == "array":
        return [longest(schema["items"])] * schema["maxItems"]
    return "7" * schema["maxLength"]


def test_the_longest_answer_fits_the_token_limit():
    assert len(json.dumps(longest(answer_schema()), indent=2)) <= REQUEST_DEFAULTS["max_tokens"]


def test_limits_that_are_there_are_kept_and_the_original_is_untouched():
    schema = {"type": "array", "minItems": 5, "items": {"type": "string", "maxLength": 9}}
    assert bounded(schema) == schema | {"maxItems": 5}
    assert "maxItems" not in schema


@pytest.mark.models
def test_a_model_that_would_ramble_for_ever_ends_in_valid_json(tiny):
    endpoint = serve(f"local:{tiny}")
    body = {
        "messages": [{"role": "user", "content": "Go on."}],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": answer_schema()},
        },
        "logit_bias": [[endpoint.tokenize("7")[0], 100]],
        "temperature": 0,
    }
    reply = endpoint.post("/v1/chat/completions", body | dict(REQUEST_DEFAULTS))["choices"][0]
    assert reply["finish_reason"] == "stop"
    assert len(json.loads(reply["message"]["content"])["argument"]) == 300
    Answer.model_validate_json(reply["message"]["content"])
