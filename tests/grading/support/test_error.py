"""The error that reports quote is worked out again from the labelled claims."""

from pathlib import Path

import pytest

from benchmarks.support.claims import CASES, held_out_claims, training_claims
from benchmarks.support.measure import error_of
from benchmarks.support.remembering import RecordedEntailer
from receipts.grading.support import LocalSupport, measured_error
from receipts.grading.support.premise import premise_for
from receipts.local.entailment import Entailer
from receipts.text.words import sentences


def test_the_quoted_error_is_what_the_check_makes_of_the_held_out_claims():
    error, _ = error_of(LocalSupport(RecordedEntailer()))
    assert measured_error() == error, "run python -m benchmarks.support.measure"


def test_the_docs_quote_the_same_error():
    page, error = (Path(__file__).parents[3] / "docs/measurements.md").read_text("utf-8"), measured_error()
    assert f"| Honest | {error.honest_passed}/{error.honest_total} |" in page
    assert f"| Forged | {error.forged_passed}/{error.forged_total} |" in page


def test_no_held_out_claim_shares_a_case_or_a_group_with_a_fitted_one():
    fitted = {*measured_error().fitted_cases, *(claim.case for claim in training_claims())}
    groups = {CASES[case].group for case in fitted & CASES.keys()}
    assert groups.isdisjoint(CASES[claim.case].group for claim in held_out_claims())


@pytest.mark.models
def test_the_recorded_inferences_are_the_models():
    model, recorded = Entailer(), RecordedEntailer()
    for claim in held_out_claims()[::80]:
        premise = premise_for(claim.receipt)
        pair = premise.near, sentences(premise.claim)[0]
        # The 8-bit arithmetic differs a little between processors.
        assert model.infer(*pair) == pytest.approx(recorded.infer(*pair), abs=0.1)
