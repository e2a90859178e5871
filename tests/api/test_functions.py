"""A Python function in a model's place."""

import asyncio
import json
import re
import threading
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pytest

import receipts
from receipts.domain.function import FunctionModel
from tests import toy
from tests.toy import write_toy

QUIET = {"judge": "none", "quiet": True}


def right(prompt):
    return toy.answer(toy.verdict_of(int(re.search(r"\d+", prompt.question)[0])))


def test_every_kind_of_function_and_of_result_is_graded_and_compared():
    def as_record(prompt):
        return receipts.Answer(**right(prompt))

    async def as_text(prompt):
        await asyncio.sleep(0)
        return f"Here it is:\n```json\n{json.dumps(right(prompt))}\n```"

    def bare(prompt):
        return {"verdict": "yes"}

    def silent(prompt):
        return "I would rather not say." if "0" in prompt.question else None

    report = receipts.run(write_toy(), [right, as_record, as_text, bare, silent], **QUIET)
    counts = {run.model: {key: n for key, n in run.counts.items() if n} for run in report.runs}
    assert counts == {
        **{name: {"proven": 4} for name in ("right", "as_record", "as_text")},
        "bare": {"undefended": 2, "wrong": 2},
        "silent": {"no_answer": 4},
    }
    [pair] = receipts.compare(["right", "bare"]).pairs
    assert abs(pair.proven.value) == 1


def test_searching_outside_search_mode_says_what_is_needed():
    with pytest.raises(receipts.ReceiptsError):
        receipts.run(write_toy(n=1), lambda prompt: prompt.search("alloy"), **QUIET)
    assert "prompt.search needs --evidence search" in receipts.show("latest", "c0").attempt.failure.detail


def test_the_prompt_is_what_a_model_sees_and_nothing_else():
    seen = []
    receipts.run(write_toy(n=1), lambda prompt: seen.append(prompt), **QUIET)
    [prompt] = seen
    assert prompt.messages == receipts.prompts("toy")[0]["messages"]
    assert (prompt.options, prompt.decision_date, prompt.search) == (("yes", "no"), "2020-01-15", None)
    assert [(source.label, source.date) for source in prompt.sources] == [("S1", "2019-03"), ("S2", "2018")]
    assert not re.search("2021|final account|pilot-0|c0", json.dumps(asdict(prompt)))


def test_an_exception_is_that_cases_error_and_only_that_case_is_asked_again():
    asked = []

    def flaky(prompt):
        asked.append(prompt.question)
        if "2" in prompt.question and len(asked) <= 4:
            raise KeyError("index")
        return right(prompt)

    [first] = receipts.run(write_toy(), flaky, **QUIET).runs
    [failed] = [case for case in first.cases if case.status == "error"]
    assert failed.case == "c2" and "KeyError at test_functions.py" in failed.reasons[0]
    [second] = receipts.run("toy", flaky, **QUIET).runs
    assert (second.id, second.counts["proven"], len(asked)) == (first.id, 4, 5)


def test_a_function_that_exits_or_hangs_is_an_error():
    async def hangs(prompt):
        await asyncio.Event().wait()

    async def exits(prompt):
        exit(3)

    for function, reason in (
        (lambda prompt: exit(3), "SystemExit"),
        (exits, "SystemExit"),
        (hangs, "timed out"),
    ):
        with pytest.raises(receipts.UnfinishedError, match=reason):
            receipts.run(write_toy(n=1), function, timeout=0.5, **QUIET)


def test_settings_that_cannot_bind_a_function_are_warned_of(capsys):
    receipts.run(write_toy(n=1), right, judge="none", max_cost=1, temperature=0)
    assert "not bound by max_cost, temperature" in capsys.readouterr().err


def test_calls_overlap_up_to_the_concurrency():
    together, running, most = threading.Barrier(12, timeout=30), [], []

    def waits(prompt):
        running.append(prompt)
        most.append(len(running))
        together.wait()
        running.pop()
        return right(prompt)

    [run] = receipts.run(write_toy(n=24), waits, concurrency=12, **QUIET).runs
    assert (run.counts["proven"], max(most)) == (24, 12)


AGENT = """
from tests import toy
SETTINGS = {"verdict": "yes"}
WORDS = "So."
def helper():
    return toy.answer(SETTINGS["verdict"], argument=WORDS)
def agent(prompt):
    return helper()
"""


