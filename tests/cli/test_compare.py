from pytest import approx
from scipy.stats import binomtest

import receipts
from tests.metrics.made import corpus_of, put_run


def test_differences_are_paired_and_are_a_less_b(cli):
    a, b = put_run("P" * 9 + "U" + "W" * 2, "a"), put_run("U" * 9 + "P" + "W" * 2, "b")
    found = cli("compare", "a", "latest", "--json").json
    [pair] = found["pairs"]
    assert (pair["a"], pair["b"], pair["a_run"], pair["b_run"], found["comparable"]) == ("a", "b", a, b, True)
    assert [pair[name]["value"] for name in ("proven", "gap", "right", "score")] == approx(
        [8 / 12, -8 / 12, 0, 16 / 12]
    )
    assert pair["proven"]["p"] == approx(binomtest(1, 10).pvalue)
    assert 0 < pair["proven"]["low"] < pair["proven"]["detectable"] < 1
    assert (pair["parted"], pair["cases"][0]) == (10, {"case": "c0", "statuses": ["proven", "undefended"]})
    assert pair["mechanism"] is None
    assert "a scores higher" in cli("compare", "b", "a").out


def test_p_is_corrected_across_pairs(cli):
    for model, letters in {"a": "P" * 8, "b": "U" * 8, "c": "P" * 7 + "U"}.items():
        put_run(letters, model)
    found = [pair["proven"] for pair in cli("compare", "--json").json["pairs"]]
    assert [each["p_uncorrected"] for each in found] == approx([2 / 2**8, 1, 2 / 2**7])
    assert [each["p"] for each in found] == approx([3 * 2 / 2**8, 1, 2 * 2 / 2**7])


def test_related_cases_give_less_evidence(cli):
    corpus = corpus_of(8, lambda n: {"group": str(n // 4)})
    put_run("P" * 8, "a", corpus=corpus)
    put_run("U" * 8, "b", corpus=corpus)
    proven = receipts.compare("a", "b").pairs[0].proven
    assert (proven.p, proven.detectable) == (approx(0.5), None)
    assert "do not show a difference" in cli("compare").out


def test_only_cases_scored_in_both_count_and_mechanism_needs_a_label():
    corpus = corpus_of(4, outcome=lambda n: {"mechanism": {"levers": ["dose"]} if n else None})
    put_run("PPPE", "a", corpus=corpus, answer=lambda n: {"mechanism": {"lever": "dose"}})
    put_run("WP-W", "b", corpus=corpus)
    [pair] = receipts.compare(["a", "b"]).pairs
    assert (pair.n, pair.only_a, pair.only_b, pair.right.value) == (2, 1, 1, 0.5)
    assert (pair.mechanism.n, pair.mechanism.value) == (1, 1)


def test_what_differs_comes_first(cli):
    a = put_run("PP", "a")
    b = put_run("PU", "b", asking={"evidence": "memory"}, grading={"judge": "none"})
    assert cli("compare").out.startswith("Not like for like: these runs differ in evidence mode and grader")
    found = cli("compare", "--json").json
    assert found["comparable"] is False
    assert found["differences"][0] == {"what": "evidence mode", "values": {a: "pack", b: "memory"}}
    assert found["pairs"][0]["differences"] == found["differences"]


def test_conditions_of_one_model_form_a_series_in_whatever_order_they_are_named(cli):
    runs = {"stripped": "PPWW", "anon": "PWWW", "raw": "PPPW"}
    for condition, letters in runs.items():
        put_run(letters, asking={"condition": condition})
    [series] = cli("compare", "--json").json["conditions"]
    assert [(step["a"], step["b"], step["right"]["value"]) for step in series["steps"]] == [
        ("m (stripped)", "m (raw)", -0.25),
        ("m (anon)", "m (raw)", -0.5),
        ("m (anon)", "m (stripped)", -0.25),
    ]
    step = series["steps"][2]
    assert step["right"]["low"] < -0.25 < step["right"]["high"]
    assert (step["right"]["a"], step["cases"][0]["statuses"]) == (0.25, ["wrong", "proven"])
    assert [each["statuses"] for each in series["cases"]] == [
        ["proven", "proven", "wrong"],
        ["proven", "wrong", "wrong"],
    ]
    assert "m: raw → stripped → anon" in cli("compare").out
    assert '"case"' not in cli("compare", "--json", "--summary-only").out


def test_what_cannot_be_compared_is_refused(cli):
    put_run("PP", "a")
    put_run("EE", "failed")
    put_run("PP", "other", corpus=corpus_of(2, lambda n: {"decision_date": "2020-02"}, name="same ids"))
    for names, code, words in [
        (["a", "a"], 2, "two different runs"),
        (["a", "nobody"], 2, "names no run"),
        (["a", "other"], 2, "no scored case in common"),
        (["a", "failed"], 1, "has no metrics"),
    ]:
        ran = cli("compare", *names)
        assert (ran.code, ran.out, words in ran.err) == (code, "", True)
