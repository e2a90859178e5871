"""A run's result in words."""

from typing import TYPE_CHECKING

from receipts.domain.run import Run
from receipts.domain.settings import LOCAL, NO_JUDGE
from receipts.render.wording import share, signed, span, tally
from receipts.store.marks import labelled
from receipts.text.display import counted

if TYPE_CHECKING:
    from receipts.metrics.summary import RunSummary

_INPUTS = {
    "pack": "given the evidence dated before each decision",
    "search": "given a search limited to sources dated before each decision",
    "memory": "given no evidence, and citing from memory",
    "ungated": "given sources from before and after each decision",
}
_CONDITIONS = {"raw": "", "stripped": ", leaks removed", "anon": ", leaks removed and names masked"}


def plain_sentence(run: "RunSummary") -> str:
    """How often right, how often proven, and how sure that is."""
    if not (run.right and run.proven):
        return nothing_scored(run)
    return (
        f"Right on {share(run.right.value)} of {counted(run.n, 'case')}, and proved it on "
        f"{share(run.proven.value)}. Over many such cases the rates would probably be "
        f"{span(run.right)}% and {span(run.proven)}%."
    )


def result_sentence(run: "RunSummary") -> str:
    if not run.proven:
        return nothing_scored(run)
    setup = run.setup
    answers = sum(run.counts.values()) - run.counts["error"]
    task = f"Asked to decide {counted(run.n, 'case')} of {setup.corpus}"
    inputs = _INPUTS[setup.asking.evidence] + _CONDITIONS[setup.asking.condition]
    averaged = "" if answers == run.n else ", repeats averaged within each case"
    count = (
        f"{labelled(run.model, run.marks)} proved {run.counts['proven']:,} of {counted(answers, 'answer')} "
        f"({share(run.proven.value)}{averaged}; 95% interval {span(run.proven)}%)"
    )
    rest = f" The rest: {failures}." if (failures := failures_by_kind(run)) else ""
    errors = f" Errors, in no rate: {tally(run.error_kinds)}." if run.error_kinds else ""
    return f"{task}, {inputs}, and counting only {_criterion(setup)}, {count}.{rest}{errors}"


def failures_by_kind(run: "RunSummary") -> str:
    names = {
        f"right but undefended ({tally(run.fell_at)})": run.counts["undefended"],
        "wrong": run.counts["wrong"],
        "abstained": run.counts["abstained"],
        f"with no answer ({tally(run.no_answer_kinds)})": run.counts["no_answer"],
    }
    return tally(names)


def result_caveats(run: "RunSummary") -> tuple[str, ...]:
    """All that must stand beside right, proven, the gap and the score."""
    errors = [_errors_sentence(run)] if run.counts["error"] else []
    return (*map(str, run.marks), *errors, *run.caveats_about["result"])


def _errors_sentence(run: "RunSummary") -> str:
    left_out = f"Left out of every rate: {counted(run.counts['error'], 'error')} ({tally(run.error_kinds)})."
    if not run.bounds:
        return left_out
    right, proven, score = (run.bounds[name] for name in ("right", "proven", "score"))
    return (
        f"{left_out} At worst and at best, right would be {share(right.worst)} and {share(right.best)}, "
        f"proven {share(proven.worst)} and {share(proven.best)}, and the score {signed(score.worst)} and "
        f"{signed(score.best)}."
    )


def nothing_scored(run: "RunSummary") -> str:
    unscored = {
        "failed with an error": run.counts["error"],
        "waiting for an outcome": run.pending,
        "void": run.void,
        "not yet asked or graded": run.missing,
    }
    return f"No answer can be scored: {tally(unscored) or 'there are none'}."


def checker_name(setup: Run) -> str:
    judge = setup.grader.settings.judge
    return "the local entailment check" if judge.name == LOCAL else judge.shown_name


def _criterion(setup: Run) -> str:
    grading = setup.grader.settings
    checked = "support unchecked" if grading.judge.name == NO_JUDGE else f"as judged by {checker_name(setup)}"
    return f"right verdicts defended by at least {counted(grading.min_claims, 'sound claim')} ({checked})"
