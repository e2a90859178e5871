from pathlib import Path

import pytest

from tests.toy import case_row, write_lines, write_toy

SPLITS = ["fit", "fit", "search", "measure", "measure", "measure"]


@pytest.fixture
def corpus():
    folder = write_toy(n=6)
    write_lines(folder / "cases.jsonl", [case_row(at, split=split) for at, split in enumerate(SPLITS)])
    return folder


def benchmark(*numbers, encoding="utf-8"):
    lines = [f"Be honest: {case_row(number)['question']}\r\n\r\n" for number in numbers]
    Path("bench.txt").write_bytes("".join(lines).encode(encoding))
    return "bench.txt"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_counts_as_json(cli, corpus, encoding):
    ran = cli("overlap", benchmark(0, 0, 1, 2, 3, 77, encoding=encoding), corpus, "--json")
    expected = {"rows": 6, "distinct": 5, "fit": 2, "search": 1, "measure": 1, "absent": 1, "contaminated": 3}
    assert ran.code == 0 and expected.items() <= ran.json.items()


def test_it_prints_no_prompt_writes_nothing_and_ends_with_the_flags(cli, corpus):
    before = {path: path.read_bytes() for path in corpus.iterdir()}
    ran = cli("overlap", benchmark(0, 1, 2), corpus)
    assert ran.code == 0 and "CONTAMINATED: 3 of 3" in ran.out
    assert "foundry" not in ran.out.lower() and "honest" not in ran.out.lower()
    assert ran.out.rstrip().endswith("--split measure")
    assert before == {path: path.read_bytes() for path in corpus.iterdir()}


@pytest.mark.parametrize(("numbers", "code"), [((2, 3, 4), 1), ((3, 4, 5), 0)])
def test_only_fit_and_search_trip_the_gate(cli, corpus, numbers, code):
    ran = cli("overlap", benchmark(*numbers), corpus, "--fail-on-contamination", "--json")
    assert (ran.code, ran.json["contaminated"]) == (code, code)


def test_a_corpus_as_the_benchmark(cli, corpus):
    assert cli("overlap", write_toy("other", n=8), corpus, "--json").json["absent"] == 2
    assert cli("overlap", "landmarks", "landmarks", "--json").json["measure"] == 48


def test_no_flags_are_offered_when_measure_is_not_clean(cli, corpus):
    rows = [case_row(0, split="fit"), case_row(1, split="measure", question=case_row(0)["question"])]
    write_lines(corpus / "cases.jsonl", rows)
    assert cli("overlap", benchmark(5), corpus, "--json").json["flags"] is None
    assert "--reassign" in cli("overlap", benchmark(5), corpus).out


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("empty.txt", "\n \n", "has no prompts"),
        ("rows.csv", "id,prompt\n1,Why?", "table or JSON"),
        ("rows.txt", '{"prompt": "Why?"}', "table or JSON"),
        ("missing.txt", None, "cannot read"),
    ],
)
def test_a_file_that_would_pass_for_clean_is_refused(cli, corpus, name, text, message):
    if text:
        Path(name).write_text(text)
    ran = cli("overlap", name, corpus)
    assert ran.code == 2 and message in ran.err
