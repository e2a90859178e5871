"""Ask models."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from typing_extensions import TypedDict

from receipts.api.options import Models, Options, corpus_of, load_study
from receipts.api.sessions import check_judges, conclude, in_session
from receipts.audit.full import find_leaks
from receipts.audit.quick import quick_warnings
from receipts.corpus.read import load_corpus, locate
from receipts.domain.call import Message
from receipts.domain.errors import ReceiptsError
from receipts.domain.study import Study
from receipts.prompting.templates import Templates
from receipts.report.report import Report
from receipts.runner.execute import execute
from receipts.runner.jobs import asking_job
from receipts.runner.progress import Progress
from receipts.runner.questions import Questions
from receipts.runner.session import Session
from receipts.text.counting import counted

_WARNINGS_SHOWN = 5


class Prompt(TypedDict):
    case: str
    messages: Sequence[Message]


def run(corpus: str | Path | None = None, models: Models | None = None, **options: Unpack[Options]) -> Report:
    """Ask each model about each case, then grade the answers. The same call again resumes the work."""
    study = load_study(options, corpus, models)
    questions = questions_of(study)

    async def work(session: Session) -> Report:
        screen(study, questions, session.progress)
        for model in study.models:
            session.check(model, questions.corpus.info)
        check_judges(session, study, questions.corpus.info)
        session.store.documents.put_corpus(questions.corpus)
        jobs = [
            asking_job(session, questions, model, study.grading, folder=folder_of(study), shard=study.shard)
            for model in study.models
        ]
        return conclude(session, await execute(session, jobs))

    return in_session(study, work)


def prompts(corpus: str | Path | None = None, **options: Unpack[Options]) -> list[Prompt]:
    """The exact messages that `run` would send. No model is called."""
    questions = questions_of(load_study(options, corpus))
    return [
        Prompt(case=case, messages=(questions.searcher or questions).messages(dossier))
        for case, dossier in questions.dossiers.items()
    ]


def questions_of(study: Study) -> Questions:
    corpus = load_corpus(corpus_of(study), frugal=True)
    return Questions(corpus, study.asking, Templates.from_folder(study.prompts))


def folder_of(study: Study) -> str:
    return str(locate(corpus_of(study)).resolve())


def screen(study: Study, questions: Questions, progress: Progress) -> None:
    """Warn of leaks that cost almost nothing to find. As a gate, make every check and refuse to go on."""
    if study.condition == "anon":
        by_id = questions.corpus.cases_by_id
        if bare := sum(not by_id[name].entities for name in questions.dossiers):
            progress.say(
                f"Warning: anon has no listed names to mask in {counted(bare, 'case')}; fill in `entities`"
            )
    if study.evidence == "ungated" and not study.fail_on_contamination:
        return
    dossiers = questions.read_through()
    if study.fail_on_contamination:
        leaks = [leak for dossier in dossiers for leak in find_leaks(dossier)]
    else:
        leaks = quick_warnings(dossiers)
    if not leaks:
        return
    cases = len({leak.case for leak in leaks})
    heading = (
        f"the prompts of {cases} of {len(questions.dossiers)} cases may leak; `receipts audit` shows all"
    )
    message = "\n  ".join([heading, *(leak.line for leak in leaks[:_WARNINGS_SHOWN])])
    if study.fail_on_contamination:
        raise ReceiptsError(f"no model was called, because {message}")
    progress.say(f"Warning: {message}")
