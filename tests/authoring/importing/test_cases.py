from pathlib import Path

import pytest

from receipts.api.corpus import import_corpus
from receipts.corpus.read import load_corpus, locate
from receipts.domain.errors import FaultyInputError, InputError
from receipts.files.tables import write_table

HEADER = "id,question,decision_date,verdict,outcome_date"


def imported(text, **options):
    Path("cases.csv").write_text(text, encoding="utf-8")
    result = import_corpus("cases.csv", "out", **options)
    return load_corpus("out"), "\n".join(result.notes)


def with_verdicts(*verdicts):
    return "\n".join([HEADER, *(f"c{n},Will {n}?,2015,{verdict},2017" for n, verdict in enumerate(verdicts))])


def test_a_messy_file_gives_the_same_bytes_as_the_clean_one():
    imported(
        f"{HEADER}\na,Will café work?,2015-03,success,2017-06-20\nb,And B?,2014-11-25,failure,2016-01-02"
    )
    messy = (
        "Our trials;;;;\r\n\r\nID;Question;Decision Date;Verdict;Outcome Date\r\n"
        "a;Will café work?;Mar 2015;SUCCESS;20/06/2017\r\n;;;;\r\nb;And B?;41968; Failure.;02/01/2016\r\n"
    )
    Path("messy.csv").write_bytes(messy.encode("cp1252"))
    import_corpus("messy.csv", "messy/out")
    for name in ("cases.jsonl", "sources.jsonl", "corpus.toml"):
        assert Path("messy/out", name).read_bytes() == Path("out", name).read_bytes()


@pytest.mark.parametrize(
    ("cells", "flags", "options", "verdicts"),
    [
        (["Failure", "", "ongoing"], {}, ("success", "failure"), ["failure", None, None]),
        (["0.0", "1"], {}, ("yes", "no"), ["no", "yes"]),
        (["upheld", "Reversed", "reversed"], {}, ("reversed", "upheld"), ["upheld", "reversed", "reversed"]),
        (["unknown"], {"options": "known,unknown"}, ("known", "unknown"), ["unknown"]),
        (["1", "?!"], {"verdicts": {"1": "success", "?!": ""}}, ("success", "failure"), ["success", None]),
    ],
)
def test_options_and_verdicts(cells, flags, options, verdicts):
    corpus, _ = imported(with_verdicts(*cells), **flags)
    assert {case.options for case in corpus.cases} == {options}
    assert [case.outcome and case.outcome.verdict for case in corpus.cases] == verdicts


@pytest.mark.parametrize(
    "cells", [["upheld"], [""], ["success", "failure", "mixed"], ["upheld", "uphled", "void"]]
)
def test_options_are_not_guessed(cells):
    with pytest.raises(InputError, match="--options"):
        imported(with_verdicts(*cells))


def test_a_drug_developers_workbook():
    first = {
        "Case ID": 101,
        "Compound": "abc-mab (AB-1, AB1); placebo-x",
        "Indication": "gout",
        "Sponsor": "Acme & Co., Inc.",
        "FPI": "Q3 2015",
        "Result": "Not met",
        "Readout date": "Mar 2017",
        "Public": "never",
        "Levers": "Dose; cohort",
        "Mechanism": "Too little of it.",
        "Group": "AB",
        "Tags": "joints, phase 3",
        "Knowable": "no",
        "Owner": "Kim",
        "Budget": 5,
    }
    stopped = {"Case ID": 102, "Compound": "xyz", "Indication": "gout", "FPI": 2016, "Group": "ab"}
    write_table(
        Path("book.xlsx"), [*first, "Excluded"], [first, stopped | {"Result": "stopped", "Excluded": "sold"}]
    )
    result = import_corpus(
        "book.xlsx",
        "out",
        columns={"decision_date": "fpi"},
        question="Will it ease {Indication}?",
        keep="Owner",
    )
    corpus = load_corpus("out")
    case, other = corpus.cases
    assert (case.id, case.question, case.options) == ("101", "Will it ease gout?", ("met", "not met"))
    assert str(case.decision_date) == "2015-07-01/2015-09-30"
    assert [e.names for e in case.entities] == [
        ("abc-mab", "AB-1", "AB1"),
        ("placebo-x",),
        ("Acme & Co., Inc.",),
    ]
    assert (case.outcome.public, case.outcome.knowable) == ("never", False)
    assert (case.outcome.mechanism.levers, list(corpus.info.levers)) == (
        ("Dose", "cohort"),
        ["cohort", "Dose"],
    )
    assert (case.tags, case.model_extra) == (("joints", "phase 3"), {"owner": "Kim"})
    assert (other.excluded, other.outcome, other.group) == ("sold", None, "AB")
    assert "not imported: 'Budget'" in str(result)


def test_every_fault_is_listed_and_nothing_is_written():
    rows = ["a,Q,2015,yes,2017", "a,Q,2015,no,2017", "b,,2015,no,", "c,Q,soon,no,2017", "d,Q,2015,no,2015-06"]
    with pytest.raises(FaultyInputError) as refusal:
        imported("\n".join([HEADER, *rows]), sources="absent.ris")
    assert "absent.ris" in refusal.value.faults[0].message
    assert [(fault.line, fault.field) for fault in refusal.value.faults[1:]] == [
        (3, "id"),
        (4, "question"),
        (4, "outcome_date"),
        (5, "decision_date"),
        (6, "outcome_date"),
    ]
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("id,question,start\na,Q,2015", {}, r"--map decision_date=COLUMN.*'start'"),
        ("id,question,decision_date,ended,outcome_date\na,Q,2015,no,2017", {}, "--map verdict=COLUMN"),
        ("id,question,decision_date,verdict\na,Q,2015,no", {}, "--map outcome_date=COLUMN"),
        (with_verdicts("no"), {"columns": {"colour": "id"}}, "'colour' is not a field"),
        (with_verdicts("no"), {"columns": {"group": "team"}}, "no column 'team'"),
        (with_verdicts("no"), {"question": "{question} {verdict}"}, "tells of the outcome"),
        (HEADER, {}, "no cases"),
    ],
)
def test_a_refusal_names_the_remedy(text, flags, message):
    with pytest.raises(InputError, match=message):
        imported(text, **flags)


def test_a_corpus_survives_being_imported(landmarks):
    folder = locate("landmarks")
    import_corpus(
        folder / "cases.jsonl", "out", sources=folder / "sources.jsonl", settings=folder / "corpus.toml"
    )
    again = load_corpus("out")
    assert (again.info, again.cases) == (landmarks.info, landmarks.cases)
    for key, source in landmarks.sources.items():
        assert source.model_dump(exclude=set(source.model_extra)) == again.sources[key].model_dump()
