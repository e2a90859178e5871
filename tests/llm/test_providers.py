"""The same event gets the same status on every route: direct, through a proxy, or in a batch."""

import json
import os
from pathlib import Path

import pytest

from tests import toy
from tests.llm import proxy
from tests.llm.provider_replies import BATCHED, EVENTS, LOST_BY_THE_PROXY, MODELS
from tests.scripted import Http
from tests.toy import write_lines, write_toy

STATUSES = ("proven", "no_answer", "error")
proxied = pytest.mark.parametrize(
    "event", [each for each in EVENTS if str(each) not in LOST_BY_THE_PROXY], ids=str
)


@pytest.fixture(autouse=True)
def _key(monkeypatch):
    monkeypatch.setenv("TEST_VARIABLE", proxy.KEY)


@pytest.fixture(scope="module")
def real_proxy():
    if not (command := os.environ.get("RECEIPTS_LITELLM")):
        pytest.skip("needs a LiteLLM proxy: set RECEIPTS_LITELLM to its command")
    with proxy.running_proxy(command) as running:
        yield running


def run(cli, model, url, *flags, cases=1):
    reach = ("-m", model, "--api-base", url, "--api-key-env", "TEST_VARIABLE")
    return cli("run", write_toy(n=cases), *reach, "--judge", "none", "--json", *flags)


def check_live(cli, event, model, url, server):
    """A refusal is final and costs no repair. A failure is asked again by the next command."""
    server.requests.clear()
    ran = run(cli, model, url, "--retries", 1)
    if event.outcome not in STATUSES:
        assert ran.code == 1 and event.outcome in " ".join(ran.err.split())
        assert len(server.requests) == 1
        return
    [case] = ran.run["cases"]
    assert (case["status"], len(server.requests)) == (event.outcome, 1 + event.retried), case["reasons"]
    server.requests.clear()
    run(cli, model, url, "--retries", 0)
    assert len(server.requests) == (event.outcome == "error")


@pytest.mark.parametrize("event", EVENTS, ids=str)
def test_direct(cli, serve, event):
    server = serve(lambda request: event.reply)
    check_live(cli, event, MODELS[event.provider], server.url, server)


@proxied
def test_as_a_proxy_was_recorded_to_pass_it_on(cli, serve, event):
    [row] = [
        row for row in map(json.loads, proxy.RECORD.read_text().splitlines()) if row["event"] == str(event)
    ]
    server = serve(lambda request: Http(row["status"], row["body"]))
    check_live(cli, event, "litellm_proxy/alias", server.url, server)


@proxied
def test_through_a_real_proxy(cli, real_proxy, event):
    url, upstream = real_proxy
    upstream.script = lambda request: event.reply
    check_live(cli, event, f"litellm_proxy/{event.provider}", url, upstream)


@pytest.mark.parametrize("event", [event for event in EVENTS if event.provider in BATCHED], ids=str)
def test_in_a_batch(cli, event):
    model, reply = MODELS[event.provider], event.reply
    export = ("batch", "export", write_toy(n=1), "-m", model, "--judge", "none", "--out", "requests.jsonl")
    cli(*export)
    line = {"custom_id": json.loads(Path("requests.jsonl").read_text())["custom_id"]}
    if not model.startswith("anthropic"):
        line |= {"response": {"status_code": reply.status, "body": reply.body}, "error": None}
    elif reply.status == 200:
        line |= {"result": {"type": "succeeded", "message": reply.body}}
    else:
        line |= {"result": {"type": "errored", "error": reply.body}}
    [case] = cli("batch", "import", write_lines("results.jsonl", [line]), "--json").run["cases"]
    assert case["status"] == (event.outcome if event.outcome in STATUSES else "error")
    assert cli(*export, "--json").json["requests"] == (case["status"] == "error")


def test_a_whole_run_through_a_real_proxy_keeps_its_effort_and_gets_its_cost(cli, real_proxy):
    url, upstream = real_proxy
    upstream.script = toy.right
    upstream.requests.clear()
    flags = ("--temperature", 0, "--reasoning-effort", "high")
    found = run(cli, "litellm_proxy/reasoner", url, *flags, cases=20).run
    assert found["counts"]["proven"] == 20 and found["usage"]["dropped"] == ["temperature"]
    assert [request.body["reasoning_effort"] for request in upstream.requests] == ["high"] * 20
    assert found["usage"]["cost"] > 0 and found["usage"]["served_by"] == ["openai/gpt-5"]


def test_a_real_proxy_stops_a_wrong_key_or_alias_at_once(cli, real_proxy, monkeypatch):
    assert "no such model" in run(cli, "litellm_proxy/absent", real_proxy[0]).err
    monkeypatch.setenv("TEST_VARIABLE", "sk-another-key")
    assert "refused the key" in run(cli, "litellm_proxy/openai", real_proxy[0]).err
