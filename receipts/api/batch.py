"""Send a run through a batch service."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from receipts.api.grade import grading_of
from receipts.api.options import Models, Options, load_settings
from receipts.api.run import folder_of, questions_of, screen
from receipts.api.sessions import UnfinishedError, conclude, in_session
from receipts.domain.errors import FaultyInputError, InputError
from receipts.domain.run import Run
from receipts.llm.batch import request_line
from receipts.llm.routes import find_route
from receipts.prompting.templates import Templates
from receipts.render.report import Report
from receipts.runner.batch import BatchLine, store_results
from receipts.runner.execute import execute
from receipts.runner.jobs import asking_job
from receipts.runner.questions import Questions
from receipts.runner.session import Session

_FAULTS_SHOWN = 20


def export_batch(
    corpus: str | Path | None = None,
    model: Models | None = None,
    *,
    out: str | Path,
    **options: Unpack[Options],
) -> int:
    """Write the requests that a run still needs, in the OpenAI batch format, and give their number."""
    settings = load_settings(options, corpus, model)
    if len(settings.models) > 1:
        raise InputError("a batch file is for one model; choose it with -m")
    if settings.max_cost is not None:
        raise InputError(
            "--max-cost cannot bind a batch service; see the likely cost with `receipts run --dry-run`"
        )
    [chosen] = settings.models
    questions = questions_of(settings)

    async def work(session: Session) -> int:
        screen(settings, questions, session.progress)
        line = BatchLine(find_route(chosen))
        if line.route.is_embedded:
            raise InputError("the embedded model has no batch service; choose another with -m")
        job = asking_job(
            session,
            questions,
            chosen,
            settings.grading,
            folder=folder_of(settings),
            shard=settings.shard,
            line=line,
        )
        [run] = await execute(session, [job])
        session.store.calls.export(run.id, {key: request.messages for key, request in line.wanted.items()})
        with Path(out).open("w", encoding="utf-8", newline="\n") as file:
            for key, request in sorted(line.wanted.items()):
                print(json.dumps(request_line(line.route, request, key)), file=file)
        return len(line.wanted)

    return in_session(settings, work)


def import_batch(results: str | Path | Sequence[str | Path], **options: Unpack[Options]) -> Report:
    """Store a batch's results, in any order, and grade them. Export again for what is still missing."""
    settings = load_settings(options)
    paths = [Path(path) for path in ([results] if isinstance(results, str | Path) else results)]

    async def work(session: Session) -> Report:
        found = store_results(session.store, paths)
        if not found.replies and not found.failures:
            raise (
                FaultyInputError("the batch", found.faults[:_FAULTS_SHOWN])
                if found.faults
                else InputError("the batch has no results")
            )
        runs: list[Run] = []
        for run in found.runs.values():
            assert run.model_settings, "only a model's run has requests"
            model = run.model_settings.model_copy(update={"label": run.model})
            session.templates = Templates(run.prompt_overrides)
            questions = Questions(
                session.store.documents.corpus(run.corpus_hash), run.asking, session.templates
            )
            line = BatchLine(find_route(model), found.failures)
            job = asking_job(
                session,
                questions,
                model,
                grading_of(run, settings, options),
                folder=run.corpus_folder,
                line=line,
            )
            runs += await execute(session, [job])
            if waiting := len(line.wanted):
                session.progress.say(
                    f"Requests that {run.model} still needs: {waiting}. Export again to get them."
                )
        report = conclude(session, runs)
        if found.faults:
            skipped = FaultyInputError("the rest is stored, but the batch", found.faults[:_FAULTS_SHOWN])
            raise UnfinishedError(str(skipped), report)
        return report

    return in_session(settings, work, create=False)
