import numpy as np

from receipts.stats.permutation import predictability


def test_a_perfect_feature_gets_the_smallest_p_and_noise_does_not():
    labels = ["a", "b", "b"] * 12
    noise = np.random.default_rng(1).normal(size=(36, 1))
    perfect = np.array([[label == "a"] for label in labels], dtype=float)
    found = predictability([perfect, noise], labels, [str(row) for row in range(36)])
    assert (found[0].accuracy, found[0].p) == (1, 0.001)
    assert found[1].p > 0.05


def test_false_alarms_are_rare_although_groups_share_features_and_labels():
    random, alarms, trials = np.random.default_rng(2), 0, 40
    groups = [str(row // 3) for row in range(36)]
    for _ in range(trials):
        labels = np.repeat(random.permutation(["a", "b"] * 6), 3).tolist()
        tables = [np.repeat(random.normal(size=(12, 1)), 3, axis=0) for _ in range(3)]
        alarms += min(each.p for each in predictability(tables, labels, groups)) < 0.05
    assert alarms <= 5
