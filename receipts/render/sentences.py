"""A run's result in words, and how far its judge can be trusted."""

from collections.abc import Iterator

from receipts.domain.run import Run
from receipts.domain.settings import LOCAL, NO_JUDGE
from receipts.metrics.baselines import Skill
from receipts.metrics.judge_error import GraderError
from receipts.metrics.summary import RunMetrics
from receipts.render.review import corrected_line
from receipts.render.wording import percent, scored, share, span, tally
from receipts.store.marks import labelled
from receipts.text.display import counted

_INPUTS = {
    "pack": "given the evidence dated before each decision",
    "search": "given a search limited to sources dated before each decision",
    "memory": "given no evidence, and citing from memory",
    "ungated": "given sources from before and after each decision",
}
_CONDITIONS = {"raw": "", "stripped": ", leaks removed", "anon": ", leaks removed and names masked"}


def result_sentence(run: RunMetrics) -> str:
    """Return the result in four parts (task, inputs, criterion, count), then the failures by kind."""
    if not run.proven:
        return "The judge ruled on none of the right answers." if run.n else nothing_scored(run)
    setup, answers = run.setup, sum(run.counts.values()) - run.counts["error"]
    inputs = _INPUTS[setup.asking.evidence] + _CONDITIONS[setup.asking.condition]
    checked = f"as judged by {judge}" if (judge := judge_name(setup)) else "support unchecked"
    averaged = "" if answers <= run.n else ", repeats averaged within each case"
    failures = {
        f"right but undefended ({tally(run.fell_at)})": run.counts["undefended"],
        "wrong": run.counts["wrong"],
        "abstained": run.counts["abstained"],
        f"with no answer ({tally(run.no_answer_kinds)})": run.counts["no_answer"],
    }
    rest = f" The rest: {tally(failures)}." if any(failures.values()) else ""
    errors = f" Errors: {tally(run.error_kinds)}." if run.error_kinds else ""
    return (
        f"{'Provisional. ' * run.provisional}Asked to decide {counted(run.n, 'case')} of {setup.corpus}, "
        f"{inputs}, and counting only right verdicts defended by at least "
        f"{counted(setup.grader.settings.min_claims, 'sound claim')} ({checked}), "
        f"{labelled(run.model, run.marks)} proved {run.counts['proven']:,} of {counted(answers, 'answer')} "
        f"({share(run.proven.value)}{averaged}; 95% interval {span(run.proven)}%).{rest}{errors}"
    )


def baseline_name(skill: Skill) -> str:
    """Return what a run's skill is measured against, as a noun phrase."""
    rules = {"commonest": f"always saying “{skill.name}”", "reference": "the reference forecast"}
    return rules.get(skill.baseline, skill.name or "guessing")


def nothing_scored(run: RunMetrics) -> str:
    """Say why a run has no analysed answer."""
    unscored = {"failed with an error": run.counts["error"], "waiting for an outcome": run.pending}
    unscored |= {"void": run.void, "not yet asked or graded": run.missing}
    return f"No answer can be scored: {tally(unscored) or 'there are none'}."


def judge_name(run: Run) -> str | None:
    """Return what to call a run's judge, or None if support was not checked."""
    judge = run.grader.settings.judge
    return {LOCAL: "the local judge", NO_JUDGE: None}.get(judge.name, judge.shown_name)


class JudgeNote(GraderError):
    """The metrics on a run's judge, with their wording."""

    name: str | None
    lines: tuple[str, ...]
    """The judge's measured error, and how to correct the gap for it if that is still to do."""
    corrected_line: str | None
    control_line: str | None


def judge_note(error: GraderError, run: Run) -> JudgeNote:
    """Add the wording to the metrics on a run's judge."""
    name, control_line = judge_name(run), None
    if control := error.control:
        control_line = (
            "Control, not a model: knowing each outcome and copying any true sentences gets "
            f"{percent(control.proven)} proven and a score of {scored(control.score)} on "
            f"{counted(control.n, 'case')}, graded by {control.graded_by}."
        )
        if run.grader.settings.judge.name not in (LOCAL, NO_JUDGE):
            control_line += " `receipts grade CORPUS copying-control --judge MODEL` puts it to the judge."
    lines = _error_lines(error, name) if name else ["Support was not checked, so there is no judge's error."]
    corrected = corrected_line(error.corrected) if error.corrected else None
    return JudgeNote(
        **dict(error), name=name, lines=tuple(lines), corrected_line=corrected, control_line=control_line
    )


def _error_lines(error: GraderError, name: str) -> Iterator[str]:
    answers, claims = error.answers, error.measured
    if found := (answers and (answers.name, answers.sound, answers.flawed, "answer")) or (
        claims and (claims.claims, claims.honest, claims.forged, "claim")
    ):
        data, sound, flawed, noun = found
        fails = sound.total and f"fails {percent(sound.failure_rate)} of {sound.total:,} sound {noun}s"
        passes = flawed.total and f"passes {percent(flawed.rate)} of {flawed.total:,} flawed {noun}s"
        yield f"On {data}, {name} {' and '.join(each for each in (fails, passes) if each)}."
    else:
        yield f"The error of {name} is unmeasured (see `receipts calibrate`)."
    if error.corrected is None:
        yield "Its mistakes could move the gap either way (see `receipts review`)."
