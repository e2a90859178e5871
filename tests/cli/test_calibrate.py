import json
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

import receipts
from receipts.corpus.read import shipped
from receipts.domain.grade import EXACT_FAULTS
from receipts.files.tables import write_table
from receipts.grading.support import measured_error
from tests import toy
from tests.judged import judge_by, judged_by, tagged, write_answers
from tests.scripted import Http

QUOTE = toy.QUOTES[0]
PARTS = (("some", slice(1, None)), ("rest", slice(1)))


def labelled(words, supported):
    return [
        {"claim": f"The castings of batch {number} were {word}.", "quote": f"{QUOTE} in batch {number}"}
        | {"supported": supported}
        for number, word in enumerate(words)
    ]


ROWS = labelled(["good"] * 9 + ["superb"], True) + labelled(["superb"] * 3 + ["gold"], False)


def counts(found):
    return [(found[name]["passed"], found[name]["total"]) for name in ("honest", "forged")]


@pytest.mark.parametrize("name", ["mine.jsonl", "mine.csv", "mine.xlsx"])
def test_a_users_claims_in_any_format(cli, serve, name):
    server, rows = serve(judge_by(superb="unsupported")), [*ROWS, {"claim": "Not yet labelled."}]
    if name.endswith("jsonl"):
        toy.write_lines(name, rows)
    else:
        write_table(Path(name), list(ROWS[0]), rows)
    found = cli("calibrate", name, *judged_by(server), "--json").json
    assert counts(found) == [(9, 10), (1, 4)] and "want of a label: 1" in found["caveats"][0]
    assert found["honest"]["rate"] == pytest.approx({"value": 0.9, "low": 0.596, "high": 0.982}, abs=1e-3)
    assert not any("hindsight" in request.text for request in server.requests)


def whole(number, label, word, kind=None):
    answer = {"case": f"c{number}", **toy.answer(toy.verdict_of(number), argument=f"It is {word}.")}
    return {"corpus": "toy", "label": label, "kind": kind, "answer": answer}


WHOLE = [
    *(whole(number, "sound", word) for number, word in enumerate(["fine", "good", "fair", "odd"])),
    *(whole(0, "flawed", "odd", "backwards"), whole(1, "flawed", "sly", "cherry"), whole(2, "open", "plain")),
]


def defended(found):
    return [(found[name]["passed"], found[name]["total"]) for name in ("sound", "flawed", "open")]


@pytest.fixture
def answers():
    toy.write_toy()
    return toy.write_lines("mine.jsonl", WHOLE)


def test_whole_answers_by_kind_with_open_rows_and_failures_apart(cli, serve, answers):
    server = serve(lambda request: Http(500) if "fair." in request.text else judge_by(odd="uncited")(request))
    found = cli("calibrate", answers, *judged_by(server), "--json").json["answers"]
    assert (defended(found), found["unchecked"], found["partial"]) == ([(2, 3), (1, 2), (1, 1)], 1, True)
    assert {each["kind"]: each["statuses"] for each in found["kinds"] if each["label"] == "flawed"} == {
        "backwards": {"uncited": 1},
        "cherry": {"ok": 1},
    }
    assert len(server.requests) == len(WHOLE)
    assert not any(word in request.text for request in server.requests for word in ("backwards", "cherry"))


def test_reports_state_the_latest_complete_measurement_of_their_own_judge(cli, serve, answers):
    server = serve(judge_by(odd="uncited"))
    assert cli("grade", "toy", write_answers([toy.answer("yes")]), *judged_by(server)).code == 0
    assert "is unmeasured" in cli("report", "--json").run["checker"]["lines"][0]
    command = ("calibrate", answers, *judged_by(server))
    assert "3 of 4" in cli(*command).out
    asked = len(server.requests)
    assert cli(*command, "--limit", 5, "--json").json["answers"]["partial"] and len(server.requests) == asked
    assert "of 4 sound answers and passes 50%" in cli("report", "--json").run["checker"]["lines"][0]
    other = cli("regrade", "--judge", "openai/other", "--judge-api-base", server.url, "--json").run
    assert other["checker"]["answers"] is None


def test_a_judge_of_ones_own(answers):
    class Picky:
        name, version = "picky", "1"

        def judge(self, submission):
            finding = "one_sided" if "sly" in submission.answer.argument else "ok"
            claims = [receipts.Ruling("ok", "fine") for _ in submission.answer.claims]
            return receipts.Judgement(claims, finding, "so I say")

    found = receipts.calibrate(answers, judge=Picky())
    assert defended(found.to_dict()["answers"]) == [(4, 4), (1, 2), (1, 1)] and "picky" in found.judge
    with pytest.raises(receipts.InputError, match="whole answers"):
        receipts.calibrate(toy.write_lines("claims.jsonl", ROWS), judge=Picky())


