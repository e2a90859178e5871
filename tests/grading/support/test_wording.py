import pytest

from receipts.grading.support.premise import premise_for
from receipts.grading.support.wording import wording_signals
from tests.grading.support.examples import MICE, RASH, SHRANK, SURVIVAL, TRIAL, receipt


def raised(*args, **more):
    given = receipt(*args, **more)
    return {signal.name for signal in wording_signals(given, premise_for(given))}


@pytest.mark.parametrize(
    ("claim", "quote", "names"),
    [
        ("Survival was 9.1 months.", SURVIVAL, set()),
        ("Survival was about nine months.", SURVIVAL, set()),
        ("Study 201 gave a 95% CI in phase 3, twice daily and double-blind.", SURVIVAL, set()),
        ("Survival more than doubled.", SURVIVAL, {"worked_out_figure"}),
        ("Survival was 4.7 months longer.", SURVIVAL, {"worked_out_figure"}),
        ("The risk fell by 38%.", SURVIVAL, {"worked_out_figure"}),
        ("Rash made 5% stop.", RASH, {"worked_out_figure"}),
        ("Rash made 26% stop.", RASH, {"moved_figure"}),
        ("Survival tripled.", SURVIVAL, {"loose_figure"}),
        ("Survival was 12.1 months.", SURVIVAL, {"invented_figure"}),
        ("The risk fell by 62%.", SURVIVAL, {"invented_figure"}),
        ("Tumours shrank on quorvastib.", SHRANK, set()),
        ("Tumours shrank on zelotinib.", SHRANK, {"new_name"}),
        ("Tumours shrank despite hyperkalaemia.", SHRANK, set()),
        ("The trial demonstrated shrinkage.", SHRANK, set()),
        ("It proved that the risk fell by 38%.", SURVIVAL, {"certainty"}),
        ("The drug cures kidney cancer.", SURVIVAL, {"sweeping", "generalised"}),
        ("The drug blocked spread to bone in patients.", MICE, {"laboratory"}),
        ("The drug may block spread to bone in mice.", MICE, set()),
    ],
)
def test_wording_raises_signals(claim, quote, names):
    assert raised(claim, quote) == names


def test_a_name_that_only_the_question_has_is_borrowed():
    assert raised("Tumours shrank on zelotinib.", SHRANK, question="Will zelotinib work?") == {
        "borrowed_name"
    }


def test_a_figure_that_a_long_source_gives_for_something_else_is_invented():
    filler = " ".join(f"Depot {n} filed {n % 88 + 11}% of its returns." for n in range(5000))
    long = TRIAL.model_copy(update={"text": f"{TRIAL.text} {filler}"})
    assert raised("Tumours shrank in 46%.", SHRANK, long) == {"invented_figure"}