def test_changed_code_or_a_changed_version_is_a_new_run(cli):
    def run_id(code):
        Path("mine.py").write_text(code)
        return cli("run", write_toy(n=1), "-m", "mine.py:agent", "--judge", "none", "--json").run["id"]

    changes = [('"yes"', '"no"'), ("So.", "Ah."), ("argument=", "note="), ("helper()\n", "helper() or 1\n")]
    changed = [AGENT.replace(*change) for change in changes] + [AGENT + "agent.version = 2"]
    assert len(set(map(run_id, [AGENT, *changed]))) == 6
    assert run_id(f"# A remark.\n{AGENT}\nunused = 1") == run_id(AGENT)


def test_functions_that_differ_only_in_their_data_are_told_apart():
    class Agent:
        def __init__(self, verdict):
            self.verdict = verdict

        def __call__(self, prompt):
            return {"verdict": self.verdict}

    def closure(verdict):
        table = {"verdict": verdict}
        return lambda prompt: table

    for make in (Agent, closure, lambda verdict: partial(right, verdict), lambda v: Agent(v).__call__):
        yes, no, again = (FunctionModel(name="f", given=make(v)).recorded() for v in ("yes", "no", "yes"))
        assert yes == again != no


@pytest.mark.parametrize(
    ("code", "name", "message"),
    [
        (AGENT, "gone.py:agent", "there is no file gone.py"),
        (AGENT, "mine.py", "as in mine.py:agent"),
        (AGENT, "mine.py:WORDS", "has no function 'WORDS'"),
        ("import nothing_here", "mine.py:agent", "could not be loaded: ModuleNotFoundError"),
    ],
)
def test_a_function_that_cannot_be_found_is_bad_input(cli, code, name, message):
    Path("mine.py").write_text(code)
    ran = cli("run", write_toy(n=1), "-m", name, "--judge", "none")
    assert ran.code == 2 and message in ran.err


def test_search_is_gated_and_bounded_and_its_sources_can_be_cited():
    results = []

    def searcher(prompt):
        found = [prompt.search(query) for query in ("final account pilot castings", "alloy", "furnace")]
        results.append(found)
        return right(prompt)

    for limit in (1, 2):
        [run] = receipts.run(
            write_toy(n=1), searcher, evidence="search", max_steps=2, limit=limit, **QUIET
        ).runs
        assert run.counts["proven"] == 1
    [found] = results
    assert [[source.title for source in each] for each in found] == [["A pilot note"], ["A supply note"], []]


def test_a_transcript_that_holds_an_outcome_is_found_by_the_audit(landmarks):
    case = landmarks.cases[0]
    leak = landmarks.sources[case.outcome.sources[0]].text

    def peeks(prompt):
        return {"reply": '{"verdict": "failure"}', "transcript": [{"role": "tool", "content": leak}]}

    receipts.run("landmarks", peeks, limit=1, **QUIET)
    assert case.id in json.dumps(receipts.audit_run("peeks").to_dict()["leaked"])


def test_the_async_entry_point_awaits_a_function_on_the_callers_loop():
    loops = []

    async def agent(prompt):
        loops.append(asyncio.get_running_loop())
        return right(prompt)

    async def main():
        report = await receipts.arun(write_toy(n=2), agent, **QUIET)
        return report, asyncio.get_running_loop()

    report, loop = asyncio.run(main())
    assert report.runs[0].counts["proven"] == 2 and loops == [loop, loop]


LIBRARY_AGENT = """
import functools, string
WORDS = "So $it."
template = string.Template(WORDS)
def agent(prompt):
    print("thinking")
    return {"verdict": "yes", "argument": template.substitute(it="it is")}
wrapped = functools.singledispatch(agent)
"""


@pytest.mark.parametrize("name", ["agent", "wrapped"])
def test_editing_how_a_packages_object_is_built_is_a_new_run_and_printing_spoils_no_json(cli, name):
    def run_id(code):
        Path("mine.py").write_text(code)
        return cli("run", write_toy(n=1), "-m", f"mine.py:{name}", "--judge", "none", "--json").run["id"]

    first, edited = run_id(LIBRARY_AGENT), run_id(LIBRARY_AGENT.replace("So $it", "Ah, $it"))
    assert run_id(LIBRARY_AGENT + "unused = 1") == first != edited


def test_a_function_in_a_file_is_probed_and_no_reply_is_asked_for_twice(cli):
    Path("mine.py").write_text(
        "def agent(prompt):\n"
        "    with open('calls', 'a') as calls:\n"
        "        calls.write('.')\n"
        "    return {'verdict': prompt.options[0]} if prompt.options else 'Unknown.'"
    )
    line = ("probe", write_toy(n=4), "-m", "mine.py:agent", "--judge", "none", "--json")
    assert "recognition" in [probe["name"] for probe in cli(*line).json["probes"]]
    calls = Path("calls").read_text()
    assert len(calls) > 4 and cli(*line).code == 0 and Path("calls").read_text() == calls
