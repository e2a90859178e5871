"""--max-cost is never passed, changes no answer, and keeps a run parallel."""

import json
import threading

import pytest

from tests import toy
from tests.llm.provider_replies import ANSWER, chat, claude_error, error
from tests.scripted import Hang, Http
from tests.toy import against, write_toy

PRICED = ("--input-price", 10, "--output-price", 10)


def run(cli, server, model, *flags, cases=1):
    return cli("run", write_toy(n=cases), *against(server, model), "--json", *flags)


def limit_of(request):
    return request.body.get("max_tokens") or request.body.get("max_completion_tokens")


def writing(tokens):
    """A model whose reply takes this many tokens, and is cut by a lower limit."""

    def script(request):
        used = min(tokens, limit_of(request) or tokens)
        usage = {"prompt_tokens": 900, "completion_tokens": used}
        return chat(json.dumps(toy.right(request)), "stop" if used == tokens else "length", usage)

    return script


def test_a_reasoning_model_keeps_half_its_concurrency_until_a_fifth_of_the_budget_is_left(cli, serve):
    # The first reply shows how long replies are. After it, the server answers only four calls at a time.
    wave, spent, alone = threading.Barrier(4), [], []

    def script(request):
        try:
            if spent and sum(spent) < 4:
                wave.wait(20)
        except threading.BrokenBarrierError:
            alone.append(sum(spent))
        spent.append((900 * 1.25 + 5000 * 10) / 1e6)
        if sum(spent) >= 4:
            wave.abort()
        return writing(5000)(request)

    ran = run(cli, serve(script), "openai/gpt-5", "--max-cost", 5, "--concurrency", 8, cases=110)
    assert min(alone, default=4) >= 4 and 4.8 < sum(spent) <= 5
    assert ran.code == 1 and ran.run["usage"]["cost"] == pytest.approx(sum(spent))


@pytest.mark.parametrize(("dollars", "tokens"), [(1000, 20_000), (5, 50_000)])
def test_a_budget_never_changes_an_answer(cli, serve, dollars, tokens):
    server = serve(writing(tokens))
    ran = run(cli, server, "openai/unlisted", *PRICED, "--max-cost", dollars)
    assert ran.run["counts"]["proven"] == 1
    was_cut = dollars == 5
    assert (len(server.requests), "outgrew" in ran.err) == (1 + was_cut, was_cut)
    assert (ran.run["unanswered_cost"] > 0) is was_cut


def test_thinking_survives_a_shrinking_budget(cli, serve):
    def script(request):
        if request.body["max_tokens"] <= request.body["thinking"]["budget_tokens"]:
            return claude_error(400, "invalid_request_error", "`max_tokens` must be greater than `thinking`")
        return toy.right(request)

    server = serve(script)
    thinking = ("--param", 'thinking={"type": "enabled", "budget_tokens": 16000}')
    ran = run(cli, server, "anthropic/claude-sonnet-4-5", *thinking, "--max-cost", 0.3, cases=20)
    assert ran.code == 1 and "--max-cost" in ran.err
    assert 0 < ran.run["counts"]["proven"] == len(server.requests) < 20


@pytest.mark.parametrize(
    ("flags", "rejection", "most"),
    [
        (("--context-tokens", 16384), "This model's maximum context length is 16384 tokens.", 15_500),
        ((), "max_tokens is too large. This model supports at most 4096 completion tokens.", 4096),
    ],
)
def test_a_limit_that_the_budget_chose_never_fails_a_case(cli, serve, flags, rejection, most):
    server = serve(
        lambda request: error(400, rejection) if (limit_of(request) or 0) > most else toy.right(request)
    )
    ran = run(cli, server, "hosted_vllm/m", *PRICED, "--max-cost", 1, "--concurrency", 8, *flags, cases=12)
    assert ran.run["counts"]["proven"] == 12


@pytest.mark.parametrize(
    ("reply", "tries"),
    [
        (Hang(30), 3),
        (Http(200, chat(ANSWER).body, cut=True), 4),
        (Http(200, chat(ANSWER).body | {"usage": None}), 1),
    ],
    ids=["time-out", "cut body", "no usage"],
)
def test_a_call_that_may_have_been_charged_counts_after_a_resume(cli, serve, reply, tries):
    server = serve(lambda request: reply)
    flags = (*PRICED, "--max-tokens", 10_000, "--retries", 3, "--timeout", 0.2 if tries == 3 else 60)
    ran = run(cli, server, "openai/m", *flags)
    assert len(server.requests) == tries and ran.run["unanswered_cost"] > 0.1 * tries
    assert ("--timeout" in ran.err) is (tries == 3)
    if tries > 1:
        assert "no reply" in run(cli, server, "openai/m", *flags, "--max-cost", 0.15 * tries).err
        assert len(server.requests) == tries


@pytest.mark.parametrize(
    ("model", "usage", "headers", "flags", "cost"),
    [
        ("openrouter/openai/gpt-4o", {"cost": 0.25}, {}, (), 0.25),
        ("litellm_proxy/gpt-4o", {}, {"x-litellm-response-cost": "0.5"}, (), 0.5),
        ("litellm_proxy/gpt-4o", {}, {}, (), None),
        ("openai/gpt-5", {"total_tokens": 7000}, {}, (), 0.0525),
        ("openai/gpt-5", {"prompt_tokens_details": {"cached_tokens": 2000}}, {}, (), 0.00525),
        ("openai/gpt-5", {}, {}, PRICED, 0.025),
    ],
)
def test_the_cost_is_the_best_that_is_known(cli, serve, model, usage, headers, flags, cost):
    body = chat(ANSWER, usage={"prompt_tokens": 2000, "completion_tokens": 500} | usage).body
    server = serve(lambda request: Http(200, body | {"model": request.body["model"]}, headers))
    assert run(cli, server, model, *flags).run["usage"]["cost"] == pytest.approx(cost)


def test_the_dry_run_gives_a_range_only_for_a_reasoning_model(cli):
    def plan(model, *flags):
        return cli("run", write_toy(), "-m", model, "--dry-run", "--json", *flags).json

    plain, usual, high = plan("gpt-4o"), plan("gpt-5"), plan("gpt-5", "--reasoning-effort", "high")
    assert plain["cost"] == plain["cost_high"]
    assert 5 * usual["cost"] < usual["cost_high"] < high["cost_high"]
    thinking = plan("claude-sonnet-4-5", "--param", 'thinking={"type": "enabled", "budget_tokens": 3000}')
    assert thinking["models"][0]["reasoning_tokens"] == 4 * 3000
    assert " to $" in cli("run", "toy", "-m", "gpt-5", "--dry-run").out
