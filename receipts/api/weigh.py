"""The Shapley form of the leak share."""

from typing import Unpack

from receipts.api.options import Options, load_settings
from receipts.api.sessions import in_session
from receipts.domain.call import now
from receipts.domain.errors import InputError, ReceiptsError
from receipts.domain.model import Model
from receipts.domain.notes import Note
from receipts.domain.run import Run, RunRecord
from receipts.metrics.citations import LEAKED
from receipts.metrics.samples import gives_verdict
from receipts.render.leak_weights import LeakWeights
from receipts.review.shapley import AnswerWeights, Weighing
from receipts.runner.judge_client import ModelJudgeClient
from receipts.runner.loop import together
from receipts.runner.session import Session
from receipts.store import Store

_TASK = "Weighing answers"


def weigh(
    run: str = "latest",
    *,
    model: str | Model | None = None,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> LeakWeights:
    """How much of a run's forecasts rests on leaked claims, by asking its model again with subsets of them.

    `model` is needed for answers that were made elsewhere. `dry_run` only counts the calls.
    """

    async def work(session: Session) -> LeakWeights:
        record = session.store.runs.record(session.store.runs.find(run))
        asked, weighings = _model_of(record.run, model, options), _weighings(session.store, record)
        planned = LeakWeights(
            run=record.run.id,
            model=asked.shown_name,
            judge=record.run.grader.settings.judge.shown_name,
            calls=sum(len(each.subsets) for each in weighings),
        )
        if dry_run:
            return planned
        session.progress.say(planned.calls_line)
        found = planned.with_answers(record, await _weigh_all(session, record, asked, weighings))
        if session.stops or all(each.error for each in found.answers):
            raise ReceiptsError(
                "\n".join(session.stops) or f"no answer was weighed: {found.answers[0].error}"
            )
        data = found.model_dump(mode="json")
        session.store.add_note(
            Note(kind="weights", subject=found.run, at=now(), data=data, section=found.section)
        )
        return found

    return in_session(load_settings(options), work, create=False)


def _model_of(run: Run, named: str | Model | None, options: Options) -> Model:
    """The run's own, reached as the options and `receipts.toml` now say."""
    own = run.model_settings
    if named is None and own is None:
        raise InputError(f"the answers of run {run.id} were made elsewhere; name their model with -m")
    [reached] = load_settings(options, models=named or (own and own.name)).models
    if named or own is None:
        return reached
    # A stored address has lost its password and query, so one that is given again is kept as given.
    given = options.get("api_base") or reached.recorded().api_base == own.api_base
    shaping = own.model_dump(include={"temperature", "max_tokens", "params"})
    return reached.model_copy(update=shaping | {"api_base": reached.api_base if given else own.api_base})


def _weighings(store: Store, record: RunRecord) -> list[Weighing]:
    weighings = [
        Weighing(
            result,
            store.runs.attempt(record.run, result.attempt.slot)[1].case,
            tuple(claim.status in LEAKED for claim in result.grade.claims),
        )
        for result in record.results
        if gives_verdict(result) and result.grade.claims
    ]
    if not weighings:
        raise InputError(f"run {record.run.id} has no scored answer that gives a verdict and makes a claim")
    return weighings


async def _weigh_all(
    session: Session, record: RunRecord, model: Model, weighings: list[Weighing]
) -> list[AnswerWeights]:
    info = record.corpus.info
    client = ModelJudgeClient(session, model, info, f"weigh/{record.run.id}", "weights")
    waiting, found = iter(enumerate(weighings)), {}
    session.progress.start(_TASK, len(weighings))

    async def work() -> None:
        for place, weighing in waiting:
            found[place] = await weighing.weigh(client, info.prompt.guidance)
            session.progress.advance(_TASK)

    await together(work() for _ in range(model.concurrency))
    return [found[place] for place in sorted(found)]
