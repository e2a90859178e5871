import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from receipts.text.display import encodable, printable, spreadsheet_cell

texts = st.text(st.characters(exclude_categories=()) | st.sampled_from("=+-@ \t\r\n\x1b\x9b\u202e\ud800"))


def test_escape_codes_are_spelled_out_and_ordinary_text_is_kept():
    assert printable("\x1b[2Jβ ≤ 5\r\n\tnext\u202e") == "\\x1b[2Jβ ≤ 5\n\tnext\\u202e"


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\tx", "＝1"])
def test_a_formula_becomes_text(text):
    assert spreadsheet_cell(text) == f"'{text}"


@pytest.mark.parametrize("text", ["", "a = b", "12"])
def test_other_cells_are_kept(text):
    assert spreadsheet_cell(text) == text


@given(texts)
def test_printable_text_has_no_control_but_tab_and_newline(text):
    shown = printable(text)
    assert {each for each in shown if unicodedata.category(each) in ("Cc", "Cs")} <= {"\t", "\n"}
    assert printable(shown) == shown


@given(texts)
def test_encodable_text_encodes_and_keeps_its_length(text):
    assert len(encodable(text).encode().decode()) == len(text)


@given(texts)
def test_no_cell_starts_as_a_formula(text):
    assert not spreadsheet_cell(text).lstrip().startswith(("=", "+", "-", "@"))
