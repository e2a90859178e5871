"""A large run keeps its corpus on disk and its report slim. Neither may change anything."""

import pytest

from receipts.api import sessions
from receipts.corpus import spilled
from receipts.corpus.read import load_corpus
from tests import toy
from tests.toy import against


def varied(request):
    answers = [
        toy.right(request),
        toy.answer("yes", mechanism={"lever": "supply", "summary": "Alloy is short."}),
        toy.answer("no", claims=[toy.claim(0, "no"), toy.claim(0, "no")]),
        toy.answer("no", claims=[toy.claim(0, "no"), toy.claim(1, "no", text="Yes.")]),
        toy.answer("yes", claims=[toy.claim(0, "yes", quote="words that stand in no source")]),
        toy.answer("not_yet_knowable"),
        "no JSON at all",
    ]
    return answers[toy.number_of(request) % len(answers)]


def write_varied():
    folder = toy.write_toy(n=42, toml='[levers]\nsupply = "Materials"\ndemand = "Buyers"')
    cases = [toy.case_row(n, group=f"g{n // 3}", tags=[f"t{n % 2}"], site=n) for n in range(42)]
    for number, case in enumerate(cases):
        case["split"] = "fit" if number < 6 else "measure"
        case["entities"] = [{"kind": "plant", "names": ["furnace"]}]
        why = {"levers": [["supply"], ["demand"]][number % 2], "summary": f"Reason {number}."}
        case["outcome"] |= {"knowable": number % 3 == 0, "mechanism": why}
    cases[7]["excluded"], cases[8]["outcome"] = "sold", None
    sources = [row for number in range(42) for row in toy.source_rows(number)]
    sources[-2]["text_kind"] = sources[-23]["text_kind"] = "digest"
    toy.write_lines(folder / "cases.jsonl", cases)
    toy.write_lines(folder / "sources.jsonl", sources)
    return folder


@pytest.mark.parametrize(
    "flags",
    [(), ("--examples", 2, "--split", "measure"), ("--evidence", "memory"), ("--condition", "anon")],
    ids=str,
)
def test_a_run_is_the_same_whether_it_counts_as_large_or_not(cli, serve, monkeypatch, flags):
    server = serve(varied)
    command = ("run", write_varied(), *against(server), *flags, "--repeats", 2, "--json")
    small, calls = cli(*command).run, len(server.requests)
    monkeypatch.setattr(spilled, "_MOST_BYTES_HELD", 20_000)
    monkeypatch.setattr(sessions, "_MANY_ANSWERS", 0)
    assert isinstance(load_corpus("toy", frugal=True).cases, spilled.SpilledCases)

    assert cli(*command).run == small and len(server.requests) == calls
    large = cli(*command, "--db", "large.db").run
    for run in (small, large):
        del run["setup"]["created_at"], run["sections"]
    assert large == small


def test_a_large_corpus_has_its_faults_named(cli, monkeypatch):
    folder = toy.write_toy(n=30)
    rows = [*map(toy.case_row, range(30)), toy.case_row(3), toy.case_row(29, id="x", evidence=["result-1"])]
    toy.write_lines(folder / "cases.jsonl", rows)
    monkeypatch.setattr(spilled, "_MOST_BYTES_HELD", 20_000)
    ran = cli("prompts", folder)
    assert ran.code == 2 and "duplicate id 'c3'" in ran.err and "'result-1' is dated 2021-06-01" in ran.err
