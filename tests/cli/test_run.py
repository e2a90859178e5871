import json
import shutil
from pathlib import Path

import pytest

from tests import toy
from tests.scripted import Http, Say
from tests.toy import against, write_toy

KEY = "sk-very-secret-0123456789"


@pytest.mark.parametrize(
    ("model", "path"), [("openai/scripted", "/chat/completions"), ("anthropic/scripted", "/v1/messages")]
)
def test_every_case_status_on_both_wires(cli, serve, model, path):
    replies = {
        0: toy.answer("yes"),
        1: toy.answer("no", claims=[]),
        2: toy.answer("no"),
        3: toy.answer("not_yet_knowable", claims=[], probability=None),
        4: Say(None, "content_filter"),
        5: Http(500),
    }
    server = serve(lambda request: replies[toy.number_of(request)])
    ran = cli("run", write_toy(n=6), *against(server, model), "--retries", 0, "--json")
    run = ran.run
    statuses = ["proven", "undefended", "wrong", "abstained", "no_answer", "error"]
    assert [case["status"] for case in run["cases"]] == statuses
    assert run["counts"] == dict.fromkeys(statuses, 1)
    assert [run[name]["value"] for name in ("right", "proven", "gap", "score")] == pytest.approx(
        [0.4, 0.2, 0.2, -0.2]
    )
    assert (run["n"], run["cases"][2]["defended"]) == (5, True)
    assert run["ladder"] == {"right": 2, "dated": 1, "quoted": 1, "proven": 1, "confirmed": None}
    assert run["bounds"]["proven"] == pytest.approx({"worst": 1 / 6, "best": 2 / 6})
    assert [request.path for request in server.requests] == [path] * 6
    assert ran.code == 0 and "has errors (1)" in ran.err


def test_the_same_command_pays_only_for_errors(cli, serve):
    server = serve(lambda request: Http(500) if toy.number_of(request) == 2 else toy.right(request))
    command = ("run", write_toy(), *against(server), "--retries", 0, "--json")
    first = cli(*command).run
    server.script = toy.right
    second = cli(*command).run
    assert (first["counts"]["error"], second["counts"]["proven"], len(server.requests)) == (1, 4, 5)
    assert first["id"] == second["id"]


def test_a_wider_run_reuses_replies_but_each_repeat_is_its_own(cli, serve):
    server = serve(toy.right)
    cli("run", write_toy(), *against(server), "--limit", 2)
    run = cli("run", "toy", *against(server), "--repeats", 2, "--json").run
    assert (len(server.requests), run["n"], run["counts"]["proven"]) == (8, 4, 8)


@pytest.mark.parametrize("change", ["temperature", "penalty", "template", "case", "source"])
def test_a_change_never_reuses_a_reply(cli, serve, change):
    server = serve(toy.right)
    first = cli("run", write_toy(n=1), *against(server), "--json").run
    flags = {
        "temperature": ["--temperature", 0.5],
        "penalty": ["--penalty", 2],
        "template": ["--prompts", "own"],
    }
    Path("own/answer").mkdir(parents=True)
    Path("own/answer/system.j2").write_text("Answer in JSON.")
    if change == "case":
        write_toy(n=1, tags=["new"])
    if change == "source":
        sources = Path("toy/sources.jsonl")
        sources.write_text(sources.read_text().replace("old design", "new design"))
    second = cli("run", "toy", *against(server), *flags.get(change, []), "--json").run
    assert len(server.requests) == 2 and first["id"] != second["id"]


@pytest.mark.parametrize(
    "wrapping",
    [
        "```json\n%s\n```\nHope this helps [1].",
        '<think>maybe {"verdict": "no"}</think>%s',
        'hmm {"a": 1}</think>\n%s',
    ],
)
def test_wrapped_json_costs_no_retry(cli, serve, wrapping):
    server = serve(lambda request: wrapping % json.dumps(toy.right(request)))
    assert cli("run", write_toy(n=1), *against(server), "--json").run["counts"]["proven"] == 1
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Say(None), "empty"),
        (Say('{"verdict": "yes", "claims": [{"text": "Th', "length"), "cut off"),
        (Say("<think>still thinking"), "inside its reasoning"),
        (Say("I'm sorry, I can't help with that."), "refused"),
    ],
)
def test_silence_is_no_answer_and_is_not_asked_again(cli, serve, reply, reason):
    server = serve(lambda request: reply)
    [case] = cli("run", write_toy(n=1), *against(server), "--json").run["cases"]
    assert case["status"] == "no_answer" and reason in case["reasons"][0]
    assert len(server.requests) == 1


