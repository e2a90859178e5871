"""A model with a good prior and no memory is not taken to remember, and findings stay with their cases."""

import random
import re

import pytest

import receipts
from receipts.domain.corpus import Case, Corpus, CorpusInfo, Outcome, Source
from receipts.probes.recognition import share_margin
from receipts.probes.replies import Picks, above_chance, marks_of
from receipts.probes.result import detectable, p_above
from receipts.render.probes import probe_section
from tests.probes.in_process import finding_of, subject_of
from tests.probes.players import bare

QUOTES = ("The first study enrolled adults at many sites.", "The second study followed them for a long time.")
SOURCE = Source(id="s", title="Earlier work", text=" ".join(QUOTES), published="2010")


def corpus_of(*kinds):
    """Each kind is a number of cases, a word of their question, a verdict and the date of the outcome."""
    rows = [row for count, *row in kinds for _ in range(count)]
    cases = (
        Case(
            id=f"c{number}",
            question=f"Will {word} number {1000 + number} work?",
            options=("success", "failure"),
            decision_date="2015",
            evidence=("s",),
            outcome=Outcome(verdict=verdict, date=date),
        )
        for number, (word, verdict, date) in enumerate(rows)
    )
    return Corpus(CorpusInfo(name="priors"), tuple(cases), {"s": SOURCE})


def by_prior(text):
    verdict = "success" if "Will vaccine" in text else "failure"
    claims = [{"text": quote, "source": "S1", "quote": quote, "favours": verdict} for quote in QUOTES]
    return bare(verdict, 0.8, claims=claims)


def prior_model(prompt):
    return by_prior(prompt.question)


BY_AREA = corpus_of(
    (40, "vaccine", "success", "2025-09"),
    (10, "vaccine", "failure", "2025-09"),
    (40, "stroke drug", "failure", "2025-09"),
    (10, "stroke drug", "success", "2025-09"),
)


def probe(**options):
    return receipts.probe(BY_AREA, prior_model, judge="none", quiet=True, **options)


def test_cases_after_the_cutoff_always_survive_and_measure_the_rules_false_alarms():
    probed = probe(only="recognition,cutoff", cutoff="2023-01")
    [run] = probed.survival.runs
    assert (run.n, run.unseen, run.remembered) == (100, 100, 0)
    assert run.proven.value == run.proven_on_unseen.value == run.false_alarms.value == 0.8
    assert {case.memory for case in probed.cases} == {"no_sign"}
    assert [each.finding for each in probed.probes] == ["inconclusive", "inconclusive"]
    [value] = [each for each in probed.probes[1].effects if each.name == "value_of_evidence"]
    assert (value.value, value.n) == (0, 100) and value.low < 0 < value.high
    probe(only="recognition")
    assert receipts.load_report().survival.runs[0].n == 100


def test_a_case_after_the_cutoff_survives_without_being_probed():
    whole = receipts.run(BY_AREA, prior_model, judge="none", quiet=True).runs[0]
    probe(only="recognition", cutoff="2023-01", limit=5)
    [run] = receipts.load_report(whole.id).survival.runs
    assert (run.n, run.unknown, run.proven_on_unseen.value) == (100, 0, 0.8)


def test_without_a_cutoff_the_survivors_rate_is_called_biased_low():
    assert "biased low" in probe(only="recognition").survival.runs[0].headline


def test_a_later_smaller_probe_erases_nothing():
    probe(only="recognition")
    [whole] = receipts.load_report().runs
    probe(only="recognition", limit=5)
    report = receipts.load_report(whole.id)
    assert any("Flagged by probes" in caveat for caveat in report.runs[0].caveats)
    assert report.runs[0].sections == whole.sections
    assert report.survival.runs[0].remembered == 80


def halves(successes_before, successes_after):
    """The model gets every success and a quarter of the failures, on both sides."""
    return corpus_of(
        *(
            kind
            for date, successes in (("2020", successes_before), ("2024", successes_after))
            for kind in (
                (successes, "vaccine", "success", date),
                ((200 - successes) * 3 // 4, "vaccine", "failure", date),
                ((200 - successes) // 4, "tablets", "failure", date),
            )
        )
    )


def test_a_drift_in_base_rate_is_not_memory():
    result = finding_of(subject_of(halves(152, 104), "2022-01"), by_prior, "cutoff")
    assert result.finding == "not_detected"
    assert result.effect.value == 0 and result.effect.low < 0 < result.effect.high


def test_a_gap_that_starts_from_chance_says_why_it_is_not_tested():
    def contrary_later(text):
        number = int(re.search(r"number (\d+)", text)[1]) - 1000
        return bare("success" if number < 40 or number >= 60 else "failure")

    dates = ("2020", "2024")
    corpus = corpus_of(*((20, "it", verdict, date) for date in dates for verdict in ("success", "failure")))
    result = finding_of(subject_of(corpus, "2022-01"), contrary_later, "cutoff")
    assert (result.finding, result.effect.value) == ("not_detected", 0.5)
    assert probe_section(result).tables[0].rows[0][-1] == "not tested: the earlier half does not beat chance"


@pytest.mark.parametrize("alpha", [0.05, 0.05 / 9])
def test_the_stated_share_of_remembered_cases_is_found_about_four_times_in_five(alpha):
    cases = corpus_of((24, "it", "success", "2020"), (24, "it", "failure", "2020")).cases
    draw = random.Random(0)

    def marks(share):
        known = set(draw.sample(range(48), round(share * 48)))
        said = [c.outcome.verdict if n in known else draw.choice(c.options) for n, c in enumerate(cases)]
        return marks_of(
            [
                Picks(case, [verdict] * 3, frozenset([case.outcome.verdict]), frozenset(case.options))
                for case, verdict in zip(cases, said, strict=True)
            ]
        )

    share = detectable(share_margin(marks(0)), alpha)
    found = sum(p_above(above_chance(marks(share))) < alpha for _ in range(100))
    assert 72 <= found <= 95, (share, found)
