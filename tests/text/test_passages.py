import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from receipts.domain.corpus import Case, CaseContext, Source
from receipts.text.passages import CUT, choose_passages, pages_of
from receipts.text.quotes import find_quote

FINDING = "Veltrazine halved the rate of gout flares against placebo."
WORDS = ["samples", "were", "stored", "frozen", "until", "each", "visit", "by", "local", "staff"]


def filler(seed, sentences):
    dice = random.Random(seed)
    return " ".join(" ".join(dice.choices(WORDS, k=12)).capitalize() + "." for _ in range(sentences))


def source(text, **fields):
    return Source(id=f"s{len(text)}", title="A study", text=text, published="2010", **fields)


def context(*texts, verdict="yes"):
    case = Case(
        id="a",
        question="Will veltrazine prevent a flare?",
        options=("yes", "no"),
        decision_date="2015",
        outcome={"verdict": verdict, "date": "2017"},
    )
    return CaseContext(case, tuple(map(source, texts)))


PAPER = f"{filler(1, 300)} {FINDING} {filler(2, 300)}"


def test_the_opening_and_what_fits_the_question_stay_and_each_cut_is_marked():
    short, long = choose_passages(context("A short note.", PAPER), 1000).shown
    assert short.text == "A short note."
    assert long.text.startswith(PAPER[:500]) and FINDING in long.text and long.text.endswith(f"\n{CUT}")
    assert 3300 < len(long.text) <= 4000
    places = [PAPER.index(piece.strip()) for piece in long.text.split(CUT)[:-1]]
    assert len(places) > 1 and places == sorted(places)


def test_the_outcome_has_no_say():
    assert (
        choose_passages(context(PAPER), 500).shown == choose_passages(context(PAPER, verdict="no"), 500).shown
    )


@pytest.mark.parametrize("tokens", [None, 20_000])
def test_what_fits_is_left_whole(tokens):
    assert choose_passages(context(PAPER), tokens) == context(PAPER)


@given(st.lists(st.text("ab .\n", max_size=3000) | st.just(PAPER[:9000]), max_size=4), st.integers(50, 2000))
def test_the_budget_is_kept(texts, tokens):
    assert sum(len(one.text) for one in choose_passages(context(*texts), tokens).shown) <= tokens * 4


@pytest.mark.parametrize(("shift", "pages"), [(-900, "p. 3"), (0, "p. 3"), (20, "pp. 2–3"), (900, "p. 2")])
def test_a_quote_has_the_same_page_however_its_source_was_shown(shift, pages):
    original = source(PAPER, page_starts=(0, 100, PAPER.index(FINDING) + shift))
    for shown in (PAPER, choose_passages(context(PAPER), 500).shown[0].text):
        assert pages_of(original, shown, find_quote(FINDING, shown).spans) == pages


def test_masked_names_do_not_lose_the_page():
    original, masked = source(PAPER, page_starts=(0, 100)), PAPER.replace("Veltrazine", "Drug A")
    assert pages_of(original, masked, find_quote("Drug A halved the rate of gout", masked).spans) == "p. 2"
    assert pages_of(source(PAPER), PAPER, [(0, 30)]) is None
