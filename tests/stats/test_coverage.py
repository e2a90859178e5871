"""A small, seeded part of benchmarks/coverage.py."""

from math import sqrt

import pytest

from benchmarks.coverage import INTERVALS, TESTS, TRUE_RATES, Design, measure

TRIALS = 10
NOISE = 2 * sqrt(0.05 * 0.95 / (TRIALS * len(TRUE_RATES)))


@pytest.mark.parametrize(
    "design",
    [Design(20, 1, "none"), Design(20, 3, "uneven"), Design(48, 3, "of 4"), Design(140, 1, "one large")],
)
def test_intervals_cover_and_tests_hold_their_size(design):
    shares = measure(design, TRIALS)
    assert {name: shares[name] for name in INTERVALS if shares[name] < 0.95 - NOISE} == {}
    assert {name: shares[name] for name in TESTS if shares[name] > 0.05 + NOISE} == {}
