import csv
import io
import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import receipts
from receipts.authoring.generate.corpus import generate_corpus
from receipts.corpus.write import write_corpus
from receipts.domain.notes import Chart, Note, Point, Section, Table
from receipts.store import Store
from tests import toy
from tests.metrics.made import DB, corpus_of, put_run
from tests.probes.players import backward_arguer

FORMATS = ([], ["--json"], ["--markdown"], ["--csv"], ["--rows", "figures"])
HOSTILE = "=1+1 [red]x[/red] \x1b[2J <img src=x> | *b* `c` [a](http://127.0.0.1/) www.example.org\n# h"


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def note(run, section):
    with Store(DB) as store:
        store.add_note(Note(kind="probe", subject=run, at="2020", section=section))


def test_the_report_of_a_stored_run_is_the_one_that_grading_gave(cli):
    toy.write_toy()
    toy.write_lines("a.jsonl", [toy.answer("yes", case=f"c{number}") for number in range(4)])
    graded = cli("grade", "toy", "a.jsonl", "--judge", "none", "--json").json
    assert cli("report", "--json").json == graded
    assert graded["runs"][0]["counts"]["proven"] == 2


def test_the_brief_fits_80_columns_and_the_gap_is_not_alone():
    put_run("PUWAN", "a-provider/with-a-very-long-name-for-a-model-2025-06-01")
    brief = str(receipts.load_report())
    put_run("PPPPP", "b")
    assert max(map(len, f"{brief}\n{receipts.load_report()}".splitlines())) <= 80
    for words in (
        "defended 50% of right, 100% of wrong",
        "claims per answer",
        "1 abstained",
        "1 refused",
    ):
        assert words in brief


def test_rows_of_answers_claims_and_figures(cli):
    put_run("PWE")
    answers = rows_of(cli("report", "--csv").out)
    assert [(row["case"], row["status"], row["points"]) for row in answers] == [
        ("c0", "proven", "1"),
        ("c1", "wrong", "-1.0"),
        ("c2", "error", ""),
    ]
    assert [row["quote"] for row in rows_of(cli("report", "--rows", "claims").out)] == [*toy.QUOTES] * 2
    figures = {row["figure"]: row for row in rows_of(cli("report", "--rows", "figures").out)}
    assert float(figures["right"]["low"]) < float(figures["right"]["value"]) == 0.5
    assert (figures["breakdowns.verdict.no.wrong"]["value"], figures["mechanism"]["value"]) == ("1.0", "")


def test_text_stays_text(cli):
    corpus = corpus_of(2, lambda n: {"tags": [HOSTILE], "id": f"@{n}"}, name=HOSTILE)
    put_run("PU", HOSTILE, corpus=corpus, grade=lambda n: {"reasons": (HOSTILE,)})
    put_run("PP", "1. plain", corpus=corpus)
    receipts.mark(HOSTILE, "superseded", HOSTILE)
    for command in (*(["report", *flags] for flags in FORMATS), ["compare"]):
        assert "\x1b" not in cli(*command).out
    assert "[red]x[/red]" in cli("report").out
    for flags in FORMATS[-2:]:
        cells = [cell for row in rows_of(cli("report", *flags).out) for cell in row.values()]
        assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    tokens = (
        MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(cli("report", "--markdown").out)
    )
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close", "code_inline"}
    assert all(child.content.startswith("receipts ") for child in inline if child.type == "code_inline")
    assert " ".join(HOSTILE.replace("\x1b", "\\x1b").split()) in [child.content for child in inline]


def test_summary_only_holds_in_every_format(cli):
    secret = "zebrafish"
    corpus = corpus_of(
        2,
        lambda n: {"id": f"{secret}{n}", "question": secret, "options": [f"{secret} {n}", "no"]},
        lambda n: {"verdict": f"{secret} {n}", "mechanism": {"levers": ["dose"], "summary": secret}},
    )
    settings = {
        "corpus": corpus,
        "answer": lambda n: {"argument": secret},
        "grade": lambda n: {"reasons": (secret,)},
        "asking": {"cases": (f"{secret}0",)},
        "prompt_overrides": {"answer/system.j2": secret},
    }
    run = put_run("UW", "a", **settings)
    put_run("PP", "b", **settings)
    note(run, Section(title="Audit", tables=(Table(columns=("x",), rows=((secret,),), confidential=True),)))
    for flags in FORMATS[:-1]:
        assert secret in cli("report", *flags).out
    for flags in FORMATS:
        ran = cli("report", *flags, "--summary-only", "--html", "r.html")
        assert ran.code == 0
        for text in (ran.out, ran.err, Path("r.html").read_text("utf-8")):
            assert secret not in text and toy.QUOTES[0] not in text
    assert cli("report", "--summary-only", "--rows", "claims").code == 2


def test_findings_appear_in_every_format(cli):
    chart = Chart(title="Sweep", x_label="level", y_label="right", points=(Point(label="hard", value=0.37),))
    note(
        put_run("PP"),
        Section(title="Probe", lines=("A cliff.",), caveats=("A blind spot.",), charts=(chart,)),
    )
    report = receipts.load_report()
    for text in (report.to_text(), report.to_markdown(), report.to_html()):
        assert all(words in text for words in ("A cliff.", "A blind spot.", "Sweep", "37%"))


