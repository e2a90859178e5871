"""Weigh leaked claims by their Shapley values, asking the model again with subsets of an answer's claims."""

from functools import partial
from typing import Unpack

from pydantic import Field

from receipts.api.options import Options, load_settings
from receipts.api.sessions import in_session
from receipts.domain.base import Record
from receipts.domain.call import now
from receipts.domain.corpus import Case
from receipts.domain.errors import InputError, ReceiptsError, UnavailableError
from receipts.domain.model import Model
from receipts.domain.notes import Note
from receipts.domain.run import Result, Run
from receipts.llm.structured_output import Form
from receipts.metrics.citations import LEAKED
from receipts.metrics.sample import answer_row, gives_verdict
from receipts.render.leak_weights import AnswerWeights, LeakWeights
from receipts.review.shapley import Subset, leak_share, shapley_values, subsets_needed
from receipts.runner.grading import ModelJudgeClient, work_through
from receipts.runner.loop import together
from receipts.runner.session import Session


class _Chance(Record):
    probability: float = Field(ge=0, le=1)


def weigh(
    run: str = "latest",
    *,
    model: str | Model | None = None,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> LeakWeights:
    """Return how much of a run's forecasts rests on leaked claims, and keep the result for its reports.

    `model` is the one to ask, which answers made elsewhere need. `dry_run` only counts the calls.
    """

    async def work(session: Session) -> LeakWeights:
        runs = session.store.runs
        record = runs.record(found := runs.find(run))
        asked = _model_of(found, model, options)
        argued = [each for each in record.results if each.grade.claims and gives_verdict(answer_row(each))]
        # A claim that was not checked may be leaked, so its answer has no known share.
        results = [each for each in argued if all(claim.status != "unchecked" for claim in each.grade.claims)]
        if not results:
            raise InputError(f"run {found.id} has no scored answer with a verdict and fully checked claims")
        calls, judge = sum(len(_subsets(each)) for each in results), found.grader.settings.judge.shown_name
        left = len(argued) - len(results)
        planned = LeakWeights(run=found.id, model=asked.shown_name, judge=judge, calls=calls, unchecked=left)
        if dry_run:
            return planned
        session.progress.say(planned.calls_line)
        client = ModelJudgeClient(session, asked, record.corpus.info, f"weigh/{found.id}", "weights")

        async def weigh_one(result: Result) -> AnswerWeights:
            return await _weigh(client, result, runs.attempt(found, result.attempt.slot)[1].case)

        answers = await work_through(session, "Weighing answers", results, weigh_one, asked.concurrency)
        if session.stops or all(each.error for each in answers):
            raise ReceiptsError("\n".join(session.stops) or f"no answer was weighed: {answers[0].error}")
        weights = planned.with_answers(record, answers)
        data, section = weights.to_dict(), weights.section
        session.store.add_note(Note(kind="weights", subject=found.id, at=now(), data=data, section=section))
        return weights

    return in_session(load_settings(options), work, create=False)


def _model_of(run: Run, named: str | Model | None, options: Options) -> Model:
    """Return the model named, or the run's own, reached as the options and `receipts.toml` now say."""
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


def _subsets(result: Result) -> list[Subset]:
    """Return the subsets to ask with. With nothing leaked the share is 0, so only the two ends are asked."""
    claims = result.grade.claims
    if any(claim.status in LEAKED for claim in claims):
        return sorted(subsets_needed(len(claims)), key=sorted)
    return [frozenset(), frozenset(range(len(claims)))]


async def _weigh(client: ModelJudgeClient, result: Result, asked: Case) -> AnswerWeights:
    answer, leaked = result.attempt.answer, tuple(claim.status in LEAKED for claim in result.grade.claims)
    assert answer
    weights = AnswerWeights(case=result.attempt.case, repeat=result.attempt.repeat, leaked=leaked)
    shown = {"question": asked.question, "options": asked.options, "decision_date": str(asked.decision_date)}
    consult = partial(client.consult, "subset", Form(_Chance), None, verdict=answer.verdict, **shown)
    chances, errors = {}, []

    async def ask(subset: Subset) -> None:
        claims = [answer.claims[place].text for place in sorted(subset)]
        try:
            chances[subset] = (await consult(claims=claims)).probability
        except UnavailableError as error:
            # Raising it would cancel the calls in flight beside it, and lose their replies.
            errors.append(str(error))

    await together(map(ask, _subsets(result)))
    if errors:
        return weights.model_copy(update={"error": errors[0]})
    stated, everything = answer.probability, frozenset(range(len(leaked)))
    original = chances[everything] if stated is None else stated
    worth = {subset: 1 - abs(chance - original) for subset, chance in chances.items()}
    values = tuple(shapley_values(len(leaked), worth)) if any(leaked) else None
    ends = {"v_empty": worth[frozenset()], "v_all": None if stated is None else worth[everything]}
    share = leak_share(values, leaked) if values else 0.0
    return weights.model_copy(update=ends | {"values": values, "leak_share": share})
