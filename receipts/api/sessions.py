"""Open a session for a study, and close it with a report."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from receipts.domain.corpus import CorpusInfo
from receipts.domain.errors import ReceiptsError
from receipts.domain.run import Run
from receipts.domain.study import Study
from receipts.prompting.templates import Templates
from receipts.report.progress import shown_progress
from receipts.report.report import Report, report_on
from receipts.runner.judging import judging_models
from receipts.runner.loop import run_blocking
from receipts.runner.session import Session
from receipts.store import Store

T = TypeVar("T")

_MANY_ANSWERS = 12_000


class UnfinishedError(ReceiptsError):
    """Work was stopped, or every answer of a run is an error. `report` holds what there is."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report


def in_session(study: Study, work: Callable[[Session], Awaitable[T]], *, create: bool = True) -> T:
    templates = Templates.from_folder(study.prompts)

    async def opened() -> T:
        with shown_progress(quiet=study.quiet) as progress, Store(study.db, create=create) as store:
            return await work(Session(store, templates, progress, study.max_cost))

    return run_blocking(opened())


def check_judges(session: Session, study: Study, info: CorpusInfo) -> None:
    for model in judging_models(study.grading).values():
        session.check(model, info)


def conclude(session: Session, runs: Sequence[Run]) -> Report:
    report = report_on(session.store, runs, slim=sum(run.planned for run in runs) > _MANY_ANSWERS)
    problems = list(session.stops)
    for run in report.runs:
        errors = [case for case in run.cases if case.status == "error"]
        if errors and len(errors) == len(run.cases):
            problems.append(f"every answer of {run.model} is an error. The first: {errors[0].reasons[0]}")
        elif errors:
            session.progress.say(
                f"Warning: {run.model} has errors ({len(errors)}), which the same command tries again. "
                f"The first, on {errors[0].case}: {errors[0].reasons[0]}"
            )
    if problems:
        raise UnfinishedError("\n".join(problems), report)
    return report
