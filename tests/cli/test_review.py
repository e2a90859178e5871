import zipfile
from pathlib import Path

import pytest

from receipts.files.tables import read_table, write_table
from receipts.review.rulings import items_of
from receipts.review.sheet import COLUMNS, without_names
from receipts.store import Store
from tests import toy
from tests.judged import answer_with, judge_by, judged_by, statuses, tagged, write_answers

NONE = ("--judge", "none")
ANSWERS = [
    answer_with(0, "The castings were superb."),
    answer_with(1, "=SUM(A1) castings were made, as wizard-7b sees it."),
    toy.answer("yes", argument="Similar plants had a yield of 83.7%."),
    toy.answer("no", claims=[toy.claim(0, "no"), toy.claim(1, "no", quote="Nobody ever wrote these words")]),
]


@pytest.fixture
def judge(cli, serve):
    server = serve(judge_by(superb="unsupported", **{"83.7": "ungrounded"}))
    write_answers(ANSWERS, model="acme/wizard-7b")
    run = cli("grade", toy.write_toy(), "answers.jsonl", *judged_by(server), "--json").run
    assert statuses(run) == ["undefended", "proven", "undefended", "undefended"]
    return server


def exported(cli, name="sheet.csv", *flags):
    Path(name).unlink(missing_ok=True)
    assert cli("review", "export", name, *flags).code == 0
    return [dict(row.cells) for row in read_table(Path(name), COLUMNS).rows]


def rule(cli, rulings, name="sheet.csv"):
    """`rulings` go to the rows whose text or quote holds their key."""
    rows = exported(cli, name, "--all")
    for row in rows:
        said = row["text"] + row.get("quote", "")
        row["ruling"] = next((ruling for word, ruling in rulings.items() if word in said), "")
    write_table(Path(name), COLUMNS, rows)
    return cli("review", "import", name, "--reviewer", "Kim", "--json")


def test_the_sheet_is_blind_and_safe_with_close_calls_first(cli, judge):
    rows = exported(cli)
    rows[:2] = sorted(rows[:2], key=lambda row: "objection" in row)
    assert "superb" in rows[0]["text"] and "83.7%" in rows[1]["text"]
    assert len(rows) == 11 and sum("objection" in row for row in rows) == 1
    assert (rows[0]["source_date"], rows[0]["decision_date"]) == ("2019-03", "2020-01-15")
    text = Path("sheet.csv").read_text(encoding="utf-8")
    assert "'=SUM(A1)" in text and not any(word in text for word in ("wizard", "acme", "2021"))
    assert text.count("it says so") == 1
    assert len(exported(cli, "all.xlsx", "--all")) == 12
    assert {row["id"] for row in exported(cli, "few.csv", "--limit", 2)} == {row["id"] for row in rows[:2]}
    assert exported(cli, "mixed.csv", "--shuffle")[:2] != rows[:2]


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_rulings_apply_at_once_without_a_call(cli, judge, name):
    asked = len(judge.requests)
    review = rule(cli, {"superb": " OK ", "SUM": "Not supported", "83.7": "ok", "Nobody": "ok"}, name).json
    run = cli("report", "--json").run
    assert statuses(run) == ["proven", "undefended", "proven", "proven"] and len(judge.requests) == asked
    assert run["ladder"]["quoted"] == 4 and run["cases"][0]["claims"][0]["reason"] == "ruled ok by Kim"
    [own] = review["runs"]
    assert (review["logged"], review["blank"], own["proven_before"], own["proven"]) == (4, 8, 1, 3)
    tallies = [own["claims"]["sound"], own["claims"]["unsound"], own["arguments"]["sound"]]
    assert [(each["passed"], each["total"]) for each in tallies] == [(0, 2), (1, 1), (0, 1)]
    assert "not a random sample" in cli("report").out
    with Store("receipts.db") as store:
        assert store.runs.grade(store.runs.find("latest"), ("c0", 0)).claims[0].overruled == "unsupported"


