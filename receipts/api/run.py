"""Ask models."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from typing_extensions import TypedDict

from receipts.api.options import Models, Options, corpus_of, load_settings
from receipts.api.sessions import check_judges, conclude, in_session
from receipts.audit.cases import find_leaks
from receipts.audit.quick import quick_warnings
from receipts.corpus.read import load_corpus, locate
from receipts.domain.call import Message
from receipts.domain.errors import ReceiptsError
from receipts.domain.settings import Settings
from receipts.prompting.templates import Templates
from receipts.render.report import Report
from receipts.runner.execute import execute
from receipts.runner.jobs import asking_job
from receipts.runner.questions import Questions
from receipts.runner.session import Progress, Session
from receipts.text.display import counted

_WARNINGS_SHOWN = 5


class Prompt(TypedDict):
    case: str
    messages: Sequence[Message]


def run(corpus: str | Path | None = None, models: Models | None = None, **options: Unpack[Options]) -> Report:
    """Ask each model about each case, then grade the answers. The same call again resumes the work."""
    settings = load_settings(options, corpus, models)
    questions = questions_of(settings)

    async def work(session: Session) -> Report:
        screen(settings, questions, session.progress)
        for model in settings.models:
            session.check(model, questions.corpus.info)
        check_judges(session, settings, questions.corpus.info)
        session.store.documents.put_corpus(questions.corpus)
        jobs = [
            asking_job(
                session, questions, model, settings.grading, folder=folder_of(settings), shard=settings.shard
            )
            for model in settings.models
        ]
        return conclude(session, await execute(session, jobs))

    return in_session(settings, work)


def prompts(corpus: str | Path | None = None, **options: Unpack[Options]) -> list[Prompt]:
    """The exact messages that `run` would send. No model is called."""
    questions = questions_of(load_settings(options, corpus))
    return [
        Prompt(case=case, messages=(questions.searcher or questions).messages(context))
        for case, context in questions.contexts.items()
    ]


def questions_of(settings: Settings) -> Questions:
    corpus = load_corpus(corpus_of(settings))
    return Questions(corpus, settings.asking, Templates.from_folder(settings.prompts))


def folder_of(settings: Settings) -> str:
    return str(locate(corpus_of(settings)).resolve())


def screen(settings: Settings, questions: Questions, progress: Progress) -> None:
    """Warn of leaks that cost almost nothing to find. As a gate, make every check and refuse to go on."""
    if settings.condition == "anon":
        by_id = questions.corpus.cases_by_id
        if bare := sum(not by_id[name].entities for name in questions.contexts):
            progress.say(
                f"Warning: anon has no listed names to mask in {counted(bare, 'case')}; fill in `entities`"
            )
    if settings.evidence == "ungated" and not settings.fail_on_contamination:
        return
    contexts = questions.read_through()
    if settings.fail_on_contamination:
        leaks = [leak for context in contexts for leak in find_leaks(context)]
    else:
        leaks = quick_warnings(contexts)
    if not leaks:
        return
    cases = len({leak.case for leak in leaks})
    heading = (
        f"the prompts of {cases} of {len(questions.contexts)} cases may leak; `receipts audit` shows all"
    )
    message = "\n  ".join([heading, *(leak.line for leak in leaks[:_WARNINGS_SHOWN])])
    if settings.fail_on_contamination:
        raise ReceiptsError(f"no model was called, because {message}")
    progress.say(f"Warning: {message}")
