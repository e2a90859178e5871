from hypothesis import given
from hypothesis import strategies as st

from receipts.text.words import sentences


def test_abbreviations_and_decimals_do_not_end_a_sentence():
    parts = ["It was 5.7 vs. 9.2 (Lind et al. 2004).", "“Why?”", "mRNA fell", "A heading"]
    assert sentences(f" {parts[0]} {parts[1]} {parts[2]} \n \n{parts[3]}\n") == parts


def test_titles_months_and_parties_do_not_end_a_sentence():
    parts = [
        "Sen. Jones met Gov. Brown on Jan. 5 in Washington.",
        "Roe v. Wade stood.",
        "He said No.",
        "It ended in Jan.",
    ]
    assert sentences(" ".join([*parts, "Then came more."])) == [*parts, "Then came more."]


@given(st.text("aB.?) \n”", max_size=30))
def test_only_white_space_is_lost(text):
    found = sentences(text)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(each and each == each.strip() for each in found)
