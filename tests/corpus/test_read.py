import json
from dataclasses import replace
from pathlib import Path

import pytest

from receipts.corpus.read import load_corpus
from receipts.corpus.write import new_canary, write_corpus
from receipts.domain.errors import FaultyInputError, InputError
from tests.toy import case_row, source_rows, write_lines, write_toy


def faults_of(folder):
    with pytest.raises(FaultyInputError) as refusal:
        load_corpus(folder)
    return [(Path(fault.file).name, fault.line, fault.field) for fault in refusal.value.faults]


def test_a_corpus_saved_another_way_has_the_same_digest():
    clean = load_corpus(write_toy(n=2, toml='licence = "x"', group="g", split="fit"))
    folder = Path("other")
    folder.mkdir()
    cases = [case_row(number, split="Fit", group=group, tags=None) for number, group in enumerate("gG")]
    for case, decided in zip(cases, [43845, "15/01/2020"], strict=True):
        case["Decision Date"] = decided
        del case["decision_date"]
        case["evidence"] = [source.upper() for source in case["evidence"]]
        case["outcome"]["Verdict"] = case["outcome"].pop("verdict").upper()
    (folder / "Cases.JSONL").write_text(json.dumps(cases, indent=1), encoding="utf-16", newline="\r\n")
    sources = [{key.upper(): value for key, value in row.items()} for n in range(2) for row in source_rows(n)]
    sources[0]["PUBLISHED"] = "Mar 2019"
    write_lines(folder / "sources.jsonl", sources)
    (folder / "Corpus.toml").write_text('Name\xa0= "toy"\nLicense = "x"', encoding="utf-8-sig")
    assert load_corpus(folder).digest == clean.digest


def test_every_fault_is_listed_by_file_line_and_field():
    folder = write_toy(toml='[prompt]\nroll = "x"')
    early = {"verdict": "maybe", "date": "2020-01"}
    rows = [
        case_row(0),
        case_row(0),
        case_row(1, id="a", evidence=["nowhere", "result-1"], question=""),
        case_row(1, id="b", outcome=early),
        case_row(1, id="c", decision_date="03/04/2020", evidence=["nowhere"]),
        case_row(1, id="d", late_source=["x"]),
    ]
    write_lines(folder / "cases.jsonl", rows)
    with (folder / "sources.jsonl").open("a") as file:
        file.write('{"id": \n{"id": "s", "title": "t", "published": "soon"}\n')
    assert faults_of(folder) == [
        ("cases.jsonl", 2, "id"),
        ("cases.jsonl", 3, "question"),
        ("cases.jsonl", 3, "evidence"),
        ("cases.jsonl", 3, "evidence"),
        ("cases.jsonl", 4, "outcome.verdict"),
        ("cases.jsonl", 4, "outcome.date"),
        ("cases.jsonl", 5, "decision_date"),
        ("cases.jsonl", 5, "evidence"),
        ("cases.jsonl", 6, "late_source"),
        ("corpus.toml", 3, "prompt.roll"),
        ("sources.jsonl", 13, ""),
        ("sources.jsonl", 14, "published"),
        ("sources.jsonl", 14, "text"),
    ]


def test_a_flat_verdict_is_not_taken_for_an_unresolved_case():
    folder, row = write_toy(), case_row(0, verdict="yes")
    del row["outcome"]
    write_lines(folder / "cases.jsonl", [row])
    assert faults_of(folder) == [("cases.jsonl", 1, "verdict")]


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('allowed_host = ["a"]', r":2: allowed_host: .*did you mean 'allowed_hosts'"),
        ('[levers]\nallowed_hosts = "a"', ":3: allowed_hosts: belongs above"),
        ('role = "x"', r":2: role: belongs under \[prompt\]"),
        ("description = “x”", ":2: not valid TOML: a curly quotation mark"),
        ("a = " + "[" * 50_000, "limit of 50 levels"),
        ("a." * 50_000 + "a = 1", "limit of 50 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_settings_that_would_be_lost_are_refused(toml, message):
    with pytest.raises(InputError, match=message):
        load_corpus(write_toy(toml=toml))


def test_the_canary_is_on_every_line_and_in_no_record():
    plain, canary = load_corpus(write_toy()), new_canary()
    write_corpus(replace(plain, info=plain.info.model_copy(update={"canary": canary})), Path("marked"))
    lines = [line for path in Path("marked").glob("*.jsonl") for line in path.read_text().splitlines()]
    assert [json.loads(line)["canary"] for line in lines] == [canary] * 16
    marked = load_corpus("marked")
    assert (marked.info.canary, marked.cases, marked.sources) == (canary, plain.cases, plain.sources)


def test_a_canary_is_random_unless_seeded():
    assert new_canary("a") == new_canary("a")
    assert len({new_canary(), new_canary(), new_canary("a"), new_canary("b")}) == 4


def test_a_write_that_fails_leaves_no_file():
    corpus = load_corpus(write_toy())
    Path("out").mkdir()
    Path("a file").touch()
    Path("out/corpus.toml").symlink_to("../a file/no folder")  # It is drafted last, after the other two.
    with pytest.raises(InputError, match="cannot write"):
        write_corpus(corpus, Path("out"))
    assert not [path for path in Path("out").iterdir() if path.is_file()]


def test_a_named_encoding_applies_to_every_file_of_a_corpus():
    folder = write_toy()
    (folder / "corpus.toml").write_bytes('description = "Δόση"'.encode("cp1253"))
    case = json.dumps(case_row(0, question="Δόση;"), ensure_ascii=False)
    (folder / "cases.jsonl").write_bytes(case.encode("cp1253"))
    corpus = load_corpus(folder, "cp1253")
    assert (corpus.info.description, corpus.cases[0].question) == ("Δόση", "Δόση;")
