import json
from pathlib import Path

import pytest

from receipts.files.tables import write_table
from receipts.grading.support import measured_error
from tests import toy
from tests.judged import judge_by, judged_by, tagged, write_answers
from tests.scripted import Http

QUOTE = toy.QUOTES[0]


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


def test_reports_state_the_latest_whole_measurement_of_their_own_judge(cli, serve):
    server = serve(judge_by(superb="unsupported"))
    cli("grade", toy.write_toy(), write_answers([toy.answer("yes")]), *judged_by(server))
    assert "is unmeasured" in cli("report").out
    command = ("calibrate", toy.write_lines("mine.jsonl", ROWS), *judged_by(server))
    assert "9 of 10" in cli(*command).out
    asked = len(server.requests)
    assert cli(*command, "--limit", 5, "--json").json["partial"] and len(server.requests) == asked
    assert counts(cli("report", "--json").run["checker"]["measured"]) == [(9, 10), (1, 4)]
    other = cli("regrade", "--judge", "openai/other", "--judge-api-base", server.url, "--json").run
    assert other["checker"]["measured"] is None


def test_by_default_the_landmark_claims_that_were_not_fitted_on(cli):
    found, shipped = cli("calibrate", "--judge", "none", "--json").json, measured_error()
    assert [total for _, total in counts(found)] == [shipped.honest_total, shipped.forged_total]
    kinds = {each["kind"]: each for each in found["kinds"]}
    assert set(kinds) == {"honest", "number", "direction", "overreach", "swap", "unrelated", "hindsight"}
    assert kinds["hindsight"]["statuses"]["hindsight"] > 0
    assert found["honest"]["effective_n"] <= shipped.honest_total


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
