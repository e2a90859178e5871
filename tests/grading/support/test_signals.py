import pytest

from receipts.grading.support.premise import read
from receipts.grading.support.quantities import Origin, trace_figures
from receipts.grading.support.signals import text_signals
from tests.grading.support.examples import DAM, MICE, RASH, SHRANK, SURVIVAL, receipt


@pytest.mark.parametrize(
    ("claim", "quote", "origin"),
    [
        ("Survival was 9.1 months.", SURVIVAL, Origin.QUOTED),
        ("Survival was about nine months.", SURVIVAL, Origin.WORKED_OUT),
        ("Survival more than doubled.", SURVIVAL, Origin.WORKED_OUT),
        ("Survival was 4.7 months longer.", SURVIVAL, Origin.WORKED_OUT),
        ("The risk fell by 38%.", SURVIVAL, Origin.WORKED_OUT),
        ("A quarter responded.", SHRANK, Origin.WORKED_OUT),
        ("About one in four responded.", SHRANK, Origin.WORKED_OUT),
        ("Rash made 5% stop.", RASH, Origin.WORKED_OUT),
        ("Rash made 26% stop.", RASH, Origin.ELSEWHERE),
        ("Survival tripled.", SURVIVAL, Origin.NOWHERE),
        ("Survival was 12.1 months.", SURVIVAL, Origin.NOWHERE),
        ("The risk fell by 62%.", SURVIVAL, Origin.NOWHERE),
        ("Half responded.", SHRANK, Origin.NOWHERE),
    ],
)
def test_a_figure_is_traced(claim, quote, origin):
    assert [each.origin for each in trace_figures(read(receipt(claim, quote)))] == [origin]


def test_labels_and_names_are_not_figures():
    assert trace_figures(read(receipt("Study 201 gave a 95% CI."))) == []
    assert trace_figures(read(receipt("In phase 3, both double-blind trials gave QX-417 twice daily."))) == []


def raised(claim, quote, **more):
    signals = text_signals(
        read(receipt(claim, quote, **more)), is_rare=lambda word: word.endswith(("ib", "ia"))
    )
    return {signal.name for signal in signals if signal.value}


@pytest.mark.parametrize(
    ("claim", "quote", "names"),
    [
        ("Tumours shrank on quorvastib.", SHRANK, set()),
        ("Tumours shrank on zelotinib.", SHRANK, {"new_name"}),
        ("Tumours shrank despite hyperkalaemia.", SHRANK, set()),
        ("The trial demonstrated shrinkage.", SHRANK, set()),
        ("The trial proved that tumours shrank.", SHRANK, {"certainty"}),
        ("The drug cures kidney cancer.", SHRANK, {"sweeping", "generalised"}),
        ("The drug blocked spread to bone in patients.", MICE, {"laboratory"}),
        ("The drug may block spread to bone in mice.", MICE, set()),
        ("Tumours shrank in a quarter.", SHRANK, {"worked_out_figure"}),
        ("It proved that tumours shrank in a quarter.", SHRANK, {"certainty"}),
    ],
)
def test_wording_raises_signals(claim, quote, names):
    assert raised(claim, quote) == names


def test_a_name_that_only_the_question_has_is_borrowed():
    assert raised("Tumours shrank on zelotinib.", SHRANK, question="Will zelotinib work?") == {
        "borrowed_name"
    }


def test_a_class_that_the_question_gives_in_brackets_is_not_a_borrowed_name():
    question = "Will quorvastib (QX-417, a JAK2 inhibitor) beat zelotinib (ZT-9)?"
    assert raised("Tumours shrank on the JAK2 drug.", SHRANK, question=question) == set()
    assert raised("Tumours shrank on ZT-9.", SHRANK, question=question) == {"borrowed_name"}


def test_none_is_a_figure():
    quote = "Sales rose in 44% of shops and collapsed in none"
    shops = DAM.model_copy(update={"text": quote})
    assert raised("They collapsed in 0%.", quote, source=shops) == set()


def test_a_figure_given_for_something_else_is_misplaced():
    quote = "Sales rose in 44% of shops and collapsed in 12%"
    shops = DAM.model_copy(update={"text": quote})
    assert raised("They collapsed in 44%.", quote, source=shops) == {"misplaced_figure"}
    assert raised("Sales collapsed in 12%.", quote, source=shops) == set()