@pytest.mark.parametrize("letters", ["EEE", "---"])
def test_a_run_with_nothing_to_score_gives_a_message_and_not_zeros(cli, letters):
    put_run(letters)
    ran = cli("report", "--html", "r.html")
    assert (ran.code, ran.out, Path("r.html").exists()) == (1, "", False)
    assert "No answer can be scored" in ran.err


def test_an_empty_run_does_not_hide_the_others(cli):
    put_run("PP", "good")
    put_run("EE", "failed")
    ran = cli("report", "--json", "--html", "r.html")
    assert (ran.code, [run["right"] is None for run in ran.json["runs"]]) == (1, [False, True])
    assert "(failed) has no metrics" in ran.err and Path("r.html").exists()
    receipts.mark("failed", "superseded", "a mistyped name")
    assert cli("report", "--fail-under", "0.9").code == 0


@pytest.mark.parametrize(
    ("letters", "settings", "gate", "reason"),
    [
        ("PPPU", {}, "--fail-under 0.75 --max-gap 0.25", None),
        ("PAAA", {}, "--fail-under 0.25 --max-gap 0", None),
        ("PPPU", {}, "--fail-under 0.76", "proven is 0.75, under 0.76"),
        ("PPPU", {}, "--max-gap 0.2", "the gap is 0.25, over 0.2"),
        ("AAAA", {}, "--max-gap 0.5", "right is 0"),
        ("PAAA", {}, "--max-gap 0.5", "right is 0.25"),
        ("PPWW", {}, "--max-gap 0.5", "right is 0.5"),
        ("NNNN", {}, "--max-gap 0.5 --fail-under 0", "right is 0"),
        ("AAAA", {}, "--fail-under 0", "proved nothing"),
        ("PPEE", {}, "--fail-under 0.6", "errors counted against it"),
        ("PPPE", {}, "--max-gap 0.2", "errors counted against it"),
        ("PP--", {"planned": 4}, "--fail-under 0.1", "unfinished"),
        ("PP--", {"model_settings": None}, "--fail-under 0.1", "skip 2 cases"),
    ],
)
def test_gates(cli, letters, settings, gate, reason):
    put_run(letters, **settings)
    ran = cli("report", "--json", *gate.split())
    assert (ran.code, ran.run["model"]) == (1 if reason else 0, "m")
    assert (reason or "") in ran.err


def test_a_contaminated_run_passes_no_gate():
    receipts.mark(put_run("PP"), "contaminated", "seen in training")
    assert receipts.load_report().gate(fail_under=0.1) == ["m [contaminated]: it is marked contaminated"]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--fail-under 60", "share from 0 to 1"),
        ("--max-gap nan", "share from 0 to 1"),
        ("--json --csv", "choose one"),
        ("--csv out.csv", "--csv > out.csv"),
        ("--json --html receipts.db", "is a database"),
        ("--html .", "cannot write"),
    ],
)
def test_bad_usage_is_named(cli, flags, words):
    put_run("PP")
    ran = cli("report", *flags.split())
    assert (ran.code, words in ran.err) == (2, True)
    assert cli("report").code == 0


def test_a_report_saves_itself_by_the_ending_of_its_name_and_shows_in_a_notebook():
    put_run("PU", "<b>é")
    report = receipts.load_report()
    assert json.loads(report.save("out/r.json").read_text()) == report.to_dict()
    assert report.save("r.csv").read_bytes().startswith(b"\xef\xbb\xbfrun,model")
    assert report.save("r.MD").read_text("utf-8") == report.to_markdown()
    with pytest.raises(receipts.InputError, match="cannot tell a format"):
        report.save("r.pdf")
    assert "&lt;b&gt;é" in report._repr_html_() and "50% (9–91)" in report._repr_html_()


def test_audits_and_probes_stand_beside_the_figures_and_keep_their_cases_out_of_a_summary(cli, serve):
    corpus = generate_corpus(1, 1, 12)
    write_corpus(corpus, Path("trials"))
    player = backward_arguer(corpus.cases)
    assert (
        cli(
            "probe",
            "trials",
            *toy.against(serve(lambda request: player(request.text))),
            "--only",
            "recognition",
        ).code
        == 0
    )
    with Store(DB) as store:
        data = {"evidence": "pack", "condition": "raw", "severe": 2}
        store.add_note(
            Note(kind="audit", subject=store.runs.find("latest").corpus_hash, at="2020", data=data)
        )
    warned = cli("report", "latest", "--fail-under", "0").err
    assert "The gate does not allow for this" in warned and "for memory: recognition" in warned
    assert "An audit found leaks" in warned
    receipts.mark("latest", "contaminated", "it remembers")
    report = receipts.load_report()
    for text in (str(report), report.to_markdown().replace("\\", ""), report.to_html()):
        text = " ".join(text.split())
        assert "signs of memory on 12 cases" in text
        assert "Flagged by probes for memory: recognition" in text and "prompts: 2 severe" in text
    assert "scripted [contaminated]: none of 12 cases survives" in report.to_text()
    bare = report.summary_only()
    assert corpus.cases[0].id in report.to_markdown()
    for text in (json.dumps(bare.to_dict()), bare.to_markdown(), bare.to_html()):
        assert corpus.cases[0].id not in text
