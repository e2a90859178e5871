from pytest import approx

from receipts.stats.forecasts import Prediction, balanced_accuracy, macro_f1


def predictions(said, truths):
    pairs = enumerate(zip(said, truths, strict=True))
    return [Prediction(None if one == "-" else one, truth, str(case)) for case, (one, truth) in pairs]


def test_always_saying_the_commonest_label_is_chance():
    lazy = predictions("aaaaa", "aaaab")
    assert balanced_accuracy(lazy) == 0.5
    assert macro_f1(lazy) == approx((8 / 9 + 0) / 2)


def test_an_abstention_costs_recall_but_not_precision():
    shy = predictions("a-bb", "aabb")
    assert balanced_accuracy(shy) == 0.75
    assert macro_f1(shy) == approx((2 / 3 + 1) / 2)


def test_a_label_that_was_said_but_never_true_has_an_f1_of_zero():
    assert macro_f1(predictions("acbb", "aabb")) == approx((2 / 3 + 1 + 0) / 3)


def test_a_case_counts_once_whatever_its_repeats():
    once = predictions("abba", "aabb")
    repeated = once + once[:1] * 6
    assert (balanced_accuracy(repeated), macro_f1(repeated)) == (balanced_accuracy(once), macro_f1(once))


def test_fewer_than_two_true_labels_give_no_figure():
    for few in ([], predictions("ab", "aa")):
        assert balanced_accuracy(few) is macro_f1(few) is None
