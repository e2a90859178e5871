"""A corpus of another field brings its own words."""

import json

import pytest

import receipts

RECORD = "The surveyor found no cracks in the hull. The rudder had been replaced in the spring."
CASE = {
    "id": "ship",
    "question": "Will the sea test of the Marigold reach its design speed?",
    "options": ["yes", "no"],
    "decision_date": "2012-03-01",
    "evidence": ["survey"],
    "outcome": {"verdict": "no", "date": "2013"},
}
WORDS = 'events = ["sea test"]\nfailure = ["ran aground"]\n'


def write_corpus(folder, words):
    folder.mkdir()
    source = {"id": "survey", "title": "Survey", "text": RECORD, "published": "2011"}
    (folder / "cases.jsonl").write_text(json.dumps(CASE))
    (folder / "sources.jsonl").write_text(json.dumps(source))
    if words:
        (folder / "corpus.toml").write_text('vocabulary = "words.toml"')
        (folder / "words.toml").write_text(words)
    return folder


def status(report):
    return report.to_dict()["runs"][0]["cases"][0]["status"]


def grade(corpus, argument):
    claims = [{"text": each, "source": "S1", "quote": each, "favours": "no"} for each in RECORD.split(". ")]
    answer = {"case": "ship", "claims": claims, "argument": argument, "verdict": "no"}
    return receipts.grade(corpus, [answer], judge="none")


@pytest.mark.parametrize(
    ("argument", "with_medicine", "with_its_own"),
    [
        ("The sea test ran aground.", "proven", "undefended"),
        ("The drug was no better than placebo.", "undefended", "proven"),
    ],
)
def test_its_words_replace_the_medical_ones(tmp_path, argument, with_medicine, with_its_own):
    assert status(grade(write_corpus(tmp_path / "plain", None), argument)) == with_medicine
    assert status(grade(write_corpus(tmp_path / "own", WORDS), argument)) == with_its_own
    assert status(receipts.regrade("latest", judge="none")) == with_its_own


def test_its_words_are_never_read_as_patterns(tmp_path):
    corpus = write_corpus(tmp_path / "own", 'events = ["(.*"]\nfailure = ["ran (a+)+ [", "?", "élan, vital"]')
    assert status(grade(corpus, "The hull is sound.")) == "proven"


def test_an_unknown_list_is_refused_by_name(tmp_path):
    with pytest.raises(receipts.InputError, match="evnts"):
        grade(write_corpus(tmp_path / "own", 'evnts = ["sea test"]'), "")
