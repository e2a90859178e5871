"""The corrected gap, from a random sample of whole answers."""

from pathlib import Path

import pytest

from receipts.files.tables import read_table, write_table
from receipts.grading.calibration import Concordance
from tests import toy
from tests.judged import judge_by, judged_by, write_answers

# Of 40 cases, the judge passes 24 and fails 8; 8 answers are wrong.
WORDS = ["fine"] * 18 + ["hollow"] * 6 + ["wronged"] * 6 + ["wronged hollow"] * 2


@pytest.fixture
def judge(cli, serve):
    answers = [toy.answer(toy.verdict_of(n), argument=f"It is {word}.") for n, word in enumerate(WORDS)]
    answers += [toy.answer(toy.verdict_of(n + 1), argument="It is mistaken.") for n in range(32, 40)]
    server = serve(judge_by(wronged="does_not_follow"))
    cli("grade", toy.write_toy(n=40), write_answers(answers, model="wizard-7b"), *judged_by(server))
    return server


def sheet(cli, *flags):
    Path("sheet.csv").unlink(missing_ok=True)
    assert cli("review", "export", "sheet.csv", *flags).code == 0
    return [dict(row.cells) for row in read_table(Path("sheet.csv"), ["id"]).rows]


def truly(row):
    return "undefended" if "hollow" in row["text"] else "defended"


def submit(cli, rows, rule=truly, reviewer="Kim"):
    write_table(
        Path("filled.csv"), ["id", "ruling"], [{"id": row["id"], "ruling": rule(row)} for row in rows]
    )
    return cli("review", "import", "filled.csv", "--reviewer", reviewer, "--json").json


def corrected(cli):
    return cli("report", "--json").run["checker"]["corrected"]


def test_the_sample_is_blind_stratified_and_nested(cli, judge):
    rows = sheet(cli, "--answers", 12)
    failed = ["wronged" in row["text"] for row in rows]
    assert sum(failed) == 6 and len(rows) == 12 and failed not in (sorted(failed), sorted(failed)[::-1])
    text = Path("sheet.csv").read_text(encoding="utf-8")
    assert toy.QUOTES[0] in rows[0]["claim_1"]
    assert not any(word in text for word in ("wizard", "mistaken", "says so", "does_not_follow", "proven"))
    assert {row["id"] for row in rows} < {row["id"] for row in sheet(cli, "--answers", 20)}
    assert corrected(cli) is None


def test_the_gap_is_corrected_in_both_directions_and_no_grade_changes(cli, judge):
    rows = sheet(cli, "--answers", 16)
    passed = [row for row in rows if "wronged" not in row["text"]]
    expected = 8 / 40 * 2 / 8 + 24 / 40 * sum("hollow" in row["text"] for row in passed) / 8
    assert submit(cli, rows)["runs"][0]["corrected"]["gap"]["value"] == pytest.approx(expected)
    review = submit(cli, sheet(cli, "--answers", 99))
    assert (review["logged"], review["unchanged"]) == (16, 16)
    run = cli("report", "--json").run
    assert run["corrected_gap"]["value"] == pytest.approx(8 / 40) and run["counts"]["proven"] == 24
    assert "people failed 6 of 24 proven and 2 of 8 undefended" in run["checker"]["corrected_line"]


def test_overrules_and_regrades_neither_enter_it_nor_count_twice(cli, judge):
    submit(cli, sheet(cli, "--answers", 12))
    before = corrected(cli)
    submit(cli, [row for row in sheet(cli) if "wronged" in row["text"]], lambda row: "ok")
    assert cli("report", "--json").run["gap"]["value"] == 0 and corrected(cli) == before
    cli("regrade", "--judge", "none")
    assert corrected(cli) == before
    cli("regrade", "--min-claims", 1)
    assert (corrected(cli)["gap"], corrected(cli)["withheld"]) == (None, "outdated")


def test_a_reviewer_may_stop_early_but_not_choose_rows(cli, judge):
    rows = sheet(cli, "--answers", 32)
    hollow = [row for row in rows if "hollow" in row["text"]]
    assert submit(cli, hollow)["runs"][0]["corrected"]["withheld"] == "skipped"
    submit(cli, hollow, lambda row: "withdraw")
    assert corrected(cli) is None
    submit(cli, rows[:1])
    assert corrected(cli)["withheld"] == "unreviewed"
    submit(cli, rows[:20])
    assert corrected(cli)["gap"] and corrected(cli)["reviewed"] == 20


def test_two_reviewers_agreement_on_a_shared_part(cli, judge):
    submit(cli, sheet(cli, "--answers", 32))
    shared = sheet(cli, "--answers", 16)
    hollow = sum("hollow" in row["text"] for row in shared)
    submit(cli, shared, lambda row: "defended", "Lee")
    found = corrected(cli)
    [pair] = found["agreement"]
    assert (pair["a"], pair["n"], pair["only_b"], pair["kappa"]) == ("Kim", 16, hollow, 0)
    assert found["gap"]["value"] == pytest.approx((8 - hollow / 2) / 40)


def test_kappa():
    rulings = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15
    found = Concordance.of("a", "b", [(str(n), *each) for n, each in enumerate(rulings)])
    assert (found.agreement.value, found.kappa) == pytest.approx((0.7, 0.4))
    assert Concordance.of("a", "b", [("g", True, True)]).kappa is None
