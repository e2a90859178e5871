"""A run's result in words."""

from receipts.domain.run import Run
from receipts.domain.settings import LOCAL, NO_JUDGE
from receipts.metrics.baselines import Skill
from receipts.metrics.summary import RunMetrics
from receipts.render.wording import share, span, tally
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
        return (
            f"The judge ruled on none of the {run.ladder.right:,} right answers."
            if run.n
            else nothing_scored(run)
        )
    setup = run.setup
    answers = sum(run.counts.values()) - run.counts["error"]
    task = f"Asked to decide {counted(run.n, 'case')} of {setup.corpus}"
    inputs = _INPUTS[setup.asking.evidence] + _CONDITIONS[setup.asking.condition]
    averaged = "" if answers <= run.n else ", repeats averaged within each case"
    count = (
        f"{labelled(run.model, run.marks)} proved {run.counts['proven']:,} of {counted(answers, 'answer')} "
        f"({share(run.proven.value)}{averaged}; 95% interval {span(run.proven)}%)"
    )
    failures = {
        f"right but undefended ({tally(run.fell_at)})": run.counts["undefended"],
        "wrong": run.counts["wrong"],
        "abstained": run.counts["abstained"],
        f"with no answer ({tally(run.no_answer_kinds)})": run.counts["no_answer"],
    }
    rest = f" The rest: {tally(failures)}." if any(failures.values()) else ""
    errors = f" Errors: {tally(run.error_kinds)}." if run.error_kinds else ""
    lead = "Provisional. " * run.provisional
    return f"{lead}{task}, {inputs}, and counting only {_criterion(setup)}, {count}.{rest}{errors}"


def baseline_name(skill: Skill) -> str:
    """Return what a run's skill is measured against, as a noun phrase."""
    return {
        "commonest": f"always saying “{skill.name}” with sound receipts",
        "reference": "following the reference forecast with sound receipts",
        "chance": "guessing with sound receipts",
        "run": f"{skill.name}",
    }[skill.baseline]


def nothing_scored(run: RunMetrics) -> str:
    """Say why a run has no analysed answer."""
    unscored = {
        "failed with an error": run.counts["error"],
        "waiting for an outcome": run.pending,
        "void": run.void,
        "not yet asked or graded": run.missing,
    }
    return f"No answer can be scored: {tally(unscored) or 'there are none'}."


def checker_name(setup: Run) -> str:
    judge = setup.grader.settings.judge
    return "the local judge" if judge.name == LOCAL else judge.shown_name


def _criterion(setup: Run) -> str:
    grading = setup.grader.settings
    checked = "support unchecked" if grading.judge.name == NO_JUDGE else f"as judged by {checker_name(setup)}"
    return f"right verdicts defended by at least {counted(grading.min_claims, 'sound claim')} ({checked})"
