"""Cases from meta-analysis tables."""

import csv
import json
import re
from pathlib import Path

import pandas
import pytest
import rdata
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.meta_analysis import combine_effects

import receipts
from receipts.authoring.sequels.results import Counts, Means, pool, reference_forecast
from receipts.corpus.read import load_corpus

# Invented trials: study, year, then events and size in each arm.
EARLY = [("Abara", 2001, 10, 100, 20, 101), ("Brandt", 2002, 12, 120, 25, 118), ("Chau", 2003, 8, 90, 15, 92)]
LATER = [("Dufour", 2007, 20, 300, 50, 301), ("Eze", 2009, 5, 50, 7, 52), ("Fiala", 2011, 60, 200, 30, 202)]
COUNTS = ["study", "year", "event.e", "n.e", "event.c", "n.c"]
MEANS = [
    ("Abara", 2001, 4.5, 2.25, 40, 6.5, 2.5, 41),
    ("Brandt", 2002, 41, 20, 50, 52, 21, 52),
    ("Chau", 2003, 3.75, 2, 30, 4.25, 2, 33),
    ("Dufour", 2007, 4.25, 2, 80, 5.5, 3.5, 81),
]
MEAN_COLUMNS = ["author", "year", "m1i", "sd1i", "n1i", "m2i", "sd2i", "n2i"]


def write(rows, columns=COUNTS, name="trials.csv", delimiter=","):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([columns, *rows])
    return name


def made(file, out="out", **options):
    """The result, and the corpus's cases by the later trial's name."""
    result = receipts.make_sequels(file, out, **options)
    return result, {case.provenance.split()[0]: case for case in load_corpus(out).cases}


def prompt_text(folder="out"):
    return json.dumps([prompt["messages"] for prompt in receipts.prompts(folder)], ensure_ascii=False)


def test_a_later_trial_succeeds_only_if_significant_in_the_earlier_direction(cli):
    ran = cli("corpus", "sequels", write(EARLY + LATER), "--out", "out", "--outcome", "Relapse", "--json")
    assert (ran.json["verdicts"], ran.json["unused"]) == ({"success": 1, "failure": 2}, {})
    corpus = load_corpus("out")
    cases = {case.provenance.split()[0]: case for case in corpus.cases}
    verdicts = {name: case.outcome.verdict for name, case in cases.items()}
    assert verdicts == {"Dufour": "success", "Eze": "failure", "Fiala": "failure"}
    first = cases["Dufour"]
    assert (str(first.decision_date), first.group, first.outcome.knowable) == ("2004-01-01", "trials", True)
    assert "lower proportion" in first.question and first.reference_forecast > cases["Eze"].reference_forecast
    assert all(corpus.sources[name].text.startswith("Outcome: Relapse.") for name in first.evidence)
    assert cli("audit", "out", "--fail-on-contamination").code == 0


def test_no_trial_that_is_asked_about_is_evidence_or_is_asked_twice():
    other = [("Gill", 1990, 3, 40, 9, 42), ("Haas", 1991, 4, 44, 9, 45), ("Ito", 1992, 2, 30, 6, 31)]
    renamed = ("The RELAY trial", *LATER[0][1:])
    files = [write(EARLY + LATER), write([*other, renamed, EARLY[0]], name="z.csv")]
    result, cases = made(files)
    assert set(cases) == {"Dufour", "Eze", "Fiala"}
    assert {len(case.evidence) for case in cases.values()} == {3}
    assert result.unused["the trial is in another case"] == 2


def test_names_appear_only_as_a_control():
    made(write(EARLY + LATER))
    made("trials.csv", "named", show_names=True)
    hidden, shown = prompt_text(), prompt_text("named")
    assert all(name not in hidden and name in shown for name, *_ in EARLY + LATER)


def test_unusable_rows_are_counted_by_reason():
    bad = {
        "no usable year": ("Gill", "", 1, 20, 2, 20),
        "the year disagrees with the study's name": ("NCT02012345", 2012, 1, 20, 2, 20),
        "a count that does not fit its arm": ("Haas", 2012, 30, 20, 2, 20),
        "a count that is not a whole number": ("Ito", 2012, 1.5, 20, 2, 20),
        "a cell that is not a number": ("Jha", 2012, "few", 20, 2, 20),
        "no counts or means for the arms": ("Kim", 2012, "NA", 20, 2, 20),
        "an arm of fewer than 10": ("Lund", 2012, 1, 9, 2, 20),
        "the same row again": EARLY[0],
    }
    twice = [("Moss 2012a", 2012, 1, 25, 9, 26), ("Moss 2012b", 2012, 3, 24, 9, 26)]
    result, _ = made(write([*EARLY, *LATER, *bad.values(), *twice]))
    assert result.unused == dict.fromkeys(bad, 1) | {"the trial is listed twice for one outcome": 2}
    assert (result.cases, result.rows) == (3, 16)


def test_analyses_that_are_not_outcomes_are_left_out():
    names = ["Relapse", "Allocation concealment", "Drug versus placebo", "Pain (without Chau 2003)"]
    rows = [
        (number, name, study, year, events + max(number - 1, 0), *rest)
        for number, name in enumerate(names)
        for study, year, events, *rest in EARLY + LATER
    ]
    result, cases = made(write(rows, ["Analysis number", "Analysis name", *COUNTS]))
    assert all("Outcome: Relapse." in case.question for case in cases.values())
    assert result.unused == {
        "a subgroup or sensitivity analysis of earlier rows": 6,
        "the analysis names a comparison and no outcome": 6,
        "its outcome or subgroup names a study": 6,
    }


