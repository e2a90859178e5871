"""Grade answers that were made elsewhere, and grade stored ones again."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from receipts.api.audit import screen_prompts
from receipts.api.inspect_ai import read_log
from receipts.api.option_groups import SELECTION, VIEW
from receipts.api.options import Options, corpus_of, load_settings
from receipts.api.sessions import check_judges, conclude, folder_of, grade_unstored, in_session
from receipts.api.stored import named_runs
from receipts.corpus.answers import Answers, read_answers
from receipts.corpus.read import CorpusLike, load_corpus
from receipts.domain.answer import Answer
from receipts.domain.corpus import Case, CaseContext, Corpus
from receipts.domain.errors import InputError
from receipts.domain.grade import Grade
from receipts.domain.model import Model
from receipts.domain.run import Attempt, Run
from receipts.domain.settings import GradingSettings, RunSettings, Settings
from receipts.render.report import Report
from receipts.runner.answering import read_reply
from receipts.runner.control import CONTROL, control_attempt
from receipts.runner.exported import Export, read_export
from receipts.runner.jobs import Job, execute, export_job, imported_job, regrading_job
from receipts.runner.loop import run_blocking
from receipts.runner.questions import Questions, select_cases
from receipts.runner.regrading import FutureOutcomeError, with_outcomes
from receipts.runner.seal import latest_seal
from receipts.runner.session import Session
from receipts.text.display import counted

_INSPECT_JSON = re.compile(rb'"status": *"\w+",\s*"eval": *{')


def grade(
    corpus: CorpusLike, answers: Answers, *, model: str | None = None, **options: Unpack[Options]
) -> Report:
    """Grade answers that were made elsewhere, and store them as runs.

    Args:
        corpus: A folder, the name of a corpus that ships, or a `Corpus`.
        answers: A file of answers, an export, an Inspect log, or a list of dicts. Each answer names its
            `case`, and has either the fields of an `Answer` or the model's raw text as `reply`. An export
            keeps its own settings and rulings, unless `judge` is given.
        model: The name for answers that name no `model`. By default, the file's name.
        **options: See `Options`.

    Returns:
        The report, with one run for each model.
    """
    settings = load_settings(options, corpus)
    loaded, folder = load_corpus(corpus_of(settings), settings.encoding), folder_of(settings)
    if isinstance(answers, str | Path):
        answers = Path(answers).expanduser()
        if folder and not answers.exists() and Path(folder, answers).is_file():
            answers = Path(folder, answers)
        if b'"receipts_export"' in _opening(answers):
            return _grade_export(read_export(answers, loaded), loaded, settings, options)
    asking, by_model = _read(answers, loaded, model, settings)
    asking, chosen = _selected(loaded, asking, settings, options)

    async def work(session: Session) -> Report:
        check_judges(session, settings, loaded.info)
        _screen(session, settings, loaded, asking)
        grading, jobs = _with_rules_of(asking, settings, options), []
        for name, attempts in by_model.items():
            if kept := [each for each in attempts if each.case in chosen]:
                jobs.append(imported_job(session, loaded, name, kept, asking, grading, folder))
        return await _graded(session, jobs)

    return in_session(settings, work)


def _opening(path: Path) -> bytes:
    """Return a file's first bytes, with its ASCII readable even in UTF-16. A pipe is left unread."""
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(2000).replace(b"\0", b"")


def _read(
    answers: Answers, corpus: Corpus, model: str | None, settings: Settings
) -> tuple[RunSettings, dict[str, list[Attempt]]]:
    """Return the settings under which the answers were made, and the answers by model."""
    if settings.evidence == "search":
        raise InputError("what a search showed a model elsewhere is not known; grade with --evidence memory")
    asking = RunSettings(**{name: getattr(settings, name) for name in (*VIEW, "min_claims", "penalty")})
    if answers == Path(CONTROL) and not Path(CONTROL).exists():
        contexts = (CaseContext.of(case, corpus) for case in corpus.cases if not case.excluded)
        attempts = [control_attempt(each, settings.min_claims) for each in contexts if each.case.outcome]
        return asking, {CONTROL: attempts}
    if isinstance(answers, Path) and (answers.suffix == ".eval" or _INSPECT_JSON.search(_opening(answers))):
        name, own, attempts = read_log(answers, corpus)
        return own or asking, {model or name: attempts}
    name = model or (answers.stem if isinstance(answers, Path) else "answers")
    read = partial(read_reply, info=corpus.info)
    return asking, read_answers(answers, corpus, name, read, settings.encoding)


def _selected(
    corpus: Corpus, asking: RunSettings, settings: Settings, options: Options
) -> tuple[RunSettings, Collection[str]]:
    """Apply a selection of cases that was given as an argument. One in `receipts.toml` is for asking."""
    selection = {name: getattr(settings, name) for name in SELECTION if options.get(name)}
    asking = asking.model_copy(update=selection)
    return asking, set(select_cases(corpus, asking)) if selection else corpus.cases_by_id


def _with_rules_of(
    own: RunSettings | GradingSettings, settings: Settings, options: Options
) -> GradingSettings:
    """Return the grading settings, with the rules under which answers were made unless others are given."""
    rules = {name: getattr(own, name) for name in ("min_claims", "penalty") if options.get(name) is None}
    return settings.grading.model_copy(update=rules)


def _screen(session: Session, settings: Settings, corpus: Corpus, asking: RunSettings) -> None:
    """Look for leaks in what the model was shown, as `run` does, so that the report states them."""
    if asking.evidence == "pack":
        no_gate = settings.model_copy(update={**dict(asking), "fail_on_contamination": False})
        screen_prompts(session, no_gate, Questions(corpus, asking, session.templates))


