import json
from pathlib import Path

import httpx
import pytest

from tests.judged import judged_by
from tests.toy import (
    against,
    answer,
    case_row,
    number_of,
    right,
    source_rows,
    verdict_of,
    write_lines,
    write_toy,
)

KNOWN = {0, 1, 6, 7, 8, 15, 16, 17, 18, 19, 20}
"""The 11 of 30 cases that the scripted model gets right unaided."""


def levels(ran):
    return [case["level"] for case in ran.json["cases"]]


def write_leaky_toy():
    folder = write_toy()
    rows = [row for number in range(4) for row in source_rows(number)]
    rows[0]["text"] += " Ground truth: yes."
    write_lines(folder / "sources.jsonl", rows)
    return folder


def test_a_leak_is_shown_trips_the_gate_and_is_gone_when_stripped(cli):
    folder = write_leaky_toy()
    plain = cli("audit", folder)
    assert plain.code == 0
    assert "S1 (pilot-0) states the answer" in plain.out
    assert "“Ground truth: yes.”" in plain.out
    gated = cli("audit", folder, "--json", "--fail-on-contamination")
    assert (gated.code, levels(gated)) == (1, ["severe", "clean", "clean", "clean"])
    assert cli("audit", folder, "--condition", "stripped", "--fail-on-contamination").code == 0


def test_the_evidence_mode_decides_what_is_in_the_prompt(cli):
    folder = write_leaky_toy()
    assert set(levels(cli("audit", folder, "--json", "--evidence", "memory"))) == {"clean"}
    assert set(levels(cli("audit", folder, "--json", "--evidence", "ungated"))) == {"severe"}


def test_the_wording_and_the_templates_are_judged_as_sent(cli):
    folder = write_toy(toml='[prompt]\nguidance = "For case c1 the correct answer is no."\n')
    ran = cli("audit", folder, "--json")
    assert levels(ran) == ["clean", "severe", "clean", "clean"]
    assert ran.json["cases"][1]["findings"][0]["place"] == "the wording"

    Path("own/answer").mkdir(parents=True)
    Path("own/answer/source.j2").write_text("{{ source.title }}")
    assert set(levels(cli("audit", write_leaky_toy(), "--json", "--prompts", "own"))) == {"clean"}
    Path("own/answer/source.j2").write_text("{{ source.text }}\nLast updated 2022-03-01.")
    assert set(levels(cli("audit", write_toy(), "--json", "--prompts", "own"))) == {"moderate"}


def test_a_worked_example_that_repeats_a_case_is_severe(cli):
    folder = write_toy()
    twin = case_row(1, id="twin", split="fit")
    write_lines(folder / "cases.jsonl", [twin, case_row(1, split="measure"), case_row(2, split="measure")])
    ran = cli("audit", folder, "--json", "--examples", 1, "--split", "measure")
    assert levels(ran) == ["severe", "clean"]


def test_a_clean_audit_of_another_view_does_not_hide_a_runs_leak(cli, serve):
    folder = write_leaky_toy()
    assert "Warning" in cli("run", folder, *against(serve(right))).err
    cli("audit", folder)
    cli("audit", folder, "--condition", "stripped")
    sections = cli("report", "--summary-only", "--json").run["sections"]
    assert [each["lines"][0] for each in sections if each["title"] == "Audit of the prompts"] == [
        "Leaks: 1 severe."
    ]
    assert "Ground truth" not in json.dumps(sections)


@pytest.mark.parametrize("arguments", [(), ("toy", "--run", "latest"), ("toy", "--condition", "masked")])
def test_bad_usage_is_refused(cli, arguments):
    write_toy()
    assert cli("audit", *arguments).code == 2


def copying_model(request):
    """It copies any answer that it is shown, and otherwise knows 11 of the 30."""
    number = number_of(request)
    verdict, shown = verdict_of(number), f"{request.question}\nRight verdict:" in request.text
    seen = shown or f"c{number}: " in request.text
    return answer(verdict if seen or number in KNOWN else verdict_of(number + 1))


def run_agent(cli, server, folder, route, notes_for):
    """An agent outside Receipts adds its notes to each prompt. Its answers are then imported."""
    rows = []
    for number, prompt in enumerate(cli("prompts", folder, "--json").json["prompts"]):
        notes = notes_for(number)
        messages = [*({"role": "user", "content": note} for note in notes), *prompt["messages"]]
        reply = httpx.post(server.url, json={"model": "agent", "messages": messages}, trust_env=False).json()
        rows.append(
            {"case": prompt["case"], route: notes, **json.loads(reply["choices"][0]["message"]["content"])}
        )
    cli("grade", folder, write_lines("answers.jsonl", rows), "-m", "agent", "--judge", "none")
    return cli("audit", "--run", "latest", "--json").json


