import pytest

from receipts.text.words import stem, terms


@pytest.mark.parametrize(
    "words",
    [
        "study studies",
        "tumour tumors",
        "randomised randomized",
        "oedema edema",
        "anaemia anemia",
        "rise rising",
    ],
)
def test_inflections_and_spellings_share_a_stem(words):
    assert len(set(map(stem, words.split()))) == 1


@pytest.mark.parametrize("words", ["hypertension hyperthyroidism", "immunotherapy immunosuppression"])
def test_words_that_only_begin_alike_do_not(words):
    assert len(terms(f"the {words}")) == 2
