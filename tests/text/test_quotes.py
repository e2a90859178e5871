import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from receipts.text.quotes import find_quote

SENTENCES = [
    "The placebo-controlled trial enrolled 1,204 adults at twenty-five sites in the sponsor's region.",
    "The drug did not significantly reduce deaths among older patients.",
    "Mean change in the score was -2.5 points (95% CI 0.42-0.93, p<0.05) after one year.",
    "There was no evidence that the dose caused liver injury in anyone.",
    "The second study failed to show a benefit on walking distance.",
    "The difference between the arms was not significant.",
    "It was a non-inferior result for the smaller dose.",
    "Sales of the older drug reached 5 million in all.",
    "The tablet not only lowered blood pressure in men but also eased pain.",
]
TEXT = " ".join(SENTENCES)
sentences = st.sampled_from(SENTENCES)


def holds(quote, text=TEXT):
    found = find_quote(quote, text)
    assert bool(found.spans) != bool(found.problem)
    return bool(found.spans)


@pytest.mark.parametrize(
    "quote",
    [
        "“The placebo controlled trial enrolled 1204 adults”",
        "[t]he placebo‑controlled trial enrolled 1,204 adults",
        "twenty-five sites in the sponsor’s region",
        "the score was −2·5 points (95% CI 0.42–0.93, P < .05)",
        "The placebo-controlled trial enrolled ... at twenty-five sites",
        "The drug did not […] reduce deaths among older patients",
        "...trial enrolled 1,204 adults … Mean change in the score",
        "lowered blood pressure in men but also eased pain",
    ],
)
def test_forgiven(quote):
    assert holds(quote)


@pytest.mark.parametrize(
    "quote",
    [
        "Mean change in the score was 2.5 points",
        "Mean change in the score was +2.5 points",
        "Mean change in the score was -25 points",
        "Mean change in the score was -2",
        "Mean change in the score was ... 2.5 points (95% CI",
        "points (95% CI 0.42-0.93, p>0.05) after one year",
        "the score was -2.5 points (95% CI 0.42",
        "0.05) after one year. There was no evidence",
        "The placebo-controlled trial enrolled 1",
        "204 adults at twenty-five sites",
        "five sites in the sponsor's region",
        "Sales of the older drug reached 5",
        "The drug did ... reduce deaths among older patients",
        "significantly reduce deaths among older patients",
        "reduce deaths among older patients",
        "the dose caused liver injury in anyone",
        "show a benefit on walking distance",
        "The second study ... a benefit on walking distance",
        "The difference between the arms was",
        "inferior result for the smaller dose",
        "Mean change in the score ... trial enrolled 1,204 adults",
        "The ... trial ... enrolled ... adults ... sites",
    ],
)
def test_refused(quote):
    assert not holds(quote)


def test_run_together_words_do_not_hide_a_negation():
    assert not holds("The patients were notable to all", "The patients were not able to all walk.")


def test_a_later_clean_place_serves_when_the_first_is_negated():
    text = "It did not lower the rate of stroke. It did lower the rate of stroke in women."
    assert find_quote("lower the rate of stroke", text).spans == ((44, 68),)


def test_a_near_miss_shows_what_the_source_says():
    assert "1,204 adults" in find_quote("trial enrolled 1,240 adults at twenty-five", TEXT).problem


@given(sentences, st.data())
def test_case_and_white_space_do_not_move_the_place(sentence, data):
    cases, gaps = st.sampled_from([str.upper, str.lower, str]), st.sampled_from([" ", "  ", "\n", "\u00a0"])
    quote = "".join(data.draw(cases)(word) + data.draw(gaps) for word in sentence.split())
    start = TEXT.index(sentence)
    assert find_quote(quote, TEXT).spans == ((start, start + len(sentence) - 1),)


@given(
    st.sampled_from([found.start() for found in re.finditer(r"\d", TEXT)]),
    st.sampled_from([*"0123456789", ""]),
)
def test_a_changed_digit_is_never_forgiven(place, digit):
    quote = TEXT[:place] + digit + TEXT[place + 1 :]
    same_number = quote.replace("0.", ".") == TEXT.replace("0.", ".")
    assert holds(quote) == same_number


@given(sentences, st.integers(1, 6), st.sampled_from(["not", "no", "never"]))
def test_an_added_negation_is_never_forgiven(sentence, place, negation):
    words = sentence.split()
    assert not holds(" ".join([*words[:place], negation, *words[place:]]))


@pytest.mark.parametrize("mark", ["", "... ", "[…] "])
@pytest.mark.parametrize(
    "negation", list(re.finditer(r"\bnot? ", TEXT)), ids=lambda found: str(found.start())
)
def test_a_dropped_negation_is_never_forgiven(negation, mark):
    assert not holds(TEXT[: negation.start()] + mark + TEXT[negation.end() :])


@given(st.integers(0, 90), st.integers(0, 4))
def test_under_five_words_is_not_a_quote(start, length):
    assert "at least 5 words" in find_quote(" ".join(TEXT.split()[start : start + length]), TEXT).problem


@given(st.integers(0, len(TEXT)), st.integers(20, 90))
def test_an_exact_copy_is_judged_as_one_in_capitals_is(start, length):
    quote = TEXT[start : start + length]
    assert holds(quote) == holds(quote.upper())


@given(st.text(max_size=40), st.text(max_size=40))
def test_any_text_gives_places_or_a_problem(quote, rest):
    text = f"{rest} {quote}"
    found = find_quote(quote, text)
    assert found.problem or all(0 <= start < end <= len(text) for start, end in found.spans)
