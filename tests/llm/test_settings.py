"""A run is what its settings say: nothing that affects an answer is dropped or changed in silence."""

import json
import time
from pathlib import Path

import pytest

from receipts.domain.hosts import retry_after
from receipts.llm.errors import Cause, cause_of
from tests import toy
from tests.llm.provider_replies import ANSWER, chat, claude, error, gemini_quota, ollama, response, text
from tests.scripted import Http
from tests.toy import against, write_toy

THINKING = ("--param", 'thinking={"type": "enabled", "budget_tokens": 16000}')
SECRET = "hush-0123456789"


@pytest.fixture
def run(cli, monkeypatch):
    monkeypatch.setenv("TEST_VARIABLE", "none")

    def call(server, model, *flags, cases=1):
        reach = (*against(server, model), "--api-key-env", "TEST_VARIABLE")
        return cli("run", write_toy(n=cases), *reach, "--json", *flags)

    return call


@pytest.mark.parametrize("model", ["openai/gpt-5", "openai/gpt-5.4", "openai/o3", "azure/gpt-5"])
def test_the_temperature_goes_and_the_effort_stays(run, serve, model):
    server = serve(toy.right)
    found = run(server, model, "--temperature", 0, "--reasoning-effort", "high", cases=2).run
    assert [(each.body["reasoning_effort"], "temperature" in each.body) for each in server.requests] == [
        ("high", False)
    ] * 2
    assert found["usage"]["dropped"] == ["temperature"]


def test_a_responses_model_gets_its_effort(run, serve):
    server = serve(lambda request: response(text(ANSWER, "output_text")))
    found = run(server, "openai/gpt-5-pro", "--temperature", 0, "--reasoning-effort", "high").run
    [request] = server.requests
    assert request.path.endswith("/responses") and request.body["reasoning"] == {"effort": "high"}
    assert (found["counts"]["proven"], found["usage"]["dropped"]) == (1, ["temperature"])


def test_a_refused_effort_stops_the_model(run, serve):
    server = serve(lambda request: error(400, "Unsupported parameter", param="reasoning_effort"))
    ran = run(server, "openai/unlisted", "--reasoning-effort", "high", "--concurrency", 1, cases=3)
    assert ran.code == 1 and "`reasoning_effort` was refused" in ran.err and len(server.requests) == 1


@pytest.mark.parametrize(
    ("model", "flags", "problem"),
    [
        ("anthropic/claude-sonnet-4-5", (*THINKING, "--max-tokens", 2000), "above the 16,000 tokens"),
        (
            "anthropic/claude-sonnet-4-5",
            ("--reasoning-effort", "high", "--max-tokens", 2000),
            "must be above",
        ),
        ("openai/gpt-4o", ("--reasoning-effort", "high", "--param", "drop_params=true"), "does not pass"),
    ],
)
def test_settings_that_cannot_be_kept_are_refused_before_any_call(run, serve, model, flags, problem):
    server = serve(toy.right)
    ran = run(server, model, *flags)
    assert ran.code == 2 and problem in ran.err and not server.requests


def test_what_litellm_would_drop_without_a_word_is_reported(run, serve):
    flags = ("--param", "presence_penalty=1", "--param", "drop_params=true")
    found = run(serve(toy.right), "anthropic/claude-sonnet-4-5", *flags).run
    assert found["usage"]["dropped"] == ["presence_penalty"]


def test_two_efforts_are_two_runs(run, serve):
    server = serve(toy.right)
    ids = {run(server, "openai/gpt-5", "--reasoning-effort", level).run["id"] for level in ("low", "high")}
    assert len(ids) == 2 and [each.body["reasoning_effort"] for each in server.requests] == ["low", "high"]


def test_a_parameter_that_only_sounds_like_a_key_is_sent(run, serve):
    server = serve(toy.right)
    run(server, "hosted_vllm/m", "--param", "thinking_token_budget=512", "--param", "seed=7")
    assert (server.requests[0].body["thinking_token_budget"], server.requests[0].body["seed"]) == (512, 7)


@pytest.mark.parametrize(
    "param", [f'extra_body={{"api_key": "{SECRET}"}}', f"apiKey={SECRET}", f"authorization={SECRET}"]
)
def test_a_key_among_the_parameters_is_never_stored_or_printed(cli, run, serve, param):
    echo = error(500, f"Bad input: {SECRET}")
    server = serve(lambda request: echo if toy.number_of(request) else toy.right(request))
    ran = run(server, "hosted_vllm/m", "--param", param, "--retries", 0, cases=2)
    assert ran.run["counts"]["proven"] == 1
    assert SECRET not in ran.out + ran.err + cli("report", "--summary-only", "--json").out
    assert not any(SECRET.encode() in file.read_bytes() for file in Path().glob("receipts.db*"))


def test_another_query_in_the_address_is_another_run_but_another_key_is_not(cli, serve):
    server = serve(toy.right)
    command = ("run", write_toy(n=1), "-m", "openai/m", "--judge", "none", "--json", "--api-base")
    queries = ("region=a&key=one", "region=b&key=one", f"region=b&key={SECRET}")
    first, second, third = (cli(*command, f"{server.url}/v1?{query}").run["id"] for query in queries)
    assert first != second == third and len(server.requests) == 2
    assert not any(SECRET.encode() in file.read_bytes() for file in Path().glob("receipts.db*"))


