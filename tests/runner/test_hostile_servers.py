import random
import re
import threading
import time
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from tests import toy
from tests.judged import judge_by, judged_by
from tests.scripted import Hang, Http, Reset, Say
from tests.toy import against, write_toy

PRICED = ("--input-price", 10, "--output-price", 10)


def varied(request):
    number = toy.number_of(request)
    return [toy.right(request), toy.answer("yes"), toy.answer("no", claims=[])][number % 3]


@pytest.mark.parametrize(("cases", "has_judge"), [(300, False), (120, True)])
def test_a_server_that_fails_three_requests_in_ten_changes_no_grade(cli, serve, cases, has_judge):
    faults = [Http(429, headers={"Retry-After": "0.05"}), Http(500), Http(529), Reset(), Hang(30)]
    tries = Counter()

    def calm(request):
        return judge_by()(request) if request.body["model"] == "judge" else varied(request)

    def stormy(request):
        # The faults depend on the case and the try, and not on the wording of the prompts.
        which = request.body["model"], re.search(r"foundry \d+", request.text)[0]
        tries[which] += 1
        luck = random.Random(f"{which} {tries[which]}")
        return luck.choices(faults, [6, 6, 6, 6, 1])[0] if luck.random() < 0.3 else calm(request)

    def run(server):
        judge = judged_by(server)[:4] if has_judge else ()
        return cli("run", "toy", *against(server), *judge, "--concurrency", 64, "--timeout", 2, "--json").run

    write_toy(n=cases)
    storm, quiet = serve(stormy), serve(calm)
    shaken = run(storm)
    assert shaken["counts"]["error"] == 0 and shaken["cases"] == run(quiet)["cases"]
    assert len(storm.requests) > 1.3 * len(quiet.requests) == 1.3 * cases * (1 + has_judge)


@pytest.mark.parametrize(
    ("reply", "remedy"),
    [
        (Http(401, {"error": {"message": "Incorrect API key provided"}}), "refused the key"),
        (
            Http(
                429, {"error": {"message": "You exceeded your current quota", "code": "insufficient_quota"}}
            ),
            "quota",
        ),
        (Http(404, {"error": {"message": "The model `bad` does not exist"}}), "no such model"),
    ],
)
def test_a_lasting_refusal_stops_that_model_alone(cli, serve, reply, remedy):
    server = serve(lambda request: reply if request.body["model"] == "bad" else toy.right(request))
    ran = cli("run", write_toy(n=30), *against(server), "-m", "openai/bad", "--concurrency", 1, "--json")
    assert ran.code == 1 and remedy in ran.err
    assert {run["model"]: run["n"] for run in ran.json["runs"]} == {"openai/scripted": 30, "openai/bad": 0}
    assert sum(request.body["model"] == "bad" for request in server.requests) == 1


def test_a_server_that_is_not_there_is_named(cli, serve):
    server = serve(toy.right)
    server.close()
    ran = cli("run", write_toy(), *against(server))
    assert ran.code == 1 and "cannot be reached" in ran.err and str(server.server_port) in ran.err


def test_a_prompt_that_is_too_long_is_reported_and_never_cut(cli, serve):
    too_long = Http(400, {"error": {"message": "This model's maximum context length is 8 tokens"}})
    server = serve(lambda request: too_long if toy.number_of(request) else toy.right(request))
    cases = cli("run", write_toy(n=2), *against(server), "--json").run["cases"]
    assert cases[1]["status"] == "error" and "context length" in cases[1]["reasons"][0]
    ran = cli("run", "toy", *against(server, "openai/small"), "--context-tokens", 100)
    assert ran.code == 1 and "too long" in ran.err
    assert len(server.requests) == 2


def test_concurrency_backs_off_under_429s_and_recovers(cli, serve):
    lock, in_flight, seen = threading.Lock(), [0], []

    def crowded(request):
        with lock:
            in_flight[0] += 1
            seen.append(in_flight[0])
            refused = 20 < len(seen) < 120 and in_flight[0] > 2
        time.sleep(0.15 if len(seen) > 200 else 0.03)
        with lock:
            in_flight[0] -= 1
        return Http(429, headers={"Retry-After": "0"}) if refused else toy.right(request)

    run = cli("run", write_toy(n=280), *against(serve(crowded)), "--concurrency", 12, "--json").run
    assert run["counts"]["proven"] == 280
    assert max(seen[80:120]) <= 5 < max(seen[200:]) <= 12


@pytest.mark.parametrize(("limit", "seconds"), [(("--rpm", 600), 0.1), (("--tpm", 360_000), 0.1)])
def test_a_pace_is_kept(cli, serve, limit, seconds):
    server = serve(toy.right)
    write_toy(n=8)
    cli("run", "toy", *against(server, "openai/warm"), "--limit", 1)
    started = time.monotonic()
    cli("run", "toy", *against(server), *limit)
    assert time.monotonic() - started >= 7 * seconds


def test_retry_after_is_obeyed(cli, serve):
    times = []

    def busy(request):
        times.append(time.monotonic())
        return Http(429, headers={"Retry-After": "1"}) if len(times) == 1 else toy.right(request)

    cli("run", write_toy(n=1), *against(serve(busy)))
    [(first, second)] = pairwise(times)
    assert second - first >= 1


def test_max_cost_is_never_passed_even_across_resumes(cli, serve):
    server = serve(toy.right)
    command = ("run", write_toy(n=40), *against(server), *PRICED, "--concurrency", 16, "--json")
    for limit in (0.15, 0.15, 0.25):
        ran = cli(*command, "--max-cost", limit)
        assert ran.code == 1 and "--max-cost" in ran.err
        assert limit - 0.06 < ran.run["usage"]["cost"] <= limit
    assert cli(*command, "--max-cost", 5).run["counts"]["proven"] == len(server.requests) == 40


def test_a_reply_cut_short_by_the_budget_is_not_held_against_the_model(cli, serve):
    server = serve(
        lambda request: Say("{", "length") if request.body["max_tokens"] < 9000 else toy.right(request)
    )
    command = ("run", write_toy(n=1), *against(server), *PRICED, "--json")
    assert cli(*command, "--max-cost", 0.06).run["cases"] == []
    assert cli(*command, "--max-cost", 1).run["counts"]["proven"] == 1


def test_an_unknown_price_is_unknown_and_cannot_be_capped(cli, serve):
    server = serve(toy.right)
    refused = cli("run", write_toy(), *against(server), "--max-cost", 1)
    assert refused.code == 2 and "--input-price" in refused.err and not server.requests
    assert cli("run", "toy", *against(server), "--json").run["usage"]["cost"] is None


def test_a_dry_run_sends_and_stores_nothing(cli, serve):
    server = serve(toy.right)
    command = ("run", write_toy(n=60), *against(server), "--repeats", 2)
    plan = cli(*command, *PRICED, "--dry-run", "--json").json
    assert not server.requests and not Path("receipts.db").exists()
    assert (plan["calls"], plan["hosts"]) == (120, [f"127.0.0.1:{server.server_port}"])
    assert 0.1 < plan["detectable_difference"] < 0.3

    used = cli(*command, "--limit", 10, "--json").run["usage"]
    assert plan["models"][0]["input_tokens"] == pytest.approx(6 * used["input_tokens"], rel=0.05)
    rest = cli(*command, "--dry-run", "--json").json
    assert (rest["calls"], rest["models"][0]["stored"], rest["cost"]) == (100, 20, None)
    text = cli(*command, "--dry-run", "--context-tokens", 100).out
    assert "unknown" in text and "Too long for openai/scripted (50): c10" in text
