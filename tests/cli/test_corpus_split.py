import json
from collections import Counter
from pathlib import Path

import pytest

import receipts
from receipts.corpus.read import load_corpus
from tests.toy import case_row, write_lines, write_toy


def toy(rows):
    folder = write_toy(n=len(rows))
    write_lines(folder / "cases.jsonl", rows)
    return folder


def splits(folder):
    return {case.id: case.split for case in load_corpus(folder).cases}


def test_the_seed_decides_and_the_order_of_lines_does_not(cli):
    rows = [case_row(number) for number in range(20)]
    found = []
    for seed, lines in ((1, rows), (1, rows[::-1]), (2, rows)):
        ran = cli("corpus", "split", toy(lines), "--seed", seed, "--json")
        assert ran.json["counts"] == {"fit": 4, "search": 4, "measure": 12} and not ran.json["warnings"]
        found.append(splits("toy"))
    assert found[0] == found[1] != found[2]


@pytest.mark.parametrize("seed", range(6))
def test_cases_that_give_each_other_away_stay_together(cli, seed):
    changes = {
        0: {"group": "g"},
        1: {"group": "g"},
        2: {"evidence": ["pilot-1"]},
        4: {"late_sources": ["result-3"]},
        6: {"question": "Please, " + case_row(5)["question"].upper()},
        7: {"provenance": "NCT01234567"},
        8: {"question": "Will NCT01234567 succeed?"},
    }
    folder = toy([case_row(number, **changes.get(number, {})) for number in range(15)])
    ran = cli("corpus", "split", folder, "--seed", seed, "--shares", "0.33,0.33,0.33", "--json")
    assert ran.json["clusters"] == 10 and set(ran.json["counts"].values()) == {5}
    found = splits(folder)
    for cluster in ((0, 1, 2), (3, 4), (5, 6), (7, 8)):
        assert len({found[f"c{number}"] for number in cluster}) == 1


def test_existing_splits_are_kept_and_draw_their_cluster_along(cli):
    rows = [case_row(number, split="fit", group=f"g{number}") for number in range(4)]
    folder = toy([*rows, case_row(4, group="g0"), *map(case_row, range(5, 10))])
    ran = cli("corpus", "split", folder, "--json")
    assert list(splits(folder).values())[:5] == ["fit"] * 5
    assert (ran.json["assigned"], ran.json["moved"]) == (6, 0)
    assert "could not be reached: existing splits" in " ".join(ran.json["warnings"])
    again = cli("corpus", "split", folder, "--reassign", "--shares", "0,0,100")
    assert set(splits(folder).values()) == {"measure"} and "moved into measure" in again.out


def test_it_says_when_existing_splits_cut_a_cluster(cli):
    folder = toy([case_row(0, split="fit", group="g"), case_row(1, split="measure", group="g")])
    assert "cut through: 1" in cli("corpus", "split", folder).out


def test_it_says_when_clusters_make_the_shares_unreachable(cli):
    ran = cli("corpus", "split", write_toy(n=10, group="all"), "--json")
    assert ran.json["counts"] == {"fit": 0, "search": 0, "measure": 10}
    assert "largest such cluster has 10" in ran.json["warnings"][0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("indent", [None, 2])
def test_no_other_byte_changes(cli, encoding, indent):
    odd = {"note": 'Café "split": "fit" } #', "inner": {"split": "x"}, "weight": "@"}
    rows = [case_row(0, **odd), {"split": None} | case_row(1, **odd)]
    lines = [json.dumps(row, ensure_ascii=False, indent=indent).replace('"@"', "1.10") for row in rows]
    text = "# a {comment}\r\n" + "\r\n\r\n".join(lines)
    path = write_toy(n=2) / "cases.jsonl"
    path.write_bytes(text.encode(encoding))
    assert cli("corpus", "split", "toy", "--shares", "0,0,1").code == 0
    expected = text.replace("1.10", '1.10, "split": "measure"', 1).replace("null", '"measure"')
    assert path.read_bytes() == expected.encode(encoding)
    assert sorted(each.name for each in path.parent.iterdir()) == [
        "cases.jsonl",
        "corpus.toml",
        "sources.jsonl",
    ]


def test_a_corpus_that_ships_is_split_only_as_a_copy(cli, landmarks):
    refused = cli("corpus", "split", "landmarks", "--reassign")
    assert refused.code == 2 and "--out" in refused.err
    assert cli("corpus", "split", "landmarks", "--reassign", "--out", "mine").code == 0
    assert Path("mine/example-answers.jsonl").exists()
    copy = load_corpus("mine")
    assert {case.split for case in copy.cases} == {"fit", "search", "measure"}
    assert len({(case.group, case.split) for case in copy.cases}) == len({case.group for case in copy.cases})
    assert load_corpus("landmarks").digest == landmarks.digest
    assert cli("corpus", "split", "landmarks", "--out", "mine").code == 2


@pytest.mark.parametrize("shares", ["1,2", "a,b,c", "50,50,50", "-10,50,60", "nan,0,1", ""])
def test_bad_shares_change_nothing(cli, shares):
    ran = cli("corpus", "split", write_toy(), f"--shares={shares}")
    assert ran.code == 2 and "three numbers" in ran.err
    assert set(splits("toy").values()) == {None}


def test_a_corpus_in_memory_is_split_as_a_copy():
    corpus = receipts.generate_corpus(1, 1, 10)
    with pytest.raises(receipts.InputError, match="give `out`"):
        receipts.split_corpus(corpus)
    assert receipts.split_corpus(corpus, out="cut").counts == Counter(splits("cut").values())
    assert Counter(splits("cut").values()) == {"fit": 2, "search": 2, "measure": 6}


def test_a_stated_encoding_is_read_and_kept():
    cases = toy([case_row(number) for number in range(5)]) / "cases.jsonl"
    text = json.dumps(case_row(0, provenance="Ελλάδα"), ensure_ascii=False)
    cases.write_bytes(text.encode("cp1253"))
    receipts.split_corpus("toy", encoding="cp1253")
    assert json.loads(cases.read_bytes().decode("cp1253")) == json.loads(text) | {"split": "measure"}