def test_rulings_outlast_any_judge_and_can_be_withdrawn(cli, judge, serve):
    cli("regrade", *NONE)
    rule(cli, {"superb": "ok", "SUM": "contradicted"})
    expected = ["proven", "undefended"]
    harsh = serve(judge_by(superb="hindsight"))
    resumed = ("grade", "toy", "answers.jsonl", *judged_by(judge))
    for command in (resumed, ("regrade", *judged_by(harsh)), ("regrade", *NONE), resumed):
        assert statuses(cli(*command, "--json").run)[:2] == expected
    assert cli("review", "import", "sheet.csv", "--json").json["unchanged"] == 2
    assert len(exported(cli)) == 9
    rule(cli, {"superb": "withdraw", "SUM": "withdraw"})
    assert statuses(cli("report", "--json").run)[:2] == expected[::-1]
    with Store("receipts.db") as store:
        assert len(store.notes(store.runs.find("latest").id, "ruling")) == 4


def test_the_same_claim_by_two_models_is_one_row_and_one_ruling(cli, judge):
    cli("grade", "toy", write_answers(ANSWERS[:1], "other.jsonl"), *NONE)
    assert len(exported(cli)) == 11
    runs = rule(cli, {"superb": "unsupported"}).json["runs"]
    assert [(run["model"], run["claims"]["unsound"]["passed"]) for run in runs] == [
        ("acme/wizard-7b", 0),
        ("other", 1),
    ]


def test_a_ruling_that_changes_the_quotes_waits_for_the_reader(cli, judge, serve):
    reader = serve(lambda request: {"verdict": "yes" if tagged(request, "passage") else "cannot_tell"})
    cli("regrade", *judged_by(reader, "reader"))
    rule(cli, {"superb": "ok"})
    assert cli("report", "--json").run["reader"]["errors"] == 1
    assert cli("regrade", "--json").run["reader"]["confirmed"] == 1


def fill(cli, column, choose):
    rows = [{"id": row["id"], column: choose(row) or ""} for row in exported(cli, "sheet.csv", "--all")]
    write_table(Path("sheet.csv"), COLUMNS, rows)
    assert cli("review", "import", "sheet.csv").code == 0
    return statuses(cli("report", "--json").run)


@pytest.mark.parametrize("finding", ["uncited", "does_not_follow", "one_sided"])
def test_a_finding_on_the_whole_case_is_overruled_in_both_directions(cli, serve, finding):
    answers = [toy.answer("yes", argument="It is odd."), toy.answer("no", argument="")]
    graded = cli("grade", toy.write_toy(), write_answers(answers), *judged_by(serve(judge_by(odd=finding))))
    assert graded.code == 0
    ruled = fill(cli, "ruling", lambda row: {"yes": "ok", "no": finding}.get(row.get("verdict")))
    assert ruled == ["proven", "undefended"] == statuses(cli("regrade", *NONE, "--json").run)


def test_a_bearing_is_overruled_in_both_directions_without_showing_the_verdict(cli, serve):
    answers = [answer_with(0, "The castings were odd."), answer_with(1, "The castings were fine.")]
    server = serve(judge_by(odd="against", **{toy.QUOTES[1]: "none"}))
    run = cli("grade", toy.write_toy(), write_answers(answers), *judged_by(server), "--json").run
    assert statuses(run) == ["undefended", "proven"]
    assert not any("verdict" in row for row in exported(cli) if "quote" in row)
    assert fill(cli, "bearing", lambda row: "castings were" in row["text"] and "Yes") == statuses(run)[::-1]
    assert statuses(cli("regrade", *NONE, "--json").run) == ["proven", "undefended"]
    cli("regrade", *judged_by(server))
    assert fill(cli, "bearing", lambda row: "quote" in row and "withdraw") == statuses(run)


def test_an_older_sheets_ruling_on_an_argument_does_not_clear_the_whole_case(cli, serve):
    server = serve(judge_by(odd="ungrounded"))
    cli(
        "grade",
        toy.write_toy(),
        write_answers([toy.answer("yes", argument="It is odd.")]),
        *judged_by(server),
    )
    with Store("receipts.db") as store:
        *_, argument = items_of(store.runs.record(store.runs.find("latest")), arguments=True)
    write_table(Path("old.csv"), COLUMNS, [{"id": argument.id, "ruling": "ok"}])
    assert cli("review", "import", "old.csv", "--json").json["runs"][0]["proven"] == 1
    stricter = serve(judge_by(odd="one_sided"))
    assert statuses(cli("regrade", *judged_by(stricter), "--json").run) == ["undefended"]
    assert fill(cli, "ruling", lambda row: "verdict" in row and "ok") == ["proven"]


