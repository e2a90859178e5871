import random
from itertools import permutations
from statistics import fmean

import pytest

from receipts.review.shapley import leak_share, shapley_values, subsets_needed


def any_game(claims):
    dice = random.Random(claims)
    return {subset: dice.random() for subset in subsets_needed(claims)}


@pytest.mark.parametrize("claims", [1, 2, 5])
def test_values_are_the_mean_gain_over_every_ordering(claims):
    worth = any_game(claims)

    def gain(order, claim):
        before = frozenset(order[: order.index(claim)])
        return worth[before | {claim}] - worth[before]

    expected = [fmean(gain(order, claim) for order in permutations(range(claims))) for claim in range(claims)]
    assert shapley_values(claims, worth) == pytest.approx(expected)


@pytest.mark.parametrize("claims", [3, 8, 9, 30])
def test_values_add_up_and_an_additive_game_is_recovered(claims):
    worth = any_game(claims)
    assert len(worth) == 2**claims if claims <= 8 else len(worth) <= 256
    assert sum(shapley_values(claims, worth)) == pytest.approx(
        worth[max(worth, key=len)] - worth[frozenset()]
    )
    assert shapley_values(claims, {each: 7 + sum(each) for each in worth}) == pytest.approx(range(claims))


def test_the_share_is_of_sizes_and_undefined_without_any():
    assert leak_share([-0.3, 0.1], [True, False]) == pytest.approx(0.75)
    assert leak_share([0, 0], [True, False]) is None
