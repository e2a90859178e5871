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


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("Urate returned to nor-\nmal in most patients.", "Urate returned to normal in most"),
        ("Urate returned to nor- mal in most patients.", "Urate returned to normal in most"),
        ("Urate returned to nor-\nmal in most patients.", "Urate returned to nor-mal in most"),
        ("Urate was nor-\nmal in most of the patients.", "urate was ... in most of the patients"),
        ("It lowered urate with-\nout any rise in enzymes.", "It lowered urate without any rise"),
        ("The fall in flares was no-\ntable in men.", "The fall in flares was notable"),
        ("Flares rose in the no-\ntreatment group.", "Flares rose in the no-treatment group"),
        ("It worked in two trials [13, 14] and in a third.", "worked in two trials and in a third"),
        ("It worked in two trials (3–5) and in a third.", "worked in two trials and in a third"),
        ("It worked in two trials12,13 and in a third.", "worked in two trials and in a third"),
        ("It worked in two trials12,13 and in a third.", "It worked in two trials"),
        ("It worked in two trials¹²⁻¹⁴ and in a third.", "worked in two trials and in a third"),
        ("It worked in two trials.7 A third agreed.", "worked in two trials. A third agreed"),
        ("It worked in two trials^12 and in a third.", "worked in two trials and in a third"),
        ("It worked in two trials[^3] and in a third.", "worked in two trials and in a third"),
        ("It worked in two trials (ref. 12) and in a third.", "worked in two trials and in a third"),
        ("We found that the drug halved the rate.", "We found that [veltrazine] halved the rate"),
        ("Flares fell by 31% [4] in the older men.", "Flares fell by 31% in the older men"),
        ("The number of responders was 41¹².", "The number of responders was 41"),
        ("Patients received 2 × 10⁶ cells per kg.", "Patients received 2 x 10^6 cells"),
        ("The result was clear (P = 3 × 10⁻⁸).", "result was clear (P = 3 x 10^-8)"),
        ("The mean FEV₁ rose in CD4⁺ patients.", "mean FEV1 rose in CD4+ patients"),
        ("It halved the rate of flares in men.", "It [veltrazine] halved the rate of flares"),
        ("It halved the rate of flares in men.", "[The SGLT2 inhibitor] halved the rate of flares"),
        ("We found that it halved the rate.", "We found that [veltrazine] halved the rate"),
        ("The drug halfed the rate of flares.", "The drug halfed [sic] the rate of flares"),
        ("The drug halved the rate of flares.", "The drug halved the rate of flares [emphasis added]"),
        ("Both short- and long-term results were good.", "and long-term results were good"),
        ("It failed.\n[…]\nThe rate of flares was halved.", "It failed. […] The rate of flares was halved"),
    ],
)
def test_what_an_editor_would_pass(text, quote):
    assert holds(quote, text)


@pytest.mark.parametrize(
    ("text", "quote", "problem"),
    [
        ("It was judged in-\neffective in men with gout.", "effective in men with gout", "inside a word"),
        ("It was judged in- effective in men with gout.", "effective in men with gout", "inside a word"),
        ("Most of the patients remained seizure-free.", "Most of the patients remained seizure", "compound"),
        ("It is an anti-inflammatory agent in wide use.", "inflammatory agent in wide use", "compound"),
        ("The drug is a blocker of SGLT2.", "drug is a blocker of SGLT", "inside a word"),
        ("The patients took 5 mg/kg daily.", "The patients took 5 mg", "compound"),
        ("It worked with-\nout any rise in liver enzymes.", "any rise in liver enzymes", "negation"),
        ("All the patients received 2 × 10⁶ cells.", "the patients received 2 × 10", "part of a number"),
        ("All the patients received 2 × 10⁶ cells.", "the patients received 2 × 10 cells", "not in"),
        ("All the patients received 2 × 10⁶ cells.", "the patients received 2 × 106 cells", "not in"),
        ("The dose was 5 mg/m² in all arms.", "The dose was 5 mg/m in all arms", "not in"),
        ("It worked in a phase2 trial of men.", "It worked in a phase trial", "not in"),
        ("It worked in trials [13] of older men.", "It worked in trials [15] of older men", "not in"),
        ("The drug lowered the rate of flares.", "The drug [never] lowered the rate of flares", "[never]"),
        ("The drug lowered the rate of flares.", "The drug lowered the rate [by 80%] of flares", "[by 80%]"),
        ("The drug lowered the rate of flares.", "The drug [hardly] lowered the rate of flares", "[hardly]"),
        ("All the patients received 2 x 10^6 cells.", "the patients received 2 x 10 cells", "not in"),
        ("The drug raised the rate of flares.", "The drug [lowered] the rate of flares", "not in"),
        ("The drug was effective in older men.", "The drug was [in]effective in older men", "not in"),
        ("The drug halved the rate of flares.", "[It was the best drug] halved the rate", "not in"),
        (
            "It failed.\n[…]\nThe rate of flares was halved.",
            "It failed. The rate of flares was",
            "across a cut",
        ),
    ],
)
def test_what_an_editor_would_refuse(text, quote, problem):
    assert problem in find_quote(quote, text).problem


def test_a_quote_stitched_across_sentences_tells_what_it_left_out():
    text = "Veltrazine at the high dose was stopped for liver injury. Colchicine halved the rate of flares."
    match = find_quote("Veltrazine at the high dose ... halved the rate of flares", text)
    (_, end), (start, _) = match.spans
    assert text[end:start].strip() == "was stopped for liver injury. Colchicine"
