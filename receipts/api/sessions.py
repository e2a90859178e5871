"""Open a session for a study, and close it with a report."""

from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from receipts.api.options import corpus_of
from receipts.corpus.read import load_corpus, locate
from receipts.domain.corpus import Corpus, CorpusInfo
from receipts.domain.errors import ReceiptsError
from receipts.domain.grade import Grade
from receipts.domain.run import Attempt, Run
from receipts.domain.settings import RunSettings, Settings
from receipts.prompting.prompts import Templates
from receipts.render.progress import shown_progress
from receipts.render.report import Report, report_on
from receipts.runner.grading import judging_models, prepare_judging
from receipts.runner.loop import run_blocking
from receipts.runner.questions import Questions, case_context
from receipts.runner.session import Session
from receipts.store import Store

T = TypeVar("T")
Work = Callable[[Session], Awaitable[T]]


class UnfinishedError(ReceiptsError):
    """Work was stopped, or every answer of a run is an error. `report` holds what there is."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report


def in_session(settings: Settings, work: Work[T], *, create: bool = True) -> T:
    """Do work in a new session, and wait for it."""
    return run_blocking(with_session(settings, work, create=create))


async def with_session(settings: Settings, work: Work[T], *, create: bool = True) -> T:
    """Do work in a new session."""
    templates = Templates.from_folder(settings.prompts)
    with shown_progress(quiet=settings.quiet) as progress, Store(settings.db, create=create) as store:
        return await work(Session(store, templates, progress, settings.max_cost))


def questions_of(settings: Settings) -> Questions:
    """Load the corpus, and return the questions that the settings ask of it."""
    corpus = load_corpus(corpus_of(settings), settings.encoding)
    return Questions(corpus, settings.asking, Templates.from_folder(settings.prompts))


def folder_of(settings: Settings) -> str | None:
    """Return the corpus's folder, or None if it was built in memory."""
    corpus = corpus_of(settings)
    return None if isinstance(corpus, Corpus) else str(locate(corpus).resolve())


def check_judges(session: Session, settings: Settings, info: CorpusInfo) -> None:
    """Refuse, before any call, a judge or reader that cannot be asked."""
    for model in judging_models(settings.grading).values():
        session.check(model, info)


def conclude(session: Session, runs: Sequence[Run]) -> Report:
    """Return the report on finished runs, or raise UnfinishedError with it."""
    report, problems = report_on(session.store, runs), list(session.stops)
    for run in report.runs:
        errors = [case for case in run.cases if case.status == "error"]
        if errors and len(errors) == len(run.cases):
            problems.append(f"every answer of {run.model} is an error. The first: {errors[0].reasons[0]}")
        elif errors:
            again = "" if run.setup.grader.imported else ", which the same command tries again"
            first = f"The first, on {errors[0].case}: {errors[0].reasons[0]}"
            session.progress.say(f"Warning: {run.model} has errors ({len(errors)}){again}. {first}")
    if problems:
        raise UnfinishedError("\n".join(problems), report)
    return report


async def grade_unstored(settings: Settings, corpus: Corpus, asking: RunSettings, attempt: Attempt) -> Grade:
    """Grade one attempt, and keep nothing of it."""
    case = corpus.cases_by_id[attempt.case]

    async def work(session: Session) -> Grade:
        check_judges(session, settings, corpus.info)
        grader = prepare_judging(session, corpus, asking, settings.grading, "unstored").grader
        graded = await grader.grade(attempt, case_context(case, corpus, asking), case)
        if session.stops:
            raise ReceiptsError(session.stops[0])
        return graded.grade

    with TemporaryDirectory() as scratch:
        unstored = settings.model_copy(update={"db": Path(scratch, "db"), "quiet": True})
        return await with_session(unstored, work)
