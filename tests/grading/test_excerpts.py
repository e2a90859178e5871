from hypothesis import given
from hypothesis import strategies as st

from receipts.grading.excerpts import OMISSION, windows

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
