"""A request that takes the shortcut cannot be told from one that goes the whole way."""

import pytest

from receipts.domain.model import Model
from receipts.llm.errors import RequestError
from receipts.llm.litellm_setup import litellm
from receipts.llm.routes import find_route
from receipts.llm.transport import ModelStoppedError, Request, Transport
from receipts.runner.loop import run_blocking
from tests.scripted import Http, Reset, Say

SCHEMA = {"type": "json_schema", "json_schema": {"name": "reply", "schema": {"type": "object"}}}
USAGE = {"prompt_tokens": 9000, "completion_tokens": 70, "total_tokens": 9070}


def completion(message, headers=None, **changes):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": "stop"}
    body = {"id": "x", "object": "chat.completion", "created": 0, "model": "gpt-4o-mini", "usage": USAGE}
    return Http(200, body | {"choices": [choice]} | changes, headers or {})


def refusal(status, message, **headers):
    return Http(status, {"error": {"message": message, "type": "invalid_request_error"}}, headers)


CALL = {"id": "c", "type": "function", "function": {"name": "f", "arguments": '{"a": 1}'}}
REPLIES = [
    Say("Ünïcode — 数"),
    Say("cut", "length"),
    Say(None, "content_filter"),
    completion({"content": "<think>hm</think>{}"}),
    completion({"content": None, "refusal": "No."}),
    completion({"content": None, "tool_calls": [CALL]}),
    completion({"content": "uncounted"}, usage=None),
    completion({"content": "cached"}, usage=USAGE | {"prompt_tokens_details": {"cached_tokens": 8000}}),
    completion({"content": "dearer"}, service_tier="priority"),
    completion({"content": "another"}, model="gpt-4o"),
    completion({"content": "priced"}, {"x-litellm-response-cost": "0.5"}),
    completion({}, choices=[]),
    Http(200, "<html>a captive portal</html>"),
    Http(200, {"error": {"message": "overloaded", "code": 503}}),
    refusal(429, "slow down", **{"Retry-After": "7"}),
    refusal(429, "You exceeded your current quota"),
    refusal(400, "This model's maximum context length is 8192 tokens"),
    refusal(400, "content_policy_violation: your request was rejected as a result of our safety system"),
    refusal(401, "Incorrect API key provided: sk-abcdefghij"),
    refusal(404, "The model does not exist"),
    refusal(500, "broken"),
    refusal(529, "busy"),
    Reset(),
]


def transport(server, name, **settings):
    return Transport(find_route(Model(name=name, api_base=server.url, retries=0, **settings)))


def ask(line, text, schema=SCHEMA, **options):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": text}]
    try:
        return run_blocking(line.send(Request(messages, schema, options)))
    except RequestError as error:
        return error.cause, error.retry_after, error.timed_out, str(error)
    except ModelStoppedError as error:
        return str(error)


def shortcuts(line):
    return [each is not None for each in line._completions._shortcuts]


@pytest.mark.parametrize(
    "name", ["openai/own", "openai/gpt-4o-mini", "gpt-5", "hosted_vllm/own", "litellm_proxy/gpt-4o-mini"]
)
def test_the_same_request_goes_out_and_the_same_reply_cost_or_error_comes_back(serve, name):
    server = serve(lambda request: "fine" if "first" in request.text else REPLIES[int(request.text[-2:])])
    settings = {"max_tokens": 50, "params": {"seed": 3}}
    for number in range(len(REPLIES)):
        warm = transport(server, name, **settings)
        ask(warm, "first")
        assert shortcuts(warm) == [True]
        heard = []
        for line in (warm, transport(server, name, **settings)):
            server.requests.clear()
            heard.append((ask(line, f"“ü” {number:02}"), server.requests[0]))
        assert heard[0] == heard[1], REPLIES[number]


def test_each_call_is_priced_by_its_own_tokens(serve):
    line = transport(serve(lambda request: request.text), "openai/gpt-4o-mini")
    replies = [ask(line, "word " * length) for length in (10, 4000, 100)]
    assert shortcuts(line) == [True]
    for reply in replies:
        assert reply.cost == pytest.approx(line.route.price.cost(reply.input_tokens, reply.output_tokens))


def test_other_settings_are_another_kind_of_request(serve):
    server = serve(lambda request: "fine")
    line = transport(server, "openai/own")
    for _ in range(2):
        for seed in range(20):
            ask(line, "text", SCHEMA if seed % 2 else None, seed=seed)
    sent = [(request.body["seed"], "response_format" in request.body) for request in server.requests]
    assert sent == 2 * [(seed, bool(seed % 2)) for seed in range(20)]


def test_there_is_no_shortcut_where_litellm_rewrites_the_messages(serve):
    server = serve(lambda request: "fine")
    line = transport(server, "openai/o3")
    ask(line, "first")
    ask(line, "second")
    roles = [[message["role"] for message in request.body["messages"]] for request in server.requests]
    assert shortcuts(line) == [False] and roles[0] == roles[1] != ["system", "user"]


def test_litellms_tokeniser_is_there_when_it_is_wanted():
    tokeniser = litellm().main.encoding
    assert tokeniser.decode(tokeniser.encode("two words")) == "two words"
