from functools import cache
from itertools import cycle, islice

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom, norm, poisson_binom

from receipts.stats.significance import chance_of_at_least


def alone(n):
    return list(map(str, range(n)))


def test_independent_answers_follow_the_poisson_binomial():
    probabilities = np.random.default_rng(0).uniform(0.5, 1, 57)
    for right in (0, 40, 50, 57):
        expected = poisson_binom.sf(right - 1, probabilities)
        assert chance_of_at_least(right, probabilities, alone(57)) == approx(expected, abs=1e-12)


def test_a_large_run_keeps_its_precision():
    assert chance_of_at_least(16_200, [0.8] * 20_000, alone(20_000)) == approx(binom.sf(16_199, 20_000, 0.8))


def test_repeats_that_agree_are_no_more_evidence_than_one_answer():
    assert chance_of_at_least(50, [0.7] * 50, alone(10) * 5) == approx(0.7**10)


def test_a_group_of_long_shots_is_not_flagged_for_one_hit():
    assert chance_of_at_least(1, [0.04] * 10, ["g"] * 10) == approx(1 - 0.96**10)


@pytest.mark.parametrize(("right", "p"), [(2, 1), (3, 0)])
def test_certainty_is_taken_at_its_word(right, p):
    assert chance_of_at_least(right, [1, 1, 0], alone(3)) == p


@pytest.mark.parametrize("shared", [0, 0.5, 0.9, 1])
@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize("sizes", [[1], [4], [10, 1, 1, 2, 1, 5], [40, *[1] * 60]], ids=str)
@pytest.mark.parametrize("cases", [20, 100])
def test_a_calibrated_forecaster_is_flagged_at_most_one_time_in_twenty(cases, sizes, repeats, shared):
    """`shared` is the part of an answer's luck that it has in common with its group."""
    random, runs = np.random.default_rng(0), 4_000
    members = (group for group, size in enumerate(cycle(sizes)) for _ in range(size))
    groups = np.repeat(list(islice(members, cases)), repeats)
    probabilities = np.repeat(random.uniform(0.5, 0.95, cases), repeats)
    luck = np.sqrt(shared) * random.standard_normal((runs, cases))[:, groups]
    luck += np.sqrt(1 - shared) * random.standard_normal((runs, len(groups)))
    rights = (luck < norm.ppf(probabilities)).sum(axis=1)

    @cache
    def is_flagged(right):
        return right > probabilities.sum() and chance_of_at_least(right, probabilities, groups) < 0.05

    assert np.mean(list(map(is_flagged, rights.tolist()))) <= 0.05