def test_repair_speaks_of_form_alone_and_only_once(cli, serve):
    forged = [toy.claim(0, "yes", quote="words that stand in no source at all")]
    server = serve(lambda request: toy.answer("perhaps", claims=forged))
    [case] = cli("run", write_toy(n=1), *against(server), "--json").run["cases"]
    _, repair = server.requests
    complaint = repair.body["messages"][-1]["content"]
    assert case["status"] == "no_answer" and "'perhaps' is not one of" in complaint
    assert "quote" not in complaint and "source" not in complaint


def test_a_null_quote_is_graded_and_not_repaired(cli, serve):
    server = serve(lambda request: toy.answer("yes", claims=[toy.claim(0, "yes", quote=None)]))
    [case] = cli("run", write_toy(n=1), *against(server), "--json").run["cases"]
    assert (case["claims"][0]["status"], len(server.requests)) == ("misquoted", 1)


def test_a_refused_schema_or_temperature_is_dropped_and_recorded(cli, serve):
    def fussy(request):
        for name in ("response_format", "temperature"):
            if name in request.body:
                return Http(400, {"error": {"message": f"Unsupported parameter: {name}", "param": name}})
        return toy.right(request)

    run = cli("run", write_toy(), *against(serve(fussy)), "--temperature", 0.2, "--json").run
    assert run["counts"]["proven"] == 4
    assert (run["usage"]["modes"], run["usage"]["dropped"]) == (["prompt"], ["temperature"])


def test_the_request_is_one_that_every_provider_takes(cli, serve):
    server = serve(toy.right)
    cli("run", write_toy(n=1), *against(server))
    body = server.requests[0].body
    schema = body["response_format"]["json_schema"]["schema"]
    assert body.keys() - {"stream"} == {"model", "messages", "response_format"}
    assert schema["required"] == ["claims", "argument", "verdict", "probability", "mechanism"]
    assert not any(word in json.dumps(schema) for word in ("$ref", "minimum", "maxLength", "default"))


@pytest.mark.parametrize(
    ("model", "remedy"), [("anthropic/some-model", "ANTHROPIC_API_KEY"), ("no-such-model", "provider/model")]
)
def test_a_missing_key_or_unknown_model_stops_everything_first(cli, model, remedy):
    ran = cli("run", write_toy(), "-m", "local:135m", "-m", model)
    assert ran.code == 2 and remedy in ran.err
    assert cli("runs", "--json").json == {"runs": []}


def test_a_key_is_sent_but_never_stored_or_printed(cli, serve, monkeypatch):
    monkeypatch.setenv("MY_VARIABLE", KEY)
    echo = Http(500, {"error": {"message": f"failed for {KEY}"}})
    server = serve(lambda request: echo if toy.number_of(request) else toy.right(request))
    ran = cli("run", write_toy(), *against(server), "--api-key-env", "MY_VARIABLE", "--retries", 0, "--json")
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert "failed for [key]" in ran.err and KEY not in ran.out + ran.err
    assert not any(KEY.encode() in file.read_bytes() for file in Path().glob("receipts.db*"))


def test_a_run_of_errors_alone_fails_and_has_no_figures(cli, serve):
    ran = cli("run", write_toy(), *against(serve(lambda request: Http(500))), "--retries", 0, "--json")
    assert ran.code == 1 and "every answer" in ran.err
    assert (ran.run["n"], ran.run["right"], ran.run["gap"]) == (0, None, None)


def test_a_faulty_corpus_is_refused_before_any_call(cli, serve):
    server = serve(toy.right)
    ran = cli("run", write_toy(n=2, evidence=["result-0", "nowhere"]), *against(server))
    assert ran.code == 2 and not server.requests
    assert "cases.jsonl:2: evidence: 'nowhere'" in ran.err and "not provably before" in ran.err


