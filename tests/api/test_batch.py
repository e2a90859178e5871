import json
import sqlite3
from pathlib import Path

import pytest

from receipts.api.run import plan_regrade
from receipts.runner import batch
from tests import toy
from tests.judged import judge_by, write_answers
from tests.scripted import Request, Say, anthropic_body, openai_body
from tests.toy import against, write_lines, write_toy

SHIPPED = sorted(path.parent.name for path in Path(__file__).parents[2].glob("corpora/*/cases.jsonl"))
EXPORT = ("batch", "export", "toy", "-m", "openai/gpt-4o-mini", "--judge", "none", "--out", "requests.jsonl")


def exported():
    return [json.loads(line) for line in Path("requests.jsonl").read_text().splitlines()]


def result(line, script=toy.right):
    request = Request(line["url"], {}, line["body"])
    body = openai_body(request, Say(json.dumps(script(request))))
    return {"custom_id": line["custom_id"], "response": {"status_code": 200, "body": body}, "error": None}


def test_results_come_back_out_of_order_with_failures_and_repairs(cli):
    write_toy(n=6)
    assert cli(*EXPORT).code == 0
    lines = sorted(exported(), key=lambda line: toy.number_of(Request("", {}, line["body"])))
    assert {(line["method"], line["url"], line["body"]["model"]) for line in lines} == {
        ("POST", "/v1/chat/completions", "gpt-4o-mini")
    }
    results = [
        *map(result, lines[:2]),
        result(lines[2], lambda request: {"verdict": "perhaps"}),
        {
            "custom_id": lines[3]["custom_id"],
            "response": None,
            "error": {"code": "batch_expired", "message": "late"},
        },
        {
            "custom_id": lines[4]["custom_id"],
            "response": {"status_code": 500, "body": {"error": {"message": "oops"}}},
        },
    ]
    run = cli("batch", "import", write_lines("results.jsonl", results[::-1]), "--json").run
    assert (run["counts"]["proven"], run["counts"]["error"], run["missing"]) == (2, 2, 2)
    assert run["usage"]["cost"] > 0

    cli(*EXPORT)
    assert sorted(len(line["body"]["messages"]) for line in exported()) == [2, 2, 2, 4]
    write_lines("more.jsonl", map(result, exported()))
    again = cli("batch", "import", "more.jsonl", "results.jsonl", "--json").run
    assert (again["id"], again["counts"]["proven"]) == (run["id"], 6)
    assert cli(*EXPORT, "--json").json["requests"] == 0


def test_a_live_run_reuses_batch_replies(cli, serve):
    server = serve(toy.right)
    cli("batch", "export", write_toy(), *against(server), "--out", "requests.jsonl")
    cli("batch", "import", write_lines("results.jsonl", map(result, exported()[:3])))
    assert cli("run", "toy", *against(server), "--json").run["counts"]["proven"] == 4
    assert [request.body["messages"] for request in server.requests] == [exported()[3]["body"]["messages"]]


def test_a_faulty_line_is_named_and_the_others_are_kept(cli):
    write_toy()
    cli(*EXPORT)
    wrong_file = cli("batch", "import", "requests.jsonl")
    assert wrong_file.code == 2 and "file of requests" in wrong_file.err
    write_lines("results.jsonl", [result(exported()[0]), result(exported()[1]) | {"custom_id": "stranger"}])
    ran = cli("batch", "import", "results.jsonl", "--json")
    assert ran.code == 1 and "results.jsonl:2: custom_id" in ran.err and ran.run["counts"]["proven"] == 1


def abstains(request):
    return toy.answer("not_yet_knowable", claims=[])


@pytest.mark.parametrize("corpus", [*SHIPPED, "generated"])
def test_a_batch_makes_the_round_trip(cli, corpus):
    cli("corpus", "generate", "--seed", 1, "-n", 3, "--out", "generated")
    command = (*EXPORT[:2], corpus, *EXPORT[3:], "--limit", 3)
    assert cli(*command).code == 0
    ran = cli(
        "batch", "import", write_lines("out.jsonl", [result(line, abstains) for line in exported()]), "--json"
    )
    assert ran.run["counts"]["abstained"] == 3 and "other prompts" not in ran.err
    assert len(cli("runs", "--json").json["runs"]) == 1 and cli(*command, "--json").json["requests"] == 0