def test_one_unexplained_rejection_does_not_cost_the_run_its_schema(run, serve):
    server = serve(lambda request: error(400, "No.") if len(server.requests) == 1 else toy.right(request))
    found = run(server, "openai/m", "--concurrency", 1, cases=3).run
    assert sum("response_format" in each.body for each in server.requests[1:]) == 2
    assert any("schema" in caveat for caveat in found["caveats"])


def test_a_single_403_does_not_stop_a_model_that_has_answered(run, serve):
    server = serve(lambda request: error(403, "No.") if toy.number_of(request) == 2 else toy.right(request))
    counts = run(server, "openrouter/openai/gpt-4o", "--concurrency", 1, cases=6).run["counts"]
    assert (counts["proven"], counts["error"]) == (5, 1)


def test_reasoning_tokens_and_a_change_of_model_are_reported(run, serve):
    usage = {
        "prompt_tokens": 9,
        "completion_tokens": 70,
        "completion_tokens_details": {"reasoning_tokens": 50},
    }
    server = serve(
        lambda request: Http(200, chat(ANSWER, usage=usage).body | {"model": f"v{toy.number_of(request)}"})
    )
    found = run(server, "openai/m", cases=2).run
    assert (found["usage"]["reasoning_tokens"], found["usage"]["served_by"]) == (100, ["v0", "v1"])
    assert any("changed" in caveat and "v1" in caveat for caveat in found["caveats"])


def test_ollama_gets_one_context_size_and_may_not_cut_the_prompt(run, serve):
    server = serve(lambda request: ollama(ANSWER))
    run(server, "ollama/llama3.1")
    run(server, "ollama/other", "--context-tokens", 65536)
    assert [each.body["options"]["num_ctx"] for each in server.requests] == [32768, 65536]
    for each in server.requests:
        assert (each.path, each.body["truncate"], each.body["shift"]) == ("/api/chat", False, False)


def test_openai_gets_the_organisation_and_the_project(run, serve, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project-1")
    server = serve(toy.right)
    run(server, "openai/gpt-4o-mini")
    headers = server.requests[0].headers
    assert (headers["openai-organization"], headers["openai-project"]) == ("org-1", "project-1")


@pytest.mark.parametrize("model", ["anthropic/claude-sonnet-4-5", "anthropic/claude-opus-4-6"])
def test_anthropic_gets_the_schema_in_its_current_field_beside_the_effort(run, serve, model):
    server = serve(lambda request: claude([text(ANSWER)]))
    run(server, model, "--reasoning-effort", "high")
    body = server.requests[0].body
    assert body["output_config"]["format"]["type"] == "json_schema" and "output_format" not in body
    assert body["thinking"].get("budget_tokens") or body["output_config"]["effort"] == "high"


@pytest.mark.parametrize(
    ("model", "reply"),
    [
        ("gemini/gemini-2.5-flash", gemini_quota("Minute", "0.8s")),
        ("litellm_proxy/m", Http(429, headers={"llm_provider-retry-after": "0.8"})),
        ("openai/m", Http(429, headers={"retry-after-ms": "800"})),
    ],
)
def test_each_way_of_asking_for_a_wait_is_obeyed(run, serve, model, reply):
    times = []
    run(serve(lambda request: times.append(time.monotonic()) or reply), model, "--retries", 1)
    assert times[1] - times[0] >= 0.8


def test_retry_after_may_be_a_date_or_nonsense():
    assert retry_after({"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}) == 0
    assert retry_after({"Retry-After": "soon"}) is retry_after({}) is None


@pytest.mark.parametrize(
    ("status", "words", "cause"),
    [
        (400, "ValidationException: The provided model identifier is invalid.", Cause.UNKNOWN_MODEL),
        (400, "No connected db.", Cause.KEY),
        (503, "", Cause.OVERLOAD),
        (500, json.dumps({"type": "overloaded_error"}), Cause.OVERLOAD),
        (500, "Context size has been exceeded.", Cause.OVERLOAD),
    ],
)
def test_causes_that_the_status_alone_does_not_give(status, words, cause):
    assert cause_of(status, words) is cause


@pytest.mark.parametrize(
    "changes",
    [
        {"probability": 85},
        {"probability": "85%"},
        {"probability": 0.85, "verdict": "**Yes**"},
        {"probability": 0.85, "claims": [json.dumps(claim) for claim in toy.answer("yes")["claims"]]},
    ],
)
def test_a_reply_that_a_person_could_read_costs_no_repair(cli, run, serve, changes):
    server = serve(lambda request: toy.answer("yes") | changes)
    [case] = run(server, "openai/m").run["cases"]
    stored = cli("show", "latest", "c0", "--json").json["attempt"]["answer"]
    assert (case["status"], stored["probability"], len(server.requests)) == ("proven", 0.85, 1)


@pytest.mark.parametrize(
    ("model", "flags", "seconds"),
    [("gpt-4o", (), 300), ("gpt-5", (), 3600), ("gpt-5", ("--timeout", 40), 40)],
)
def test_a_reasoning_model_is_waited_for(run, serve, model, flags, seconds):
    server = serve(toy.right)
    run(server, model, *flags)
    assert float(server.requests[0].headers["x-stainless-read-timeout"]) == seconds


def test_a_proxy_names_the_model_behind_its_alias(run, serve):
    server = serve(lambda request: Http(200, chat(ANSWER).body, {"x-litellm-model-name": "openai/real"}))
    assert run(server, "litellm_proxy/alias").run["usage"]["served_by"] == ["openai/real"]
