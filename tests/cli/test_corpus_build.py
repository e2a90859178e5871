import json
from pathlib import Path

import pytest

from receipts.corpus.read import load_corpus
from tests.scripted import Http
from tests.sources.doubles import article, scholarly, study

__all__ = ["scholarly"]
ENDED = {"overallStatus": "TERMINATED", "whyStopped": "futility"}


@pytest.fixture
def build(cli, scholarly):
    scholarly.add_study(study("NCT00000001", "2012-02-01", "2016-05-01", **ENDED))
    scholarly.add_study(study("NCT00000002", "2012-02-01", "2012-03-01"))
    scholarly.add_articles(
        article(1, "Zorvatinib in gout", "Attacks fell in twenty patients.", cover="2011"),
        article(2, "Zorvatinib in gout", "The design of NCT00000002.", cover="2012 Jun"),
        article(3, "Zorvatinib in gout", "It ended in futility.", cover="2012 Dec", online="2013-02-01"),
    )

    def run(table, *flags, out="built"):
        Path("trials.csv").write_text(table, encoding="utf-8")
        return cli("corpus", "build", "trials.csv", "--out", out, "--json", *flags)

    return run


def test_cases_are_drafted_without_their_outcomes(build):
    table = "nct,decision_date\nNCT00000001,2013-01-01\nnct00000002,2013-01-01\n"
    to_do = build(table, "--online").json["to_do"]
    edited, untouched = load_corpus("built").cases
    assert edited.question == (
        "Will a phase 3 trial of Zorvatinib in Gout, compared with Placebo, meet its primary endpoint "
        "(Attacks in a year)?"
    )
    assert set(edited.evidence) == {"pmid:1", "pmid:2"} == set(untouched.evidence) - {"nct:NCT00000002"}
    assert untouched.evidence[0] == "nct:NCT00000002" and edited.outcome is untouched.outcome is None
    assert ("Zorvatinib", "ZV-101") in [entity.names for entity in edited.entities]
    written = "".join(path.read_text() for path in Path("built").iterdir())
    assert "futility" not in written and "TERMINATED" not in written
    assert "verdict" in to_do[edited.id][0] and "2016-05-01" in to_do[edited.id][1]
    assert "pmid:2" in to_do[untouched.id][1] and to_do[untouched.id][1] in written


def test_what_is_left_to_do_is_printed(build, cli):
    build("nct,decision_date\nNCT00000001,2013-01-01\n", "--online")
    out = cli("corpus", "build", "trials.csv", "--out", "again").out
    assert "1 case with 2 sources" in out and "Fill in the verdict" in out and "TODO.txt" in out
    assert cli("corpus", "build", "trials.csv", "--out", "again").code == 2


def test_verdicts_filled_in_later_need_no_network(build, scholarly):
    build("nct,decision_date\nNCT00000001,2013-01-01\n", "--online")
    asked = len(scholarly.requests)
    filled = (
        "My trials\nNCT Number;Decision Date;Verdict;Outcome Date\nNCT00000001;1 Jan 2013;Failure;May 2016\n"
    )
    assert build(filled, out="again").code == 0 and len(scholarly.requests) == asked
    [case] = load_corpus("again").cases
    assert (case.outcome.verdict, str(case.outcome.date)) == ("failure", "2016-05")


def test_recorded_studies_give_nothing_away(build, scholarly, shared):
    paths = sorted((shared / "services/samples/ctgov").glob("study_*.json"))
    records = [json.loads(path.read_text(encoding="utf-8")) for path in paths]
    for record in records:
        scholarly.add_study(record)
    rows = "".join(f"{nct},2030\n" for nct in scholarly.studies)
    built = build(f"nct,decision_date\n{rows}", "--online", "--abstracts", 0).json
    corpus = load_corpus("built")
    assert built["cases"] == len(paths) + 2 and not any(case.outcome for case in corpus.cases)
    assert any("primary completion" in item for item in built["to_do"]["nct04357353"])
    written = "".join(Path("built", name).read_text() for name in ("cases.jsonl", "sources.jsonl"))
    for status in (record["protocolSection"]["statusModule"] for record in records):
        assert status["overallStatus"] not in written and status.get("whyStopped", "\0") not in written


def test_every_fault_in_the_list_is_named_before_anything_is_asked(build, scholarly):
    rows = [
        "nct,decision_date,verdict,outcome_date",
        "NCT1,2013,,",
        "NCT00000001,03/04/2013,,",
        "NCT00000002,2013,COMPLETED,2015",
        "NCT00000003,2013,success,",
        "NCT00000004,2013,success,2013",
        "NCT00000004,2013,,",
    ]
    ran = build("\n".join(rows), "--online")
    assert (ran.code, scholarly.requests) == (2, []) and "--day-first" in ran.err
    assert all(f"trials.csv:{line}:" in ran.err for line in range(2, 8))


@pytest.mark.parametrize(
    ("nct", "flags", "code", "words"),
    [
        ("NCT00000009", ["--online"], 2, "not in ClinicalTrials.gov"),
        ("NCT00000001", ["--online"], 1, "PubMed could not be asked"),
        ("NCT00000001", [], 1, "--online"),
    ],
)
def test_nothing_is_written_unless_all_is(build, scholarly, nct, flags, code, words):
    scholarly.script = lambda asked: Http(403) if asked.service == "pubmed" else None
    ran = build(f"nct,decision_date\n{nct},2013\n", *flags)
    assert ran.code == code and words in ran.err and not Path("built").exists()


def test_a_tilde_is_the_home_folder(build, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    build("nct,decision_date\nNCT00000001,2013-01-01\n", "--online", out="~/built")
    assert (tmp_path / "home/built/cases.jsonl").exists() and not Path("~").exists()
