"""What a user must be told about a job before any call is made."""

from collections.abc import Iterator

from receipts.domain.run import Run
from receipts.grading.grader import has_checks, is_provisional, judge_version
from receipts.runner.grading import judging_models
from receipts.runner.questions import Questions
from receipts.runner.session import Session
from receipts.store import Store
from receipts.text.display import counted


def warn_before_calls(session: Session, run: Run, questions: Questions | None = None) -> None:
    """Give the warnings about a run's job. Call it before the run is stored under its new grader."""
    if run.variant:
        return
    runs = session.store.runs.all()
    warnings = list(_about_the_judge(run))
    if stored := next((each for each in runs if each.id == run.id), None):
        warnings += _changed_grading(stored, run)
    elif questions:
        warnings += _changed_prompt(session.store, runs, run, questions)
    for warning in warnings:
        session.progress.say(f"Warning: {warning}")


def _changed_prompt(store: Store, runs: list[Run], new: Run, questions: Questions) -> Iterator[str]:
    """Warn if this would have resumed a stored run, but for a prompt that now reads differently."""
    same = {"model", "model_settings", "corpus_hash", "asking"}
    earlier = [run for run in runs if all(getattr(run, name) == getattr(new, name) for name in same)]
    for run in reversed(earlier):
        if not (answered := store.runs.slots(run, errors=False)):
            continue
        attempt, context = store.runs.attempt(run, answered[0])
        sent = [list(call.messages) for key in attempt.calls if (call := store.calls.get(key))]
        if sent and questions.messages(context) not in sent:
            yield (
                f"the answer prompt has changed since run {run.id} of {run.model}, so this is a new run, "
                f"and {counted(len(answered), 'stored answer')} will be asked and paid for again. To keep "
                f"those instead, stop now and use `receipts regrade {run.id}`."
            )
        return


def _changed_grading(stored: Run, run: Run) -> Iterator[str]:
    before, now = stored.grader, run.grader
    same_model = "judge" in judging_models(now.settings) and before.settings.judge == now.settings.judge
    if same_model and judge_version(before) != judge_version(now):
        yield (
            f"the judge's prompt has changed since run {run.id} was graded, so judging will be paid for "
            f"again. `receipts regrade {run.id} --dry-run` gives the price."
        )
    if has_checks(before) and not has_checks(now):
        yield f"run {run.id} is now graded without the checks that it had. To keep them, pass checks=."


def _about_the_judge(run: Run) -> Iterator[str]:
    if (judge := judging_models(run.grader.settings).get("judge")) is None:
        return
    if judges_itself(run):
        yield f"{judge.name} is judging its own answers, which may flatter them. Prefer another --judge."
    if is_provisional(run.grader):
        yield (
            "your templates are for judging claim by claim, so the case as a whole is not judged and the "
            "result is provisional. For the whole test, override judge/answer_system.j2 instead."
        )


def judges_itself(run: Run) -> bool:
    """Return whether a run's judge is the model that answered, through whichever provider."""
    judge = judging_models(run.grader.settings).get("judge")
    answerer = run.model_settings.name if run.model_settings else run.model
    return judge is not None and _bare(judge.name) == _bare(answerer)


def _bare(name: str) -> str:
    return name.rpartition("/")[2].casefold()
