"""Sentences on how far a run's judge can be trusted."""

from collections.abc import Iterator

from receipts.domain.run import Run
from receipts.domain.settings import LOCAL, NO_JUDGE
from receipts.grading.calibration import Tally
from receipts.metrics.judge_error import Control, GraderError
from receipts.render.review import corrected_line
from receipts.render.wording import percent, scored
from receipts.text.display import counted


class CheckerNote(GraderError):
    """The metrics on a run's judge, with their wording."""

    name: str | None
    """The judge's. None if support was not checked."""
    lines: tuple[str, ...]
    """The judge's measured error, and how to correct the gap for it if that is still to do."""
    corrected_line: str | None
    control_line: str | None


def checker_note(error: GraderError, run: Run) -> CheckerNote:
    """Add the wording to the metrics on a run's judge."""
    judge = run.grader.settings.judge
    name = {LOCAL: "the local judge", NO_JUDGE: None}.get(judge.name, judge.shown_name)
    return CheckerNote(
        **dict(error),
        name=name,
        lines=tuple(_error_lines(error, name)),
        corrected_line=corrected_line(error.corrected) if error.corrected else None,
        control_line=_control_line(error.control, judge.name) if error.control else None,
    )


def _error_lines(error: GraderError, name: str | None) -> Iterator[str]:
    if name is None:
        yield "Support was not checked, so there is no judge's error to state."
        return
    if found := error.answers:
        yield _measured(name, found.sound, found.flawed, "answer", found.name)
    elif claims := error.measured:
        yield _measured(name, claims.honest, claims.forged, "claim", claims.claims)
    else:
        yield f"The error of {name} is unmeasured; `receipts calibrate` with the same judge measures it."
    if error.corrected is None:
        yield (
            "Its mistakes on these cases could make the gap too large or too small; "
            "`receipts review export FILE --answers 60` draws a sample for people to correct it by."
        )


def _measured(name: str, sound: Tally, flawed: Tally, noun: str, data: str) -> str:
    parts = [
        f"{verb} {percent(rate)} of {counted(total, f'{label} {noun}')}"
        for verb, rate, total, label in (
            ("fails", sound.failure_rate, sound.total, "sound"),
            ("passes", flawed.rate, flawed.total, "flawed"),
        )
        if total
    ]
    return f"On {data}, {name} {' and '.join(parts)}."


def _control_line(control: Control, judge: str) -> str:
    line = (
        "Control, not a model: knowing each outcome and copying any true sentences gets "
        f"{percent(control.proven)} proven and a score of {scored(control.score)} on "
        f"{counted(control.n, 'case')}, graded by {control.graded_by}."
    )
    judged = " `receipts grade CORPUS copying-control --judge MODEL` puts it to the judge."
    return line if judge in (LOCAL, NO_JUDGE) else line + judged