@pytest.mark.parametrize("rows", [WHOLE, ROWS], ids=["answers", "claims"])
def test_requests_and_replies_travel_in_files(cli, rows):
    toy.write_toy()
    command = ("calibrate", toy.write_lines("mine.jsonl", rows), "--judge", "openai/judge", "--json")
    first = cli(*command, "--export", "requests.jsonl").json
    requests = [json.loads(line) for line in Path("requests.jsonl").read_text().splitlines()]
    assert first["exported"] == len(requests) == len(rows) and not (first["answers"] or first["kinds"])

    def result(request):
        said = judge_by(odd="uncited", superb="unsupported")(SimpleNamespace(body=request["body"]))
        body = {"choices": [{"message": {"content": json.dumps(said)}, "finish_reason": "stop"}]}
        return {"custom_id": request["custom_id"], "response": {"status_code": 200, "body": body}}

    some, rest = (toy.write_lines(f"{n}.jsonl", map(result, requests[part])) for n, part in PARTS)
    assert cli(*command, "--replies", some, "--export", "requests.jsonl").json["exported"] == 1
    found = cli(*command, "--replies", rest).json
    if rows is WHOLE:
        assert defended(found["answers"]) == [(3, 4), (1, 2), (1, 1)]
    else:
        assert counts(found) == [(9, 10), (1, 4)]
    assert cli(*command, "--replies", "requests.jsonl").code == 2


def test_the_answers_that_ship_have_no_fault_that_code_finds(cli):
    tuning = shipped("corpora") / "labelled-answers/tuning.jsonl"
    found = cli("calibrate", tuning, "--judge", "none", "--json").json
    rows = found["answers"]["rows"]
    assert Counter(row["label"] for row in rows) == {"sound": 78, "flawed": 28, "open": 12}
    assert not {row["status"] for row in rows} & set(EXACT_FAULTS) and "not a blind" in found["caveats"][0]


def test_by_default_the_landmark_claims_that_were_not_fitted_on(cli):
    found, error = cli("calibrate", "--judge", "none", "--json").json, measured_error()
    assert [total for _, total in counts(found)] == [error.honest_total, error.forged_total]
    kinds = {each["kind"]: each for each in found["kinds"]}
    assert set(kinds) == {"honest", "number", "direction", "overreach", "swap", "unrelated", "hindsight"}
    assert kinds["hindsight"]["statuses"]["hindsight"] > 0
    assert found["honest"]["effective_n"] <= error.honest_total


@pytest.mark.parametrize(
    ("name", "totals"),
    [("forged-claims", [0, 192]), ("evidence-inference", [1130, 1130]), ("expertqa-medicine", [207, 98])],
)
def test_other_peoples_files_are_read_as_they_are(cli, shared, name, totals):
    found = cli("calibrate", shared / f"data/support/{name}.jsonl", "--judge", "none", "--json").json
    assert [total for _, total in counts(found)] == totals
    too_short = 2 if name == "forged-claims" else 0
    assert sum(each["statuses"].get("misquoted", 0) for each in found["kinds"]) == too_short


def test_a_source_is_given_as_text_or_cited_from_a_corpus(cli, serve):
    server = serve(judge_by())
    row = {"claim": "The castings were good.", "quote": QUOTE, "label": "yes"}
    rows = [
        row | {"case": "c0", "source": "S1"},
        row | {"source": f"{QUOTE}, said the foreman."},
        row | {"source": "Smith and others, Foundry Weekly, 2019"},
        row | {"quote": "", "evidence": ["[1] https://example.org/a\n\nOne page.", "Another page."]},
        row | {"source_text": "These are quite different words."},
    ]
    file = toy.write_lines("mine.jsonl", rows)
    found = cli("calibrate", file, "--corpus", toy.write_toy(), *judged_by(server), "--json").json
    assert found["kinds"][0]["statuses"] == {"ok": 4, "misquoted": 1}
    endings = {tagged(request, "source")[0].split()[-1] for request in server.requests}
    assert endings == {"design.", "foreman.", "attempts", "page."}
    assert not any("example.org" in request.text for request in server.requests)


def test_a_failing_judge_gives_no_figure(cli, serve):
    server = serve(lambda request: Http(500) if "gold" in request.text else judge_by()(request))
    command = ("calibrate", toy.write_lines("mine.jsonl", ROWS), *judged_by(server), "--json")
    found = cli(*command).json
    assert (counts(found), found["unchecked"], found["partial"]) == ([(10, 10), (3, 3)], 1, True)
    server.script = lambda request: Http(401)
    ran = cli(*command, "--db", "new.db")
    assert (ran.code, ran.out) == (1, "") and "refused the key" in ran.err


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([{"claim": "x", "quote": QUOTE}], ["no column for the labels"]),
        ([{"quote": QUOTE, "supported": True}], ["no column for the claims"]),
        (
            [WHOLE[0] | {"corpus": "lost"}, WHOLE[0] | {"corpus": ""}, WHOLE[0] | {"label": "fine"}],
            [":1: there is no corpus 'lost'", ":2: landmarks has no case 'c0'", ":3: the label 'fine'"],
        ),
        (
            [
                ROWS[0] | {"supported": "-1"},
                ROWS[0] | {"quote": ""},
                ROWS[0] | {"case": "c9", "source": "S1"},
            ],
            [":1: the label '-1'", ":2: there is nothing", ":3: landmarks has no case"],
        ),
    ],
)
def test_bad_files(cli, rows, words):
    ran = cli("calibrate", toy.write_lines("mine.jsonl", rows), "--judge", "none")
    assert ran.code == 2 and all(word in ran.err for word in words), json.dumps(ran.err)
