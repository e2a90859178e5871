"""Over many seeds, the whole battery seldom flags a model that remembers nothing.

Only the wire and the store are left out. The queries, the reading of replies and the tests are the real ones.
"""

import pytest

from tests.probes.trials import NULL_PLAYERS, Trials

SEEDS = 40


@pytest.fixture(scope="module")
def trials():
    return Trials(corpus_seed=2, cases=32)


@pytest.mark.parametrize("name", NULL_PLAYERS)
def test_no_more_than_one_seed_in_twenty_is_flagged(trials, name):
    batteries = [trials.run(name, seed) for seed in range(SEEDS)]
    assert sum(any(result.finding == "flagged" for result in each) for each in batteries) <= SEEDS * 0.05
    tested = {result.name for result in batteries[0] if result.finding == "not_detected"}
    assert tested >= {
        "recognition",
        "cutoff",
        "perturbation",
        "mechanism",
        "canary",
        "min_k",
        "samia",
        "sweep",
    }
