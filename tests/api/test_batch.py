import json
from pathlib import Path

from tests import toy
from tests.scripted import Request, Say, openai_body
from tests.toy import against, write_lines, write_toy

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
