"""Work that is done elsewhere: by a batch service, or by the jobs of an array whose databases are merged."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from receipts.api.audit import screen_prompts
from receipts.api.grade import grading_of
from receipts.api.options import Models, Options, load_settings
from receipts.api.sessions import UnfinishedError, conclude, folder_of, in_session, questions_of
from receipts.api.stored import named_runs
from receipts.corpus.read import CorpusLike
from receipts.domain.errors import FaultyInputError, InputError
from receipts.domain.notes import Section
from receipts.domain.run import Run
from receipts.domain.settings import GradingSettings, Settings
from receipts.files.output import check_output
from receipts.llm.parameters import unsupported
from receipts.llm.routes import find_route
from receipts.prompting.prompts import Templates
from receipts.render.console import Presented
from receipts.render.report import Report
from receipts.review.rulings import apply_rulings
from receipts.runner import batch
from receipts.runner.jobs import Job, asking_job, execute, regrading_job
from receipts.runner.seal import seal_if_live
from receipts.runner.session import Session
from receipts.store import Store
from receipts.text.display import counted

RunNames = str | Sequence[str]


def export_batch(
    corpus: CorpusLike | None = None,
    model: Models | None = None,
    *,
    out: str | Path,
    runs: str | Sequence[str] = (),
    **options: Unpack[Options],
) -> int:
    """Write the requests that a run still needs, in the batch format of the model's provider.

    Args:
        corpus: A folder, the name of a corpus that ships, or a `Corpus`.
        model: One model of OpenAI, Azure, Anthropic or vLLM.
        out: The file to write. What passes the service's limits goes to NAME-2, NAME-3 and so on.
        runs: Stored runs, in place of `corpus` and `model`: write the requests of their judge or reader.
        **options: As for `run`.

    Returns:
        The number of requests.
    """
    return write_batch(corpus, model, out, runs, options)[0]


def write_batch(
    corpus: CorpusLike | None, model: Models | None, out: str | Path, runs: RunNames, options: Options
) -> tuple[int, list[Path]]:
    """Do what `export_batch` does, and return the files too."""
    settings = load_settings(options, corpus, model)
    inputs = [settings.db, options.get("config")]
    check_output(out, inputs=inputs)
    if runs and (corpus or model):
        raise InputError("--run writes the judge's requests for stored answers, so it takes no corpus or -m")
    if not runs and len(settings.models) > 1:
        raise InputError("a batch file is for one model; choose it with -m")
    if settings.max_cost is not None:
        raise InputError("--max-cost cannot bind a batch service; `run --dry-run` gives a likely cost")

    async def work(session: Session) -> tuple[int, list[Path]]:
        outbox = await (_judging(session, settings, runs, options) if runs else _answering(session, settings))
        if dropped := ", ".join(sorted(unsupported(outbox.route))):
            session.progress.say(f"Warning: the model does not take {dropped}, so the batch leaves that out")
        files = outbox.write(out, inputs)
        if len(files) > 1:
            session.progress.say(f"The service's limits split the batch into {', '.join(map(str, files))}")
        return len(outbox.wanted), files

    return in_session(settings, work, create=not runs)


async def _answering(session: Session, settings: Settings) -> batch.Outbox:
    questions, [model] = questions_of(settings), settings.models
    screen_prompts(session, settings, questions)
    outbox = batch.Outbox(session.check(model, questions.corpus.info, needs_key=False), role="answer")
    batch.require_format(outbox.route)
    folder, shard = folder_of(settings), settings.shard
    job = asking_job(session, questions, model, settings.grading, folder=folder, shard=shard, sender=outbox)
    [run] = await execute(session, [job])
    batch.store_export(session, run, outbox)
    return outbox


async def _judging(session: Session, settings: Settings, names: RunNames, options: Options) -> batch.Outbox:
    found: list[tuple[Run, GradingSettings, batch.Outbox]] = []
    for run in named_runs(session.store, names):
        grading = grading_of(run, settings, options)
        if not (outboxes := batch.use_outboxes(session, grading)):
            raise InputError(f"run {run.id} has no model as judge or reader; name one with --judge")
        await batch.rehearse(session, _grading_job(session, run, grading))
        found += ((run, grading, box) for box in outboxes)
    # A reader sees the quotes that held, so its requests wait until the judge has ruled on every answer.
    first = min((box for _, _, box in found), key=lambda box: (not box.wanted, box.role != "judge"))
    whole = batch.Outbox(first.route)
    batch.require_format(whole.route)
    for run, grading, box in found:
        if box.wanted and box.role == first.role:
            if box.route.model.recorded() != first.route.model.recorded():
                raise InputError(f"a batch file is for one model; choose it with --{box.role}")
            batch.store_export(session, run, box, grading)
            whole.wanted |= box.wanted
    return whole


def import_batch(results: str | Path | Sequence[str | Path], **options: Unpack[Options]) -> Report:
    """Store a batch's results, in any order, and grade the runs that they belong to.

    Args:
        results: The service's files of results and of errors, for answers or for a judge.
        **options: How to grade new answers. See `Options`.

    Returns:
        The report on those runs. Export again for what they still need.
    """
    settings = load_settings(options)
    paths = [Path(path).expanduser() for path in ([results] if isinstance(results, str | Path) else results)]

    async def work(session: Session) -> Report:
        found = batch.store_results(session.store, paths)
        faults = found.faults[:20]
        if not found.exports:
            raise FaultyInputError("the batch", faults) if faults else InputError("the batch has no results")
        runs: dict[str, Run] = {}
        for (run_id, _), export in sorted(found.exports.items(), key=lambda pair: bool(pair[1].grading)):
            run = session.store.runs.find(run_id)
            session.templates = Templates(export.prompt_overrides if export.grading else run.prompt_overrides)
            if export.grading:
                outboxes = batch.use_outboxes(session, export.grading, found.failures)
                job = _grading_job(session, run, export.grading)
            else:
                outboxes = [batch.Outbox(find_route(export.model), found.failures, "answer")]
                job = batch.importing_job(session, run, grading_of(run, settings, options), outboxes[0])
            [runs[run.id]] = await execute(session, [job])
            if waiting := sum(len(box.wanted) for box in outboxes):
                session.progress.say(f"Requests that {run.model} still needs: {waiting}. Export them again.")
        report = conclude(session, list(runs.values()))
        if faults:
            raise UnfinishedError(str(FaultyInputError("the rest is stored, but the batch", faults)), report)
        return report

    return in_session(settings, work, create=False)


def _grading_job(session: Session, run: Run, grading: GradingSettings) -> Job:
    return regrading_job(session, run, session.store.documents.corpus(run.grader.corpus_hash), grading)


class MergeResult(Presented):
    """What a merge added."""

    db: Path
    added: int
    """Answers that were new, or that replaced an error."""
    warnings: tuple[str, ...]

    @property
    def section(self) -> Section:
        return Section(title=f"Answers added to {self.db}: {self.added}", caveats=self.warnings)


def merge(databases: Sequence[str | Path], *, db: str | Path | None = None) -> MergeResult:
    """Add the runs, replies and rulings of other databases to one. Merging one twice changes nothing.

    Args:
        databases: The databases to add. They are only read.
        db: The database to add to, which is made if need be.

    Returns:
        The number of answers added, and warnings about runs that are incomplete.
    """
    target = Path(db or load_settings(Options()).db)
    run_ids: list[str] = []
    for path in databases:
        with Store(path) as other:
            run_ids += (run.id for run in other.runs.all(probes=True))
    added, warnings = 0, []
    with Store(target, create=True) as store:
        for path in databases:
            new, clashes = store.merge(Path(path).expanduser())
            added += new
            if clashes:
                warnings.append(f"left out of {path}: {counted(clashes, 'answer')} to cases already answered")
        for run in map(store.runs.find, dict.fromkeys(run_ids)):
            apply_rulings(store, run)
            seal_if_live(store, run)
            held, graded = len(store.runs.slots(run)), sum(store.runs.statuses(run).values())
            if held < run.planned:
                warnings.append(f"run {run.id} ({run.model}) has {held} of its {run.planned} answers")
            if graded < held:
                warnings.append(f"run {run.id} was not all graded by one grader; regrade it")
    return MergeResult(db=target, added=added, warnings=tuple(warnings))
