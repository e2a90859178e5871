import random
from difflib import SequenceMatcher

from receipts.domain.answer import Claim
from receipts.grading.defence import copies_quote


def test_a_claim_is_a_copy_exactly_when_nine_tenths_of_it_are_one_stretch_of_the_quote():
    dice, found, vocabulary = random.Random(0), set(), ["rate", "rates", "at", "fell"]
    for _ in range(500):
        quoted = dice.choices(vocabulary, k=dice.randrange(40))
        said = quoted[dice.randrange(5) :]
        for _ in range(dice.randrange(3)):
            said.insert(dice.randint(0, len(said)), dice.choice(vocabulary))
        shared = SequenceMatcher(None, said, quoted, autojunk=False).find_longest_match().size
        is_copy = copies_quote(Claim(text=" ".join(said), source="S1", quote=" ".join(quoted), favours="yes"))
        assert is_copy == (bool(said) and shared >= 0.9 * len(said))
        found.add(is_copy)
    assert found == {True, False}
