import pytest

from tests import toy
from tests.judged import judge_by, judged_by, tagged, write_answers
from tests.scripted import Http

LEAK = toy.claim(0, "yes", text="The owners gave their account.", source="result-0")
ANSWERS = [toy.answer("yes", claims=[*toy.answer("yes")["claims"], LEAK], probability=0.9), toy.answer("no")]


def additive(request):
    claims = " ".join(tagged(request, "claim"))
    return {"probability": 0.5 + 0.3 * ("owners" in claims) + 0.1 * ("pilot" in claims)}


@pytest.fixture
def server(cli, serve):
    server = serve(lambda request: ANSWERS[toy.number_of(request)])
    cli("run", toy.write_toy(n=2), *toy.against(server), "--temperature", 0.2)
    server.requests.clear()
    server.script = additive
    return server


def test_the_calls_are_stated_first_and_the_weights_are_kept(cli, server):
    assert "up to 10 calls" in cli("weigh", "--dry-run").out and not server.requests
    ran = cli("weigh", "--json")
    found, [leaky, clean] = ran.json, ran.json["answers"]
    assert "up to 10 calls" in ran.err and len(server.requests) == 10
    assert {request.body["temperature"] for request in server.requests} == {0.2}
    assert leaky["values"] == pytest.approx([0.1, 0, 0.3]) and clean["values"] is None
    assert (leaky["leak_share"], leaky["v_empty"], leaky["v_all"]) == pytest.approx((0.75, 0.6, 1))
    figures = (found["leak_share"]["value"], found["plain_share"], found["v_empty"])
    assert figures == pytest.approx((0.375, 1 / 6, 0.7))
    assert cli("weigh", "--json").json == found and len(server.requests) == 10
    assert "v(∅) = 0.70" in cli("report").out


def test_a_model_that_ignores_its_claims_shows_in_v_of_nothing(cli, server):
    server.script = lambda request: {"probability": 0.9}
    ran = cli("weigh", "--json")
    assert (ran.json["answers"][0]["leak_share"], ran.json["answers"][0]["v_empty"]) == (None, 1)
    assert "no claim moved the model" in cli("report").out


def test_failed_calls_are_told_and_tried_again(cli, server):
    server.script = lambda r: Http(500) if len(tagged(r, "claim")) == 3 else additive(r)
    assert "may be too low" in cli("weigh", "--retries", 0).out
    server.script = additive
    assert cli("weigh", "--json").json["answers"][0]["error"] is None and len(server.requests) == 11


def test_answers_made_elsewhere_need_a_model(cli, serve):
    server = serve(additive)
    cli("grade", toy.write_toy(), write_answers([ANSWERS[0] | {"probability": None}]), "--judge", "none")
    refused = cli("weigh")
    assert refused.code == 2 and "-m" in refused.err
    found = cli("weigh", "-m", "openai/scripted", "--api-base", server.url, "--json").json
    assert (found["leak_share"]["value"], found["v_all"]) == (pytest.approx(0.75), None)


def test_an_answer_with_unchecked_claims_is_not_counted_as_free_of_leaks(cli, serve, server):
    rule = judge_by()
    judge = serve(lambda request: Http(500) if "no" in str(tagged(request, "verdict")) else rule(request))
    cli("regrade", *judged_by(judge))
    found = cli("weigh", "--json").json
    assert (found["leak_share"]["value"], found["unchecked"]) == (pytest.approx(0.75), 1)
    assert "a claim was not checked: 1 answer" in " ".join(cli("weigh").out.split())
