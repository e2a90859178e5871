from hypothesis import given
from hypothesis import strategies as st

from receipts.grading.excerpts import OMISSION, excerpt, windows, with_gaps

TEXT = " ".join(f"w{number}" for number in range(600))


def test_a_short_text_is_whole():
    assert windows(TEXT, (), len(TEXT)) == [TEXT]


@given(st.integers(100, 2500))
def test_without_a_quote_every_word_is_in_a_window_and_none_is_split(size):
    parts = windows(TEXT, (), size)
    assert {word for part in parts for word in part.split()} == {*TEXT.split(), OMISSION}
    assert all(OMISSION in part and len(part) < size + 30 for part in parts)


@given(st.integers(100, 2000), st.lists(st.integers(0, 2700), min_size=1, max_size=3))
def test_a_window_holds_the_opening_and_each_piece_of_the_quote(size, starts):
    [window] = windows(TEXT, [(start, start + 30) for start in starts], size)
    assert window.startswith("w0 w1") and all(TEXT[start : start + 30].strip() in window for start in starts)
    assert all(piece.strip() in TEXT for piece in window.split(OMISSION)) and OMISSION in window


@given(st.integers(2000, 8000), st.integers(0, 40_000), st.integers(0, 5999))
def test_an_excerpt_keeps_the_quote_and_a_figure_wherever_they_stand(size, start, figure):
    text = " ".join(f"at {number}" for number in range(6000))
    found = excerpt(text, [(start, start + 30)], [f"It came to {figure}."], size)
    assert text[start : start + 30].strip() in found and str(figure) in found.split()
    assert all(piece.strip() in text for piece in found.split(OMISSION)) and len(found) < 1.2 * size + 1200


def test_a_long_gap_in_a_quote_is_shown_by_its_ends():
    shown = with_gaps(TEXT, [(0, 5), (len(TEXT) - 4, len(TEXT))])
    assert shown.startswith("w0 w1 [left out: w2 w3") and shown.endswith("w598] w599") and OMISSION in shown