def test_every_way_of_saving_a_table_gives_the_same_cases():
    def content(file, out, **options):
        [case] = made(file, out, **options)[1].values()
        texts = [load_corpus(out).sources[name].text for name in case.evidence]
        return case.question, case.outcome.verdict, case.reference_forecast, texts

    expected = content(write(MEANS, MEAN_COLUMNS), "plain")
    assert expected[1] == "success" and "the mean was 4.5 (SD 2.25) among 40" in expected[3][0]
    commas = [[str(cell).replace(".", ",") for cell in row] for row in MEANS]
    assert content(write(commas, MEAN_COLUMNS, "eu.csv", ";"), "eu") == expected
    own = ["who", *MEAN_COLUMNS[1:]]
    assert content(write(MEANS, own, "own.csv"), "own", columns={"study": "who"}) == expected
    rdata.write_rda("trials.rda", {"trials": pandas.DataFrame(MEANS, columns=MEAN_COLUMNS)})
    assert content("trials.rda", "r") == expected


def test_years_with_a_point_and_an_outcome_in_another_case_change_nothing():
    rows = [
        (study, f"{year}.0", *rest, "relapse." if study == "Abara" else "Relapse")
        for study, year, *rest in EARLY + LATER
    ]
    result, _ = made(write(rows, [*COUNTS, "outcome"]))
    assert (result.cases, result.unused) == (3, {})


def test_a_mark_that_may_be_decimal_or_thousands_is_never_guessed():
    reason = "a count such as 1.200 or a mean such as 1,200, which can be read two ways"
    assert made(write([*EARLY, *LATER, ("Gill", 2012, 5, "12.000", 9, "11.000")]))[0].unused == {reason: 1}
    commas = [(*row[:2], "4,500", "2,250", 40, "6,500", "2,500", 41) for row in MEANS]
    with pytest.raises(receipts.InputError, match=f"4: {reason}"):
        made(write(commas, MEAN_COLUMNS), "commas")


def test_scales_that_may_run_in_opposite_directions_make_no_case(cli):
    reversed_scale = ("Brandt", 2002, 52, 20, 50, 41, 21, 52)
    ran = cli("corpus", "sequels", write([MEANS[0], reversed_scale, *MEANS[2:]], MEAN_COLUMNS), "--out", "o")
    assert ran.code == 2 and "opposite directions" in ran.err and not Path("o").exists()


def test_a_table_without_the_columns_is_refused_with_the_remedy(cli):
    ran = cli("corpus", "sequels", write([("Abara", 0.3, 0.1)], ["study", "yi", "vi"]), "--out", "out")
    assert ran.code == 2 and "--map" in ran.err and "study, yi, vi" in ran.err


def test_cases_can_be_capped_and_balanced():
    assert made(write(EARLY + LATER), per_review=2)[0].cases == 2
    assert made("trials.csv", "even", balance=True)[0].verdicts == {"success": 1, "failure": 1}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.lists(st.tuples(st.integers(1, 29), st.integers(1, 39)), min_size=3, max_size=8))
def test_pooling_agrees_with_statsmodels(events):
    results = [Counts((30, 40), pair) for pair in events]
    frame = pandas.DataFrame([result.effect for result in results])
    theirs = combine_effects(frame["value"].to_numpy(), frame["variance"].to_numpy(), method_re="dl")
    expected = (theirs.mean_effect_re, theirs.var_eff_w_re, theirs.tau2)
    if theirs.tau2 <= 0:
        expected = (theirs.mean_effect_fe, theirs.var_eff_w_fe, 0)
    assert pool(results) == pytest.approx(expected, abs=1e-9)
    assert 0 <= reference_forecast(results, (20, 20)) <= reference_forecast(results, (2000, 2000)) <= 1


def test_the_reference_is_the_power_of_the_test_when_the_effect_is_known():
    """A standardised difference of 0.5 with 64 in each arm has a power of 80%."""
    certain = [Means((10**6, 10**6), (0.5, 0), (1, 1))] * 3
    assert reference_forecast(certain, (64, 64)) == pytest.approx(0.80, abs=0.01)


def test_labels_from_real_reviews_agree_with_scipy_and_no_name_is_shown(shared):
    file = shared / "data/meta-analyses/first-outcomes.csv"
    result = receipts.make_sequels(file, "out")
    corpus, table = load_corpus("out"), pandas.read_csv(file)
    assert result.cases >= 1000
    rows = table.groupby(["review_doi", table["Study"].map(lambda name: " ".join(name.split()))])
    checked = 0
    for case in corpus.cases:
        study = case.provenance.split(f" in {case.group}")[0]
        shown = " ".join([case.question, *(corpus.sources[name].text for name in case.evidence)])
        assert study not in shown and not re.search(rf"\b{re.escape(study.rsplit(maxsplit=1)[0])}\b", shown)
        if (case.group, study) not in rows.groups or len(found := rows.get_group((case.group, study))) > 1:
            continue
        arms = [
            found.iloc[0].filter(like=arm).rename(lambda key: key.split()[1]) for arm in ("Exper", "Contr")
        ]
        if "means" in case.tags:
            p = stats.ttest_ind_from_stats(*(arm[key] for arm in arms for key in ("mean", "SD", "N")), False)[
                1
            ]
            higher = arms[0]["mean"] > arms[1]["mean"]
        else:
            p = stats.fisher_exact([[arm["cases"], arm["N"] - arm["cases"]] for arm in arms])[1]
            higher = arms[0]["cases"] / arms[0]["N"] > arms[1]["cases"] / arms[1]["N"]
        assert (case.outcome.verdict == "success") == (p < 0.05 and higher == ("a higher" in case.question))
        checked += 1
    assert checked > 500
