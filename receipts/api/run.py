"""Ask models."""

from collections.abc import Sequence
from typing import Unpack

from typing_extensions import TypedDict

from receipts.api.audit import screen_prompts
from receipts.api.option_groups import PACE, PARAMETERS
from receipts.api.options import Models, Options, load_settings
from receipts.api.sessions import check_judges, conclude, folder_of, questions_of, with_session
from receipts.corpus.read import CorpusLike
from receipts.domain.call import Message
from receipts.domain.function import FunctionModel
from receipts.domain.settings import Settings
from receipts.render.report import Report
from receipts.runner.execute import execute
from receipts.runner.jobs import asking_job
from receipts.runner.loop import run_awaited, run_blocking
from receipts.runner.session import Session


class CasePrompt(TypedDict):
    """The messages for one case."""

    case: str
    messages: Sequence[Message]


def run(corpus: CorpusLike | None = None, models: Models | None = None, **options: Unpack[Options]) -> Report:
    """Ask each model about each case, and grade the answers. The same call again resumes the work.

    Args:
        corpus: A folder, the name of a corpus that ships, or a `Corpus`.
        models: One or several. Each is a litellm name, `local`, a `Model`, `FILE.py:FUNCTION`, or a
            function (sync or async) that takes a `Prompt` and returns an `Answer`, a dict or text.
        **options: See `Options`.

    Returns:
        The report, with one run for each model.

    Raises:
        UnfinishedError: Work was stopped, or every answer of a run is an error.
    """
    return run_blocking(_run(load_settings(options, corpus, models)))


async def arun(
    corpus: CorpusLike | None = None, models: Models | None = None, **options: Unpack[Options]
) -> Report:
    """Do what `run` does, without blocking the event loop. Async functions are awaited on that loop."""
    return await run_awaited(_run(load_settings(options, corpus, models)))


async def _run(settings: Settings) -> Report:
    questions = questions_of(settings)

    async def work(session: Session) -> Report:
        screen_prompts(session, settings, questions)
        for model in settings.models:
            session.check(model, questions.corpus.info)
        _warn_of_functions(session, settings)
        check_judges(session, settings, questions.corpus.info)
        grading, folder, shard = settings.grading, folder_of(settings), settings.shard
        jobs = [
            asking_job(session, questions, model, grading, folder=folder, shard=shard)
            for model in settings.models
        ]
        return conclude(session, await execute(session, jobs))

    return await with_session(settings, work)


def _warn_of_functions(session: Session, settings: Settings) -> None:
    """Warn of the settings that would be taken to bind a function, and do not."""
    functions = [model for model in settings.models if isinstance(model, FunctionModel)]
    unused = {"max_cost"} if functions and settings.max_cost is not None else set()
    if len(functions) == len(settings.models):
        unused |= {name for each in functions for name in each.model_fields_set & {*PARAMETERS, *PACE}}
    if unused:
        session.progress.say(f"Warning: a function's own calls are not bound by {', '.join(sorted(unused))}")


def prompts(corpus: CorpusLike | None = None, **options: Unpack[Options]) -> list[CasePrompt]:
    """Return the exact messages that `run` would send. No model is called.

    Args:
        corpus: A folder, the name of a corpus that ships, or a `Corpus`.
        **options: Those that choose the cases and what is shown. See `Options`.

    Returns:
        A dict for each case, with its `case` and its `messages`.
    """
    questions = questions_of(load_settings(options, corpus))
    return [
        CasePrompt(case=case, messages=(questions.searcher or questions).messages(context))
        for case, context in questions.contexts.items()
    ]
