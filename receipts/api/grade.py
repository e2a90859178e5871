"""Grade answers that already exist."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

from receipts.api.option_groups import SELECTION, VIEW
from receipts.api.options import Options, corpus_of, load_settings
from receipts.api.sessions import check_judges, conclude, folder_of, in_session
from receipts.api.stored import named_runs
from receipts.corpus.answers import Answers, read_answers
from receipts.corpus.read import CorpusLike, load_corpus
from receipts.domain.corpus import Corpus
from receipts.domain.errors import InputError
from receipts.domain.run import Run
from receipts.domain.settings import GradingSettings, RunSettings, Settings
from receipts.render.report import Report
from receipts.runner.answering import read_reply
from receipts.runner.execute import execute
from receipts.runner.jobs import imported_job, regrading_job
from receipts.runner.outcomes import with_outcomes
from receipts.runner.questions import select_cases
from receipts.runner.seal import latest_seal
from receipts.runner.session import Session


def grade(
    corpus: CorpusLike, answers: Answers, *, model: str | None = None, **options: Unpack[Options]
) -> Report:
    """Grade answers made elsewhere."""
    settings = load_settings(options, corpus)
    if settings.evidence == "search":
        raise InputError("what a search showed a model elsewhere is not known; grade with --evidence memory")
    loaded = load_corpus(corpus_of(settings), settings.encoding)
    name = "answers"
    if isinstance(answers, str | Path):
        answers = _locate(Path(answers).expanduser(), folder_of(settings))
        name = answers.stem
    by_model = read_answers(
        answers, loaded, model or name, partial(read_reply, info=loaded.info), settings.encoding
    )
    asking = RunSettings(**{name: getattr(settings, name) for name in (*VIEW, "min_claims", "penalty")})
    if selection := {name: getattr(settings, name) for name in SELECTION if options.get(name)}:
        asking = asking.model_copy(update=selection)
        chosen = set(select_cases(loaded, asking))
        by_model = {
            name: kept for name, each in by_model.items() if (kept := [a for a in each if a.case in chosen])
        }
        if not by_model:
            raise InputError("no answer is to one of the chosen cases")

    async def work(session: Session) -> Report:
        check_judges(session, settings, loaded.info)
        jobs = [
            imported_job(session, loaded, name, attempts, asking, settings.grading, folder_of(settings))
            for name, attempts in by_model.items()
        ]
        return conclude(session, await execute(session, jobs))

    return in_session(settings, work)


def _locate(path: Path, folder: str | None) -> Path:
    """Return the path, or else the file of that name in the corpus's folder."""
    return Path(folder, path) if folder and not path.exists() and Path(folder, path).is_file() else path


def regrade(
    runs: str | Sequence[str] = (), *, corpus: CorpusLike | None = None, **options: Unpack[Options]
) -> Report:
    """Grade stored answers again, without asking for any. By default every run, each with its own settings.

    `corpus` gives new or corrected outcomes. Without it, unresolved cases are sought in the run's folder.
    """
    settings = load_settings(options)
    newer = load_corpus(corpus, settings.encoding) if corpus else None

    async def work(session: Session) -> Report:
        jobs = [
            regrading_job(session, run, _outcomes(session, run, newer), grading_of(run, settings, options))
            for run in named_runs(session.store, runs)
        ]
        return conclude(session, await execute(session, jobs))

    return in_session(settings, work, create=False)


def grading_of(run: Run, settings: Settings, options: Options) -> GradingSettings:
    """The run's own, but for what is given now."""
    before = run.grader.settings
    changed = {
        name: getattr(settings, name)
        for name in GradingSettings.model_fields.keys() & settings.model_fields_set
    }
    grading = before.model_copy(update=changed)
    # The name of a key's variable is not stored, so it may have to be given again.
    reach = {
        name: value for name, value in options.items() if name in ("api_key_env", "concurrency") and value
    }
    kept = {role: getattr(before, role) for role in ("judge", "reader") if role not in changed}
    return grading.model_copy(
        update={role: model.model_copy(update=reach) for role, model in kept.items() if model}
    )


def _outcomes(session: Session, run: Run, newer: Corpus | None) -> Corpus:
    latest_seal(session.store, run)  # Refuses answers that were changed while they waited.
    stored = session.store.documents.corpus(run.grader.corpus_hash)
    asked = {case for case, _ in session.store.runs.slots(run)}
    if newer:
        return with_outcomes(stored, newer, asked)
    unresolved = {case for case in asked if stored.cases_by_id[case].outcome is None}
    if not unresolved or run.corpus_folder is None:
        return stored
    try:
        return with_outcomes(stored, load_corpus(run.corpus_folder), unresolved)
    except InputError as error:
        session.progress.say(
            f"Warning: no outcomes were read for run {run.id}; give them with --corpus. {error}"
        )
        return stored
