import random

from receipts.audit.surface import surface_test
from tests.audit.cases import source, trial, with_verdict

WORDS = "liver kidney heart lung bone skin blood nerve muscle brain colon spleen".split()  # noqa: SIM905


def cases(text_of, n=60, group_of=lambda _number: None):
    for number in range(n):
        verdict = ("success", "failure")[number * 2 // n]
        context = trial(source(text_of(number, verdict)), id=f"c{number}", group=group_of(number))
        yield with_verdict(context, verdict)


def noise(seed, length=6):
    dice = random.Random(seed)
    return " ".join(dice.choices(WORDS, k=dice.randint(length, length + 4)))


def telling(contexts):
    return [feature.name for feature in surface_test(contexts).features if feature.predicts]


def test_a_length_that_gives_the_verdict_away_is_found():
    assert "length of the evidence" in telling(
        cases(lambda number, verdict: noise(number, 6 + 9 * (verdict == "success")))
    )


def test_a_word_that_gives_the_verdict_away_is_found():
    marks = {"success": " alpha", "failure": " omega"}
    assert telling(cases(lambda number, verdict: noise(number) + marks[verdict])) == [
        "wording of the evidence"
    ]


def test_noise_predicts_nothing():
    assert not telling(cases(lambda number, _verdict: noise(number)))


def test_rewordings_of_one_case_do_not_predict_each_other():
    def copied(number, _verdict):
        return noise(number // 5)

    assert telling(cases(copied))
    assert not telling(cases(copied, group_of=lambda number: str(number // 5)))


def test_too_few_cases_are_not_tested():
    surface = surface_test(cases(lambda number, _verdict: noise(number), n=8))
    assert surface.untested
    assert not surface.features