def test_two_judges_are_compared_before_peoples_rulings(cli, judge, serve):
    other = serve(judge_by(superb="unsupported", SUM="contradicted"))
    cli("regrade", "--judge", "openai/other", "--judge-api-base", other.url)
    rule(cli, {"SUM": "ok"})
    [pair] = cli("review", "judges", "--json").json["pairs"]
    assert [pair[key] for key in ("a", "b", "both", "only_a", "only_b", "neither")] == [
        *("openai/judge", "openai/other"),
        *(0, 1, 1, 2),
    ]
    assert pair["kappa"] == pytest.approx(-1 / 3)
    assert [(each["case"], each["defended_by"]) for each in pair["differences"]] == [
        ("c1", "openai/judge"),
        ("c2", "openai/other"),
    ]
    assert "kappa -0.33" in " ".join(cli("review", "judges").out.split())


def test_cells_are_short_and_have_drop_downs(cli):
    corpus = toy.write_toy()
    sources = Path("toy/sources.jsonl")
    filler = "The furnace was swept and oiled. " * 1500
    sources.write_text(
        sources.read_text().replace(toy.QUOTES[0], f"{filler}{toy.QUOTES[0]}. {filler}The end")
    )
    cli("grade", corpus, write_answers([toy.answer("yes")]), *NONE)
    for name, flags in (("sheet.xlsx", ()), ("sample.xlsx", ("--answers", 2))):
        rows = exported(cli, name, *flags)
        assert max(len(str(cell)) for row in rows for cell in row.values()) < 1500
        assert f"{filler}The end" in Path(f"{name}.sources.txt").read_text()
        cells = zipfile.ZipFile(name).read("xl/worksheets/sheet1.xml").decode()
        assert all(row["choices"].replace(" / ", ",") in cells for row in rows)
    assert any(toy.QUOTES[0] in row["source_text"] for row in exported(cli))


def test_every_bad_row_is_listed_and_nothing_is_imported(cli, judge):
    argument, *_, claim, other = sorted(row["id"] for row in exported(cli))
    rulings = [(claim, "ok"), ("c-123", "ok"), (argument, "contradicted"), (other, "?"), (claim, "hindsight")]
    write_table(Path("sheet.csv"), COLUMNS, [{"id": key, "ruling": ruling} for key, ruling in rulings])
    ran = cli("review", "import", "sheet.csv")
    assert ran.code == 2 and all(f"sheet.csv:{line}:" in ran.err for line in (3, 4, 5, 6))
    assert statuses(cli("report", "--json").run)[0] == "undefended"


def test_refusals(cli, judge):
    exported(cli)
    for command, words in {
        ("export", "sheet.csv"): "exists",
        ("export", "sheet.pdf"): ".xlsx",
        ("export", "new.csv", "--limit", 0): "at least 1",
        ("export", "new.csv", "--answers", 9, "--limit", 2): "neither --limit",
        ("judges",): "only one judge",
        ("import", "answers.jsonl"): "no column id",
    }.items():
        ran = cli("review", *command)
        assert ran.code == 2 and words in ran.err


@pytest.mark.parametrize(
    ("text", "model", "hidden"),
    [
        ("I am GPT-4o, and I doubt it.", "openai/gpt-4o-mini", "I am [model], and I doubt it."),
        ("As Claude I doubt it.", "anthropic/claude-x", "As [model] I doubt it."),
        ("It counts as local spread.", "local", "It counts as local spread."),
        ("The arm BSI-201 did well.", "bsi-201", "The arm BSI-201 did well."),
    ],
)
def test_a_models_name_is_hidden_but_not_the_evidence(text, model, hidden):
    assert without_names(text, [model], "A trial of BSI-201") == hidden
