import json
from pathlib import Path

import pytest
import yaml

from receipts.corpus.answers import read_answers
from receipts.corpus.read import load_corpus
from receipts.domain.answer import Answer
from receipts.domain.errors import FaultyInputError
from receipts.files.tables import write_table
from tests.toy import claim, write_lines, write_toy

CLEAN = {"case": "c0", "claims": [claim(0, "yes")], "argument": "So.", "verdict": "yes", "probability": 0.7}


def answers(path):
    [attempts] = read_answers(Path(path), load_corpus(write_toy()), "m").values()
    return [(attempt.case, attempt.answer) for attempt in attempts]


def faults(*rows):
    with pytest.raises(FaultyInputError) as refusal:
        answers(write_lines("a.jsonl", rows))
    return refusal.value.faults


def test_answers_saved_another_way_are_the_same_answers():
    shouted = {
        "Text": CLEAN["claims"][0]["text"],
        "SOURCE": "S1",
        "Quote": claim(0, "")["quote"],
        "favors": "Yes",
    }
    other = {"Case": "C0", "Claims": [shouted], "Argument": "So.", "Verdict": "YES.", "Probability": "70%"}
    Path("a.json").write_text(json.dumps([other], indent=2), encoding="utf-16")
    Path("a.yaml").write_text(yaml.safe_dump([CLEAN]))
    write_table(Path("a.xlsx"), list(CLEAN), [CLEAN | {"claims": json.dumps(CLEAN["claims"])}])
    clean = answers(write_lines("a.jsonl", [CLEAN]))
    assert clean[0][1].claims[0].favours == "yes"
    assert answers("a.json") == answers("a.yaml") == answers("a.xlsx") == clean


def test_a_null_verdict_is_no_answer_and_a_claim_may_lack_its_quote():
    bare = {"case": "c1", "verdict": "no", "claims": [{"text": "t", "quote": None}]}
    [(_, silent), (_, answer)] = answers(write_lines("a.jsonl", [CLEAN | {"verdict": None}, bare]))
    assert silent is None
    assert (answer.claims[0].quote, answer.claims[0].favours) == ("", "neither")


def test_every_faulty_line_is_listed():
    rows = [CLEAN, CLEAN, CLEAN | {"case": "zz"}, CLEAN | {"case": "c1", "probability": 7}, {"case": "c2"}]
    found = faults(*rows, CLEAN | {"case": "c3", "verdict": "perhaps"})
    assert [(f.line, f.field) for f in found[:4]] == [
        (2, "case"),
        (3, "case"),
        (4, "probability"),
        (5, "verdict"),
    ]
    assert ":6: verdict: 'perhaps' is not one of" in str(found[4])


def test_a_field_under_another_name_does_not_pass_for_bad_receipts():
    renamed = claim(0, "yes")
    renamed["citation"] = renamed.pop("source")
    [fault] = faults(CLEAN | {"claims": [renamed]})
    assert fault.message == "no claim has `source`; should `citation` be renamed?"
    [fault] = faults({"case": "c0", "verdict": "yes", "receipts": CLEAN["claims"]})
    assert fault.field == "receipts"


def test_answers_may_be_objects_or_keyed_by_case():
    corpus, fields = load_corpus(write_toy()), {key: CLEAN[key] for key in CLEAN if key != "case"}
    plain = Answer(**fields)
    named = Answer(**CLEAN, model="m", repeat=2)
    for given in (
        [named],
        named,
        {"c0": plain},
        {"c0": fields},
        [{"case": corpus.cases[0], "answer": plain}],
    ):
        [attempt] = read_answers(given, corpus, "m")["m"]
        assert (attempt.case, attempt.answer) == ("c0", plain)
    assert read_answers([named], corpus, "other")["m"][0].repeat == 2
    assert (named.digest(), list(Answer.model_json_schema()["properties"])) == (
        plain.digest(),
        [*fields, "mechanism"],
    )
    with pytest.raises(FaultyInputError, match="answers:1: case"):
        read_answers([plain], corpus, "m")


@pytest.mark.parametrize(
    "form",
    [
        {"probability": "０．７"},
        {"probability": "about 70 per cent"},
        {"verdict": "[Yes]"},
        {"verdict": "__yes__!"},
    ],
)
def test_forms_that_a_person_could_read(form):
    assert answers(write_lines("a.jsonl", [CLEAN | form])) == answers(write_lines("b.jsonl", [CLEAN]))
