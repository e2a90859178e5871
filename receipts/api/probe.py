"""Ask a model further questions: probe it for memory, and weigh its leaked claims."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Unpack

from pydantic import Field

from receipts.api.audit import screen_prompts
from receipts.api.options import Models, Options, load_settings
from receipts.api.sessions import check_judges, folder_of, in_session, questions_of
from receipts.authoring.generate.corpus import generate_corpus
from receipts.corpus.read import CorpusLike, load_corpus
from receipts.domain.base import Record
from receipts.domain.call import now
from receipts.domain.corpus import Case
from receipts.domain.dates import DateInterval
from receipts.domain.errors import InputError, ReceiptsError, UnavailableError
from receipts.domain.model import Model
from receipts.domain.notes import Note
from receipts.domain.run import Result, Run
from receipts.domain.settings import Settings
from receipts.llm.structured_output import Form
from receipts.metrics.citations import LEAKED
from receipts.metrics.graded import GradedRun
from receipts.metrics.sample import answer_row, gives_verdict
from receipts.probes.battery import Battery, Probed, Step, choose_probes, put_probed
from receipts.probes.queries import Cutoff, Subject
from receipts.render.leak_weights import AnswerWeights, LeakWeights
from receipts.render.probes import ProbeReport, plan_sentence, probe_section, probed_cases, survival
from receipts.review.shapley import Subset, leak_share, shapley_values, subsets_needed
from receipts.runner.grading import ModelJudgeClient, work_through
from receipts.runner.loop import together
from receipts.runner.session import Session


def probe(
    corpus: CorpusLike | None = None,
    models: Models | None = None,
    *,
    only: str | Sequence[str] = (),
    every: bool = False,
    cutoff: str | Mapping[str, str] | None = None,
    buffer_days: int = 90,
    unseen: CorpusLike | None = None,
    scored: bool = True,
    dry_run: bool = False,
    **options: Unpack[Options],
) -> ProbeReport:
    """Look for signs that each model remembers the corpus. The same call again resumes.

    Args:
        corpus: A folder, the name of a corpus that ships, or a `Corpus`.
        models: Names, `Model` objects or functions.
        only: The probes to run. By default, the five that look for knowledge of outcomes.
        every: Run all nine.
        cutoff: The date on which the training data ends, or one for each model by its name.
        buffer_days: Outcomes this near the cutoff count on neither side of it.
        unseen: A corpus of like form that no model has seen, for `min_k` and `samia`.
        scored: Also make the ordinary run, which the counter-brief and the survivors' rate need.
        dry_run: Only count the calls.
        **options: As for `run`.

    Returns:
        Each probe's finding, and each case's sign of memory. If work was stopped, `stopped` says why.
    """
    settings = load_settings(options, corpus, models)
    if settings.shard:
        raise InputError("probes cannot be run in shards, since each test needs all of its cases")
    probes = choose_probes([only] if isinstance(only, str) else only, every=every)
    questions, cutoffs = questions_of(settings), _cutoffs(settings, cutoff, buffer_days)
    reference = load_corpus(unseen) if unseen else None
    subjects = [
        Subject(model, questions.for_model(model), generate_corpus, cutoffs.get(model.shown_name), reference)
        for model in settings.models
    ]
    info, grading = questions.corpus.info, settings.grading if scored else None
    if not subjects[0].cases:
        raise InputError(f"no chosen case of {info.name} has an outcome, so none can be remembered")

    async def work(session: Session) -> ProbeReport:
        screen_prompts(session, settings, questions, keep=not dry_run)
        batteries, plan = [], list[Step]()
        # Every refusal comes before any call.
        for subject in subjects:
            route = session.check(subject.model, info, needs_key=not dry_run)
            if reference:
                session.check(subject.model, reference.info, needs_key=False)
            batteries.append(Battery(session, subject, probes, grading, folder_of(settings)))
            plan += batteries[-1].plan(route)
        if dry_run:
            return ProbeReport(plan=tuple(plan))
        if scored:
            check_judges(session, settings, info)
        session.progress.say(plan_sentence(plan))
        return _conclude(session, tuple(plan), await together(battery.run() for battery in batteries))

    if not dry_run:
        return in_session(settings, work)
    with TemporaryDirectory() as scratch:
        db = settings.db if settings.db.exists() else Path(scratch, "empty.db")
        return in_session(settings.model_copy(update={"db": db, "max_cost": None}), work)


def _cutoffs(
    settings: Settings, given: str | Mapping[str, str] | None, buffer_days: int
) -> dict[str, Cutoff]:
    if buffer_days < 0:
        raise InputError(f"the buffer must be 0 days or more, not {buffer_days}")
    names = [model.shown_name for model in settings.models]
    dates = {} if given is None else given if isinstance(given, Mapping) else dict.fromkeys(names, given)
    if strangers := [name for name in dates if name not in names]:
        raise InputError(f"a cutoff is given for {strangers[0]!r}, but the models are {', '.join(names)}")
    try:
        return {name: Cutoff(DateInterval.parse(date), buffer_days) for name, date in dates.items()}
    except ValueError as error:
        raise InputError(f"bad cutoff: {error}") from None


def _conclude(session: Session, plan: tuple[Step, ...], everyone: Sequence[Probed]) -> ProbeReport:
    store = session.store
    for probed in everyone:
        put_probed(store, probed, [probe_section(result) for result in probed.results])
    runs = [probed.scored for probed in everyone if probed.scored]
    left = survival(store, [GradedRun(store, run) for run in runs], {run.id: run.model for run in runs})
    return ProbeReport(
        plan=plan,
        probes=tuple(result for probed in everyone for result in probed.results),
        cases=tuple(case for probed in everyone for case in probed_cases(probed, left)),
        survival=left,
        stopped=tuple(session.stops or filter(None, map(_silence, everyone))),
    )


def _silence(probed: Probed) -> str | None:
    """Say so if every call to a model failed. Giving no log-probabilities does not count."""
    asked = [result for result in probed.results if result.calls and result.name != "min_k"]
    if asked and all(result.failed == result.calls for result in asked):
        return f"no call to {asked[0].model} gave a usable reply. The first: {asked[0].first_failure}"
    return None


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
