import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from receipts.domain.corpus import Source
from receipts.grading.judges import Receipt
from receipts.grading.support.premise import premise_for
from receipts.grading.support.wording import screen, wording_signals
from tests.grading.support.examples import CRACKS, RASH, SHRANK, TRIAL, long_report, receipt


@pytest.mark.parametrize(
    ("claim", "read_as"),
    [
        ("Quorvastib doubled PFS.", "QX-417 doubled progression-free survival."),
        ("The HR was 0.62.", "The hazard ratio was 0.62."),
        ("OS doubled.", "OS doubled."),
        ("Another oral drug also worked.", "An oral drug worked."),
        ("According to S2, just 12 stopped [S2].", "12 stopped."),
        ("QX-417, another kinase inhibitor, worked.", "QX-417 worked."),
        ("QX-417, a cheap antibiotic, worked.", "QX-417, a cheap antibiotic, worked."),
        ("Rash fell to a similar extent.", "Rash fell to a similar extent."),
        ("Only men responded.", "Only men responded."),
    ],
)
def test_a_claim_is_put_in_its_sources_words(claim, read_as):
    assert premise_for(receipt(claim)).claim == read_as


def test_a_name_is_kept_where_the_question_does_not_equate_it_with_the_sources():
    assert (
        premise_for(receipt("Quorvastib worked.", question="Will quorvastib beat QX-417?")).claim
        == "Quorvastib worked."
    )


def test_a_quote_is_read_in_its_whole_sentence_after_the_opening_and_the_one_before():
    premise = premise_for(receipt("Some stopped.", "made 12 patients stop treatment"))
    assert premise.passage == f"{RASH}."
    assert premise.near.startswith("A phase 2 trial of QX-417. The trial randomised")
    assert premise.near.endswith(f"placebo. {SHRANK}. {RASH}.")
    assert TRIAL.text in premise.wide


def report(text):
    return Source(id="report", title="", text=text, published=None)


@pytest.mark.parametrize(
    ("written", "meaning"),
    [
        ("P = 0.03", ", significant"),
        ("p<.05", ", significant"),
        ("p=0.0547", ", not significant"),
        ("P > 0.05", ", not significant"),
        ("p=0.05", ""),
        ("p<0.2", ""),
    ],
)
def test_a_p_value_is_explained_to_a_claim_about_significance(written, meaning):
    source = report(f"Pain fell in most people ({written}).")
    assert (
        premise_for(receipt("Pain fell significantly.", "Pain fell in most people", source)).near
        == f"Pain fell in most people ({written}{meaning})."
    )
    assert premise_for(receipt("Pain was eased.", "Pain fell in most people", source)).near == source.text


def test_the_size_of_the_study_is_read_with_the_quote_if_the_claim_gives_it():
    source = report(
        "Pain is common. We treated 1,066 adults. They kept diaries. All came back. Pain then fell by half."
    )
    assert (
        "1,066" in premise_for(receipt("Pain halved in 1066 adults.", "Pain then fell by half", source)).wide
    )


def test_the_date_is_shown_only_to_a_claim_that_speaks_of_it():
    assert premise_for(receipt("A 2014 trial was positive.")).near.startswith("March 2014: A phase 2")
    assert "2014" not in premise_for(receipt("A 2013 trial was positive.")).near


@pytest.mark.parametrize("quote", [CRACKS, ""])
def test_the_right_place_is_found_deep_in_a_long_source(quote):
    premise = premise_for(receipt("The spillway has new cracks.", quote, long_report(f"{CRACKS}.")))
    assert CRACKS in premise.passage
    assert len(premise.wide) < 1300


def test_a_source_without_punctuation_is_still_windowed():
    table = Source(id="t", title="", text="row 1 2 3 " * 5000 + CRACKS + " row 4" * 5000, published=None)
    premise = premise_for(receipt("The spillway has new cracks.", CRACKS, table))
    assert CRACKS in premise.near
    assert len(premise.wide) < 2500


def test_a_quote_from_outside_the_text_is_shown_beside_it():
    assert premise_for(receipt("The dam is cracked.", CRACKS)).near.endswith(CRACKS)


ODD_WORDS = "half one in six doubled ſİ 0 1.5 12% . \n PFS ( ) X-1 twice as 中 \ud800 , another"
odd_text = st.lists(st.sampled_from(ODD_WORDS.split(" ")), max_size=14).map(" ".join)


@settings(max_examples=80)
@given(odd_text, odd_text, odd_text, odd_text)
def test_any_text_can_be_read(claim, quote, text, question):
    source = Source.model_construct(id="s", title=quote[:5], text=text, published=None)
    odd = Receipt(claim, quote, source, ((0, len(text)),), question)
    screen(odd)
    premise = premise_for(odd)
    assert all(0 <= signal.value <= 1 for signal in wording_signals(odd, premise))
