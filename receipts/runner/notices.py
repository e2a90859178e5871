"""What a user must be told about a job before any call is made."""

from collections.abc import Iterator
from operator import attrgetter

from receipts.domain.run import Run
from receipts.grading.grader import has_checks, is_provisional, judge_version
from receipts.runner.grading import judging_models
from receipts.runner.questions import Questions
from receipts.runner.session import Session
from receipts.store import Store
from receipts.text.display import counted


def warn_before_calls(session: Session, run: Run, questions: Questions | None = None) -> None:
    """Give the warnings about a run's job. Call it before the run is stored under its new grader."""
    for warning in () if run.variant else _warnings(session.store, run, questions):
        session.progress.say(f"Warning: {warning}")


def _warnings(store: Store, run: Run, questions: Questions | None) -> Iterator[str]:
    runs, grader, has_model_judge = (
        store.runs.all(),
        run.grader,
        "judge" in judging_models(run.grader.settings),
    )
    if judges_itself(run):
        name = grader.settings.judge.name
        yield f"{name} is judging its own answers, which may flatter them. Prefer another --judge."
    if has_model_judge and is_provisional(grader):
        yield (
            "your templates are for judging claim by claim, so the case as a whole is not judged and the "
            "result is provisional. For the whole test, override judge/answer_system.j2 instead."
        )
    if before := next((each.grader for each in runs if each.id == run.id), None):
        is_same_judge = has_model_judge and before.settings.judge == grader.settings.judge
        if is_same_judge and judge_version(before) != judge_version(grader):
            yield (
                f"the judge's prompt has changed since run {run.id} was graded, so judging will be paid for "
                f"again. `receipts regrade {run.id} --dry-run` gives the price."
            )
        if has_checks(before) and not has_checks(grader):
            yield f"run {run.id} is now graded without the checks that it had. To keep them, pass checks=."
    elif questions:
        # This would have resumed one of these runs, but for a prompt that now reads differently.
        settings = attrgetter("model", "model_settings", "corpus_hash", "asking")
        earlier = [
            each for each in runs if settings(each) == settings(run) and store.runs.slots(each, errors=False)
        ]
        if earlier and (changed := _count_changed(store, earlier[-1], questions)):
            yield (
                f"the answer prompt has changed since run {earlier[-1].id} of {run.model}, so this is a new "
                f"run, and {counted(changed, 'stored answer')} will be asked and paid for again. To keep "
                f"those instead, stop now and use `receipts regrade {earlier[-1].id}`."
            )


def _count_changed(store: Store, run: Run, questions: Questions) -> int:
    """Count a run's answers whose messages would be different today."""
    changed = 0
    for slot in store.runs.slots(run, errors=False):
        attempt, found = store.runs.attempt(run, slot)
        sent = [list(call.messages) for key in attempt.calls if (call := store.calls.get(key))]
        today = questions.messages(found if questions.searcher else questions.context(slot))
        changed += bool(sent) and today not in sent
    return changed


def judges_itself(run: Run) -> bool:
    """Return whether a run's judge is the model that answered, through whichever provider."""
    judge = judging_models(run.grader.settings).get("judge")
    answerer = run.model_settings.name if run.model_settings else run.model
    return judge is not None and judge.name.split("/")[-1].casefold() == answerer.split("/")[-1].casefold()
