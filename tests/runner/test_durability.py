"""Real processes, killed and raced."""

import json
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from tests import toy
from tests.judged import judge_by, judged_by
from tests.toy import against, write_toy


def start(*arguments, **options):
    command = [sys.executable, "-m", "receipts", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.005)


def answers_and_judges(request):
    return judge_by()(request) if request.body["model"] == "judge" else toy.right(request)


with_each_judge = pytest.mark.parametrize("calls", [1, 2], ids=["no judge", "a model judge"])


def flags(server, calls):
    return *against(server), *(judged_by(server) if calls == 2 else ())


def is_sound(path="receipts.db"):
    with sqlite3.connect(path) as connection:
        return connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@with_each_judge
def test_a_killed_run_pays_again_only_for_calls_in_flight(cli, serve, calls):
    server = serve(answers_and_judges)
    command = ("run", write_toy(n=300 // calls), *flags(server, calls), "--concurrency", 4, "--json")
    for requests in (40, 170) if calls == 1 else (170,):
        process = start(*command)
        wait_for(lambda: len(server.requests) >= requests, process)  # noqa: B023
        process.kill()
        process.communicate()
    run = cli(*command).run
    assert [case["case"] for case in run["cases"]] == [f"c{number}" for number in range(300 // calls)]
    assert run["counts"]["proven"] == 300 // calls
    assert len(server.requests) <= 300 + 2 * 4 * calls
    assert is_sound()


def test_a_report_can_be_read_during_a_run_and_ctrl_c_says_how_to_resume(cli, serve):
    release = threading.Event()

    def stalls(request):
        release.wait(0 if toy.number_of(request) < 5 else 120)
        return toy.right(request)

    server = serve(stalls)
    command = ("run", write_toy(n=12), *against(server), "--concurrency", 1)
    # A shell ignores SIGINT in its background jobs, and their children inherit that.
    process = start(*command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for(
        lambda: len(server.requests) == 6 and cli("runs", "--json").json["runs"][0]["graded"] == 5, process
    )
    partial = cli("report", "--json").run
    assert (partial["n"], partial["missing"]) == (5, 7)

    process.send_signal(signal.SIGINT)
    _, err = process.communicate(timeout=60)
    assert process.returncode == 130 and "same command to resume" in err and "Traceback" not in err
    release.set()
    assert cli(*command, "--json").run["counts"]["proven"] == 12
    assert len(server.requests) == 13
    assert not list(Path().glob("*-lock-*"))


def test_two_copies_of_a_run_do_not_both_pay(serve):
    both_are_asking = threading.Event()

    def slow(request):
        # Each copy also runs a model of its own, which shows that it has started.
        if {"a", "b"} <= {each.body["model"] for each in server.requests}:
            both_are_asking.set()
        both_are_asking.wait(120)
        return toy.right(request)

    server = serve(slow)
    write_toy(n=60)
    copies = [start("run", "toy", *against(server), "-m", f"openai/{own}", "--json") for own in "ab"]
    for process in copies:
        out, err = process.communicate(timeout=180)
        assert process.returncode == 0, err
        assert [run["counts"]["proven"] for run in json.loads(out)["runs"]] == [60, 60]
    assert Counter(request.body["model"] for request in server.requests) == {"scripted": 60, "a": 60, "b": 60}


def test_copies_of_a_run_share_one_budget(serve):
    def dear(request):
        if {"a", "b"} <= {each.body["model"] for each in server.requests}:
            both_are_asking.set()
        both_are_asking.wait(120)
        return toy.right(request)

    server, both_are_asking = serve(dear), threading.Event()
    write_toy(n=60)
    copies = []
    for own in "ab":
        # Each copy also runs a free model of its own, which shows that it has started.
        models = [("scripted", 10), (own, 0)]
        tables = (
            f'[[models]]\nname = "openai/{name}"\napi_base = "{server.url}"\n'
            f"input_price = {price}\noutput_price = {price}\nmax_tokens = 2000\n"
            for name, price in models
        )
        Path(f"{own}.toml").write_text("".join(tables))
        copies.append(start("run", "toy", "--config", f"{own}.toml", "--max-cost", 0.4, "--judge", "none"))
    for process in copies:
        _, err = process.communicate(timeout=180)
        assert process.returncode == 1 and "--max-cost" in err
    paid = [request for request in server.requests if request.body["model"] == "scripted"]
    tokens = sum(len(each.text) // 4 + len(json.dumps(toy.right(each))) // 4 for each in paid)
    assert 0.3 < tokens * 10 / 1e6 <= 0.4


@with_each_judge
def test_a_full_disk_gives_a_clear_error_and_a_sound_database(cli, serve, calls):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    server = serve(answers_and_judges)
    command = ("run", write_toy(n=100), *flags(server, calls), "--concurrency", 2)
    process = start(*command, preexec_fn=small_disk)
    _, err = process.communicate(timeout=120)
    assert process.returncode == 1 and "disk is full" in err and "Traceback" not in err
    assert 0 < len(server.requests) < 100 and is_sound()
    assert cli(*command, "--json").run["counts"]["proven"] == 100
    assert len(server.requests) <= (100 + 2) * calls