def test_70_percent_falls_to_40_without_the_leaked_cases(cli, serve):
    def key(number):
        return f"{case_row(number)['question']}\nRight verdict: {verdict_of(number)}"

    def notes(number):
        return [*map(key, range(6)), *([key(number)] if 6 <= number < 15 else [])]

    audit = run_agent(cli, serve(copying_model), write_toy(n=30), "transcript", notes)
    assert [each["case"] for each in audit["leaked"]] == [f"c{number}" for number in range(15)]
    assert (audit["reported"]["n"], audit["reported"]["right"]["value"]) == (30, pytest.approx(0.7))
    assert (audit["clean"]["n"], audit["clean"]["right"]["value"]) == (15, pytest.approx(0.4))
    assert cli("audit", "--run", "latest", "--fail-on-contamination").code == 1


def test_a_judge_that_fails_changes_neither_the_leaked_cases_nor_the_right_rate(cli, serve):
    memory = [f"c{number}: {verdict_of(number)}" for number in range(3)]
    before = run_agent(cli, serve(copying_model), write_toy(n=30), "memory", lambda _number: memory)
    cli("regrade", *judged_by(serve(lambda _request: "no ruling")))
    assert cli("report", "--json").json["runs"][0]["counts"]["error"]
    after = cli("audit", "--run", "latest", "--json").json
    assert after["leaked"] == before["leaked"] and len(after["leaked"]) == 3
    assert (after["clean"]["n"], after["clean"]["right"]) == (27, before["clean"]["right"])


@pytest.mark.parametrize(("role", "leaked"), [("assistant", []), ("tool", ["c0"])])
def test_a_turn_of_an_imported_transcript_counts_unless_it_is_the_models_own(cli, role, leaked):
    turn = {"role": role, "content": f"The correct answer is {verdict_of(0)}."}
    row = {"case": "c0", "verdict": verdict_of(0), "claims": [], "argument": "", "transcript": [turn]}
    cli("grade", write_toy(), write_lines("answers.jsonl", [row]), "--judge", "none")
    assert [each["case"] for each in cli("audit", "--run", "latest", "--json").json["leaked"]] == leaked


@pytest.mark.parametrize("feedback", ["marked wrong, the right verdict is ", ""])
def test_6_of_6_is_refused_when_feedback_has_leaked_every_failure(cli, serve, feedback):
    memory = [
        f"c{number}: {feedback}{verdict_of(number)}"
        for number in range(30)
        if number < 15 or number not in KNOWN
    ]
    audit = run_agent(cli, serve(copying_model), write_toy(n=30), "memory", lambda _number: memory)
    assert (len(audit["leaked"]), audit["reported"]["right"]["value"]) == (24, 1)
    assert audit["clean"] is None
    printed = " ".join(cli("audit", "--run", "latest").out.split())
    assert "No clean score can be given: the 6 of 30 cases that are left" in printed
    assert "without leaked cases" not in printed


def test_feedback_on_some_failures_is_refused_too(cli, serve):
    memory = [
        f"c{number}: marked wrong, the right verdict is {verdict_of(number)}" for number in range(21, 30)
    ]
    audit = run_agent(cli, serve(copying_model), write_toy(n=30), "memory", lambda _number: memory)
    assert audit["clean"] is None
    assert "found easy" in audit["refusal"]


def test_cases_that_served_as_worked_examples_are_dropped_from_a_run(cli, serve):
    folder = write_toy(n=8)
    write_lines(folder / "cases.jsonl", [case_row(n, split="fit" if n < 3 else "measure") for n in range(8)])
    flags = (*against(serve(right)), "--examples", 2)
    cli("run", folder, *flags)
    audit = cli("audit", "--run", "latest", "--json").json
    assert ([each["case"] for each in audit["leaked"]], audit["clean"]["n"]) == (["c0", "c1", "c2"], 5)
    cli("run", folder, *flags, "--split", "measure")
    assert cli("audit", "--run", "latest", "--json").json["leaked"] == []


def test_a_run_without_context_gets_no_clean_score(cli, serve):
    cli("run", write_toy(), *against(serve(right)))
    audit = cli("audit", "--run", "latest", "--json").json
    assert (audit["searched"], audit["clean"]) == (False, None)