async def _graded(session: Session, jobs: Sequence[Job]) -> Report:
    if not jobs:
        raise InputError("no answer is to one of the chosen cases")
    return conclude(session, await execute(session, jobs))


def _grade_export(export: Export, corpus: Corpus, settings: Settings, options: Options) -> Report:
    """Grade an export under its own settings. Only arguments change them; `receipts.toml` does not."""
    replay = _keeps_imported_rulings(options)
    runs = []
    for run in export.runs:
        if any(options.get(name) not in (None, getattr(run.settings, name)) for name in VIEW):
            raise InputError("an export says what its models were shown; that cannot be changed in grading")
        asking, chosen = _selected(corpus, run.settings, settings, options)
        if answers := tuple(each for each in run.answers if each.case in chosen):
            planned = run.planned if asking == run.settings else len(answers)
            runs.append(run.model_copy(update={"settings": asking, "answers": answers, "planned": planned}))

    async def work(session: Session) -> Report:
        if not replay:
            check_judges(session, settings, corpus.info)
        jobs = []
        for run in runs:
            _screen(session, settings, corpus, run.settings)
            grading = _with_rules_of(run.grading, settings, options)
            jobs.append(export_job(session, corpus, run, grading, folder_of(settings), replay=replay))
        report = await _graded(session, jobs)
        as_exported = replay and options.get("min_claims") is None
        for job, run in zip(jobs, runs, strict=True) if as_exported else ():
            stated, grades = run.rulings(), session.store.runs.grades(job.run)
            if changed := sum(slot in stated and stated[slot].status != each.status for slot, each in grades):
                hint = " It was graded with --online." if run.grading.online and not settings.online else ""
                session.progress.say(
                    f"Warning: checked again, {counted(changed, 'answer')} of {run.model} did not get the "
                    f"status that the export states.{hint}"
                )
        return report

    return in_session(settings, work)


def _keeps_imported_rulings(options: Options) -> bool:
    """Return whether imported rulings stand. Only a judge that is named now is ever paid to replace them."""
    if options.get("judge") is None and (options.get("reader") or options.get("checks")):
        raise InputError("imported rulings can be kept or replaced, but not added to; name a --judge too")
    return options.get("judge") is None


def grade_answer(
    corpus: CorpusLike, case: str | Case, answer: Answer | Mapping[str, Any] | str, **options: Unpack[Options]
) -> Grade:
    """Grade one answer. Nothing is stored, so a model judge is paid each time.

    Args:
        corpus: A folder, the name of a corpus that ships, or a `Corpus`.
        case: One of the corpus's cases, or its id.
        answer: An `Answer`, a dict with its fields, or a model's raw text.
        **options: Those for grading. See `Options`.

    Returns:
        The grade: its `status`, whether it is `defended`, the `reasons` if not, and a ruling on each claim.
    """
    settings = load_settings(options, corpus)
    loaded = load_corpus(corpus_of(settings), settings.encoding)
    name = case.id if isinstance(case, Case) else case
    if name not in loaded.cases_by_id or case not in (name, loaded.cases_by_id[name]):
        raise InputError(f"the corpus {loaded.info.name} has no case {name!r}, or not the one given")
    answered = answer.get("case") if isinstance(answer, Mapping) else getattr(answer, "case", None)
    if answered not in (None, name, case):
        raise InputError(f"the answer is to the case {answered!r}, not to {name!r}")
    asking, by_model = _read([{"case": name, "reply": answer}], loaded, None, settings)
    return run_blocking(grade_unstored(settings, loaded, asking, by_model["answers"][0]))


def regrade(
    runs: str | Sequence[str] = (), *, corpus: CorpusLike | None = None, **options: Unpack[Options]
) -> Report:
    """Grade stored answers again, without asking for any.

    Args:
        runs: Ids, models or `latest`. By default, every run.
        corpus: Gives new or corrected outcomes. Without it, those of unresolved cases are looked for in the
            folder that each run was made from.
        **options: These replace the run's own grading settings. See `Options`.

    Returns:
        The report on the runs.
    """
    settings = load_settings(options)

    async def work(session: Session) -> Report:
        return await _graded(session, regrading_jobs(session, runs, corpus, settings, options))

    return in_session(settings, work, create=False)


def regrading_jobs(
    session: Session,
    runs: str | Sequence[str],
    corpus: CorpusLike | None,
    settings: Settings,
    options: Options,
) -> list[Job]:
    """Plan the jobs of `regrade`. No model is called."""
    newer, jobs = load_corpus(corpus, settings.encoding) if corpus else None, []
    for run in named_runs(session.store, runs):
        outcomes, grading = _outcomes(session, run, newer), grading_of(run, settings, options)
        replay = run.grader.imported and _keeps_imported_rulings(options)
        jobs.append(regrading_job(session, run, outcomes, grading, replay=replay))
    return jobs


def grading_of(run: Run, settings: Settings, options: Options) -> GradingSettings:
    """Return the run's grading settings, with these overrides."""
    before = run.grader.settings.model_copy(update={"reader": None} if run.grader.imported else {})
    # The name of a key's variable is not stored, so it may have to be given again.
    reach = {name: value for name in ("api_key_env", "concurrency") if (value := options.get(name))}
    kept = {role: model.model_copy(update=reach) for role, model in before if isinstance(model, Model)}
    changed = GradingSettings.model_fields.keys() & settings.model_fields_set
    return before.model_copy(update=kept | {name: getattr(settings, name) for name in changed})


def _outcomes(session: Session, run: Run, newer: Corpus | None) -> Corpus:
    """Return the run's corpus with the outcomes that are known now."""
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
    except FutureOutcomeError:
        raise
    except InputError as error:
        session.progress.say(
            f"Warning: no outcomes were read for run {run.id}; give them with --corpus. {error}"
        )
        return stored
