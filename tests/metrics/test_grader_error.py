import pytest

from receipts.grading.calibration import Measurement, Tally, log_measurement
from receipts.grading.grader import judge_version
from receipts.grading.support import measured_error
from receipts.metrics.citations import grader_error
from receipts.metrics.graded import GradedRun
from receipts.render.sentences import judge_note
from receipts.store import Store
from tests import toy
from tests.judged import answer_with, judge_by, judged_by, write_answers


def note(passed=None, total=1000):
    with Store("receipts.db") as store:
        run = store.runs.find("latest")
        if passed:
            honest, forged = Tally.independent(passed, total), Tally.independent(1, 10)
            measured = Measurement(claims="some claims", honest=honest, forged=forged)
            log_measurement(store, judge_version(run.grader), measured)
        return judge_note(grader_error(store, GradedRun(store, run)), run)


@pytest.fixture
def graded(cli, serve):
    """Ten right answers of two claims each, the first of which fall in the ways given."""

    def grade(*falls):
        ways = {
            "claim": lambda n: answer_with(n, "The castings were superb."),
            "argument": lambda n: toy.answer(toy.verdict_of(n), argument="Others had a yield of 83.7%."),
            "source": lambda n: toy.answer(toy.verdict_of(n), claims=[toy.claim(0, "yes", source="S9")]),
            None: lambda n: toy.answer(toy.verdict_of(n)),
        }
        answers = [ways[way](number) for number, way in enumerate([*falls, *[None] * 10][:10])]
        server = serve(judge_by(superb="unsupported", **{"83.7": "ungrounded"}))
        cli("grade", toy.write_toy(n=10), write_answers(answers), *judged_by(server))
        return server

    return grade


def test_the_gap_that_error_alone_would_make(graded):
    graded("claim", "claim")
    found = note(900)
    assert found.gap_from_error.value == pytest.approx(1 - 0.9**2)
    # Of ten answers that each fall with a chance of 0.19, five or fewer do so 99% of the time, four 97%.
    assert (found.gap_from_error.low, found.gap_from_error.high) == pytest.approx((0, 0.5))
    assert found.gap_within_error is None and "within" not in str(found.lines)
    assert note(9, 10).gap_from_error.high > found.gap_from_error.high


def test_other_falls_are_never_put_down_to_the_judge(graded):
    graded("source", "argument", "claim")
    found = note(900)
    assert (found.gap, found.gap_from_claim_rulings, found.gap_from_argument_rulings) == (0.3, 0.1, 0.1)
    assert found.gap_from_error.value == pytest.approx(0.8 * 0.19)


def test_an_unmeasured_judge_gets_no_figure_and_is_not_paid_for_the_control(graded):
    server = graded()
    found = note()
    assert (found.measured, found.gap_from_error, found.gap_within_error) == (None, None, None)
    assert "receipts calibrate" in found.lines[0] and "without the judge" in found.control_line
    assert len(server.requests) == 10


def test_the_local_check_has_its_shipped_error(cli):
    """Toy claims copy their quotes, as the control's do, so no model is loaded."""
    cli("grade", toy.write_toy(), write_answers([toy.answer("yes")]))
    found, shipped = note(), measured_error()
    assert (found.measured.honest.passed, found.measured.forged.total) == (
        shipped.honest_passed,
        shipped.forged_total,
    )
    assert (found.control.proven.value, found.control.graded_by) == (1, "the same checks")


@pytest.mark.parametrize(("min_claims", "proven", "score"), [(2, 1, 1), (5, 0, -1)])
def test_the_control_is_really_graded(cli, min_claims, proven, score):
    """A toy case has only four sentences to copy."""
    answers = write_answers([toy.answer("no"), toy.answer("yes")])
    cli("grade", toy.write_toy(), answers, "--judge", "none", "--min-claims", min_claims)
    found = note()
    assert (found.control.n, found.control.proven.value, found.control.score.value) == (2, proven, score)
    assert found.name is None and "not checked" in found.lines[0]