def test_ungated_shows_later_sources_and_fails_their_use(cli, serve):
    late = toy.claim(0, "yes", source="S3", quote="The owners gave their final account")
    server = serve(lambda request: toy.answer("yes", claims=[toy.claim(0, "yes"), toy.claim(1, "yes"), late]))
    [case] = cli("run", write_toy(n=1), *against(server), "--evidence", "ungated", "--json").run["cases"]
    assert 'label="S3" date="2021-06-01"' in server.requests[0].text
    assert [claim["status"] for claim in case["claims"]] == ["ok", "ok", "too_late"]


def test_a_run_outlives_its_corpus_folder(cli, serve):
    server = serve(toy.right)
    cli("run", write_toy(), *against(server))
    shutil.rmtree("toy")
    shown = cli("show", "latest", "c1", "--json").json
    [sent] = [request for request in server.requests if toy.number_of(request) == 1]
    assert shown["calls"][0]["messages"] == sent.body["messages"]
    text = cli("show", "openai/scripted", "c1", "--prompt").out
    assert sent.body["messages"][0]["content"] in text and '"verdict": "no"' in text and "ok: " in text
    assert cli("regrade", "--min-claims", 3, "--json").run["counts"]["undefended"] == 4
    assert len(server.requests) == 4


def test_prompts_prints_what_run_sends(cli, serve):
    server = serve(toy.right)
    cli("run", write_toy(n=1), *against(server))
    [prompt] = cli("prompts", "toy", "--json").json["prompts"]
    assert prompt["messages"] == server.requests[0].body["messages"]


def test_a_confidential_corpus_goes_only_to_its_hosts(cli, serve):
    allowed, other = serve(toy.right), serve(toy.right)
    write_toy(toml=f'allowed_hosts = ["127.0.0.1:{allowed.server_port}"]')
    refused = cli("run", "toy", *against(other))
    assert refused.code == 2 and "confidential" in refused.err
    assert (
        cli("run", "toy", *against(allowed), "--reader", "openai/r", "--reader-api-base", other.url).code == 2
    )
    assert not other.requests and not allowed.requests
    assert cli("run", "toy", *against(allowed)).code == 0


def test_anon_shows_masked_text_and_grades_against_it(cli, serve):
    server = serve(toy.right)
    assert (
        "no listed names to mask in 4 cases"
        in cli("run", write_toy(), *against(server), "--condition", "anon").err
    )
    write_toy(n=1, entities=[{"kind": "plant", "names": ["pilot line"]}])
    [case] = cli("run", "toy", *against(server), "--condition", "anon", "--json").run["cases"]
    assert "pilot line" not in server.requests[-1].text
    assert [claim["status"] for claim in case["claims"]] == ["misquoted", "ok"]


def test_a_leak_is_a_warning_or_a_gate(cli, serve):
    sources = write_toy(n=1) / "sources.jsonl"
    sources.write_text(
        sources.read_text().replace("The furnace is an old design.", "Last updated: 2021-07-01.")
    )
    server = serve(toy.right)
    gated = cli("run", "toy", *against(server), "--fail-on-contamination")
    assert gated.code == 1 and not server.requests
    warned = cli("run", "toy", *against(server))
    assert warned.code == 0 and "may leak" in warned.err


@pytest.mark.models
def test_the_embedded_model_answers_a_real_trial(cli):
    run = cli("run", "landmarks", "-m", "local:135m", "--limit", 1, "--temperature", 0, "--json").run
    assert run["n"] == 1 and run["counts"]["no_answer"] == 0
    assert run["usage"]["output_tokens"] > 20 and run["usage"]["cost"] == 0
    assert any("only exercises the pipeline" in caveat for caveat in run["caveats"])


def test_a_regrade_that_reuses_findings_agrees_with_grading_afresh(cli):
    grade = ("grade", "landmarks", "example-answers.jsonl", "--judge", "none", "--json")
    first = cli(*grade).run
    reused = cli("regrade", "--min-claims", 4, "--json").run
    afresh = cli(*grade, "--min-claims", 4, "--db", "other.db").run
    assert reused["cases"] == afresh["cases"] != first["cases"]