def test_a_batch_exported_under_other_prompts_still_yields_its_answers(cli):
    Path("older/answer").mkdir(parents=True)
    Path("older/answer/system.j2").write_text(
        "Answer in JSON.{% for name, meaning in levers.items() %}\n- {{ name }}: {{ meaning }}{% endfor %}"
    )
    write_toy(toml='[levers]\nsupply = "Parts"\ndemand = "Orders"')
    cli(*EXPORT, "--prompts", "older", "--repeats", 2)
    # Now the database is as 0.1.0 left it, with prompts that no longer ship and the levers' order lost.
    with sqlite3.connect("receipts.db") as db:
        db.execute("UPDATE runs SET body = json_remove(body, '$.prompt_overrides')")
        db.execute("UPDATE documents SET body = json_remove(body, '$.levers') WHERE body LIKE '{\"info\"%'")
        db.execute("DELETE FROM notes")
    [before] = cli("runs", "--json").json["runs"]
    ran = cli("batch", "import", write_lines("results.jsonl", map(result, exported()[1:])), "--json")
    assert (ran.run["id"], ran.run["counts"]["proven"], ran.run["missing"]) == (before["id"], 7, 1)
    assert "other prompts" in ran.err and len(cli("runs", "--json").json["runs"]) == 1


def test_a_judge_rules_on_imported_answers_through_files(cli):
    answers = write_answers([toy.answer("yes"), toy.answer("no", argument="It is merely a hunch.")])
    cli("grade", write_toy(), answers, "--judge", "none")
    judge = ("--judge", "openai/gpt-4o-mini")
    planned = plan_regrade(judge=judge[1])
    assert cli("batch", "export", "--run", "latest", *judge, "--out", "requests.jsonl").code == 0
    assert planned.calls == len(exported()) == 2 and planned.cost > 0
    assert cli("report", "--json").run["counts"]["proven"] == 2

    rulings = [result(line, judge_by(hunch="does_not_follow")) for line in exported()]
    half = cli("batch", "import", write_lines("first.jsonl", rulings[:1]), "--json")
    assert half.run["counts"]["error"] == 1 and "still needs: 1" in half.err
    run = cli("batch", "import", write_lines("second.jsonl", rulings[1:]), "--json").run
    assert [case["status"] for case in run["cases"]] == ["proven", "undefended"] and not run["provisional"]
    assert cli("batch", "export", "--run", "latest", "--out", "more.jsonl", "--json").json["requests"] == 0


def line_for(cli, model, *flags):
    ran = cli(*EXPORT[:4], model, *EXPORT[5:], "--limit", 1, *flags)
    assert ran.code == 0, ran.err
    return exported()[0]


def test_each_service_gets_lines_that_it_takes(cli):
    write_toy()
    body = line_for(cli, "openai/gpt-5", "--temperature", 0, "--reasoning-effort", "high", "--max-tokens", 9)[
        "body"
    ]
    assert body.keys() == {
        "model",
        "messages",
        "response_format",
        "reasoning_effort",
        "max_completion_tokens",
    }
    run = cli("batch", "import", write_lines("results.jsonl", map(result, exported())), "--json").run
    assert run["usage"]["dropped"] == ["temperature"]

    line = line_for(cli, "openai/gpt-5-pro", "--reasoning-effort", "high")
    assert line["url"] == "/v1/responses" and line["body"].keys() == {"model", "input", "text", "reasoning"}
    azure = line_for(cli, "azure/deployed", "--api-base", "http://localhost:1", "--max-tokens", 9)["body"]
    assert azure["max_completion_tokens"] == 9 and "max_tokens" not in azure
    extra = ("--param", 'extra_body={"top_k": 4, "api_key": "hush-hush"}', "--param", "drop_params=true")
    assert line_for(cli, "hosted_vllm/m", *extra)["body"].keys() == {
        "model",
        "messages",
        "response_format",
        "top_k",
    }

    refused = cli(*EXPORT[:4], "gemini/gemini-2.5-pro", *EXPORT[5:])
    assert refused.code == 2 and "another format" in refused.err


def test_anthropics_format_makes_the_round_trip_at_the_price_given(cli):
    write_toy()
    line = line_for(cli, "anthropic/claude-sonnet-4-5", "--input-price", 1, "--output-price", 1)
    assert line.keys() == {"custom_id", "params"}
    assert line["params"].keys() == {"model", "max_tokens", "system", "messages", "output_config"}
    request = Request("", {}, line["params"])
    message = anthropic_body(request, Say(json.dumps(toy.right(request))))
    results = [{"custom_id": line["custom_id"], "result": {"type": "succeeded", "message": message}}]
    run = cli("batch", "import", write_lines("results.jsonl", results), "--json").run
    assert run["counts"]["proven"] == 1
    assert run["usage"]["cost"] == pytest.approx(sum(message["usage"].values()) / 1e6)


@pytest.mark.parametrize("limits", [(2, 10**9), (100, 20_000)])
def test_a_batch_is_split_at_the_services_limits(cli, monkeypatch, limits):
    monkeypatch.setitem(batch.LIMITS, "openai", limits)
    write_toy(n=9)
    files = [Path(name).read_bytes() for name in cli(*EXPORT, "--json").json["files"]]
    assert len(files) > 1 and sum(data.count(b"\n") for data in files) == 9
    assert all(data.count(b"\n") <= limits[0] and len(data) <= limits[1] for data in files)
