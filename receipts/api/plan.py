"""Size a run or a regrade before paying for it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from receipts.api.audit import screen_prompts
from receipts.api.grade import grading_of, regrading_jobs
from receipts.api.options import Models, Options, load_settings
from receipts.api.report import check_difference
from receipts.api.sessions import in_session, questions_of
from receipts.api.stored import named_runs
from receipts.corpus.read import CorpusLike
from receipts.domain.corpus import CorpusInfo, group_of
from receipts.domain.errors import InputError
from receipts.domain.settings import Settings
from receipts.llm.budget import likely_tokens
from receipts.llm.routes import Route
from receipts.llm.transport import LIKELY_REPLY_TOKENS
from receipts.render.plan import Plan
from receipts.runner.batch import rehearse, use_outboxes
from receipts.runner.estimate import Workload, answering_workload, workload
from receipts.runner.grading import judging_models
from receipts.runner.jobs import asking_job
from receipts.runner.session import Session
from receipts.sources.resolver import Services
from receipts.stats.power import cases_needed, planned_detectable_difference

_READER_PROMPTS = (600, 200)
"""Tokens in the two calls that a reader gets for an answer: with the quotes, and without."""


def plan(
    corpus: CorpusLike | None = None,
    models: Models | None = None,
    *,
    difference: float = 0.1,
    **options: Unpack[Options],
) -> Plan:
    """Estimate what `run` would send with the same arguments. Nothing is sent or stored.

    Args:
        corpus: A folder, the name of a corpus that ships, or a `Corpus`.
        models: One or several, as for `run`.
        difference: The difference between two rates for which to give the cases needed.
        **options: As for `run`.

    Returns:
        The calls, tokens, cost and hosts, and what the cases could detect.
    """
    check_difference(difference)
    settings = load_settings(options, corpus, models)
    questions = questions_of(settings)
    info, contexts = questions.corpus.info, questions.contexts.values()

    async def work(session: Session) -> Plan:
        screen_prompts(session, settings, questions, keep=False)
        loads, ungraded, runs = [], 0, session.store.runs
        for model in settings.models:
            route = session.check(model, info, needs_key=False)
            job = asking_job(session, questions, model, settings.grading, shard=settings.shard)
            assert job.asked
            loads.append(
                (route, answering_workload(route, job.asked, set(runs.slots(job.run, errors=False))))
            )
            graded = {slot for slot, grade in runs.grades(job.run) if grade.is_final}
            ungraded += len(set(job.asked.slots) - graded)
        for role, model in judging_models(settings.grading).items():
            route, sizes = session.check(model, info, needs_key=False), list(_READER_PROMPTS)
            if role == "judge":
                # A judge reads the case and the answer, under instructions about as long as the model's.
                prompt = fmean(likely_tokens(questions.messages(each)) for each in contexts)
                sizes = [round(prompt) + LIKELY_REPLY_TOKENS]
            loads.append((route, workload(route, role, sizes * ungraded)))
        groups = [group_of(each.case) for each in contexts]
        return _plan(
            settings,
            info if settings.online else None,
            loads,
            corpus=info.name,
            cases=len(contexts),
            repeats=settings.repeats,
            detectable_difference=planned_detectable_difference(groups),
            difference=difference,
            cases_needed=cases_needed(difference, groups),
        )

    with TemporaryDirectory() as scratch:
        db = settings.db if settings.db.exists() else Path(scratch, "empty.db")
        return in_session(settings.model_copy(update={"db": db, "max_cost": None}), work)


def plan_regrade(
    runs: str | Sequence[str] = (), *, corpus: CorpusLike | None = None, **options: Unpack[Options]
) -> Plan:
    """Estimate what `regrade` would send with the same arguments. Nothing is sent, and no grade changes."""
    settings = load_settings(options)
    offline = load_settings(options | {"online": False}).model_copy(update={"max_cost": None})

    async def work(session: Session) -> Plan:
        loads, online, chosen = [], None, named_runs(session.store, runs)
        for run in chosen:
            grading = grading_of(run, settings, options)
            outboxes, info = use_outboxes(session, grading), session.store.documents.info(run.corpus_hash)
            [job] = regrading_jobs(session, run.id, corpus, offline, options)
            online = session.current(info) if grading.online else online
            for role, model in judging_models(grading).items():
                sizes = list(_READER_PROMPTS) * len(session.store.runs.slots(run, errors=False))
                if role == "judge":
                    await rehearse(session, job)
                    sizes = [likely_tokens(request.messages) for request in outboxes[0].wanted.values()]
                route = session.check(model, info, needs_key=False)
                loads.append((route, workload(route, role, sizes)))
        return _plan(
            settings,
            online,
            loads,
            corpus=", ".join(dict.fromkeys(run.corpus for run in chosen)),
            cases=len({(run.corpus, case) for run in chosen for case, _ in session.store.runs.slots(run)}),
            repeats=max((run.asking.repeats for run in chosen), default=1),
        )

    return in_session(offline, work, create=False)


def _plan(
    settings: Settings, online: CorpusInfo | None, loads: Sequence[tuple[Route, Workload]], **study: Any
) -> Plan:
    """Add up the workloads. `online` is the corpus, if scholarly services would be asked about it."""
    remote, workloads = [route for route, _ in loads if not route.is_in_process], [load for _, load in loads]
    hosts = [route.destination for route in remote]
    if online:
        services = Services(online=True, info=online).by_scheme.values()
        hosts += [service.web.host for service in services if not service.refusal]
    if any(route.provider == "function" for route, _ in loads):
        hosts.append("any that your function contacts")
    is_priced = all(load.cost is not None for load in workloads)
    low, high = sum(load.cost or 0 for load in workloads), sum(load.cost_high or 0 for load in workloads)
    return Plan(
        **study,
        calls=sum(load.calls for load in workloads),
        cost=low if is_priced else None,
        cost_high=high if is_priced else None,
        hosts=tuple(dict.fromkeys(hosts)),
        models=tuple(workloads),
        warnings=tuple(dict.fromkeys(_warnings(settings.max_cost, remote, low, high))),
    )


def _warnings(max_cost: float | None, routes: Sequence[Route], low: float, high: float) -> Iterator[str]:
    for route in routes:
        try:
            route.api_key()
        except InputError as error:
            yield str(error)
        if max_cost is not None and route.price is None:
            yield f"--max-cost needs --input-price and --output-price for {route.model.shown_name}"
    if max_cost is not None and high > max_cost:
        yield f"the run {'would probably' if low > max_cost else 'may'} stop at --max-cost {max_cost:g}"
