"""Ask models, or size a run or a regrade before paying for it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from typing_extensions import TypedDict

from receipts.api.audit import screen_prompts
from receipts.api.grade import grading_of, regrading_jobs
from receipts.api.option_groups import PACE, PARAMETERS
from receipts.api.options import Models, Options, load_settings
from receipts.api.sessions import check_judges, conclude, folder_of, in_session, questions_of, with_session
from receipts.api.stored import check_difference, named_runs
from receipts.corpus.read import CorpusLike
from receipts.domain.call import Message
from receipts.domain.corpus import CorpusInfo, group_of
from receipts.domain.errors import InputError
from receipts.domain.function import FunctionModel
from receipts.domain.settings import Settings
from receipts.llm.budget import likely_tokens
from receipts.llm.routes import Route
from receipts.llm.transport import LIKELY_REPLY_TOKENS
from receipts.render.plan import Plan
from receipts.render.report import Report
from receipts.runner.answering import Workload, answering_workload, workload
from receipts.runner.batch import rehearse, use_outboxes
from receipts.runner.grading import judging_models
from receipts.runner.jobs import asking_job, execute
from receipts.runner.loop import run_awaited, run_blocking
from receipts.runner.session import Session
from receipts.sources.resolver import Services
from receipts.stats.significance import cases_needed, planned_detectable_difference

_READER_PROMPTS = (600, 200)  # Tokens in a reader's two calls for an answer: with the quotes, and without.
_MECHANISM_PROMPT = 300  # Tokens in the call in which a judge compares an answer's mechanism with the record.


class CasePrompt(TypedDict):
    """The messages for one case."""

    case: str
    messages: Sequence[Message]


def run(corpus: CorpusLike | None = None, models: Models | None = None, **options: Unpack[Options]) -> Report:
    """Ask each model about each case, and grade the answers. The same call again resumes the work.

    Args:
        corpus: A folder, the name of a corpus that ships, or a `Corpus`.
        models: One or several. Each is a litellm name, `local`, a `Model`, `FILE.py:FUNCTION`, or a
            function (sync or async) that takes a `Prompt` and returns an `Answer`, a dict or text.
        **options: See `Options`.

    Returns:
        The report, with one run for each model.

    Raises:
        UnfinishedError: Work was stopped, or every answer of a run is an error.
    """
    return run_blocking(_run(load_settings(options, corpus, models)))


async def arun(
    corpus: CorpusLike | None = None, models: Models | None = None, **options: Unpack[Options]
) -> Report:
    """Do what `run` does, without blocking the event loop. Async functions are awaited on that loop."""
    return await run_awaited(_run(load_settings(options, corpus, models)))


async def _run(settings: Settings) -> Report:
    questions = questions_of(settings)

    async def work(session: Session) -> Report:
        screen_prompts(session, settings, questions)
        for model in settings.models:
            session.check(model, questions.corpus.info)
        _warn_of_functions(session, settings)
        check_judges(session, settings, questions.corpus.info)
        grading, folder, shard = settings.grading, folder_of(settings), settings.shard
        jobs = [
            asking_job(session, questions, model, grading, folder=folder, shard=shard)
            for model in settings.models
        ]
        return conclude(session, await execute(session, jobs))

    return await with_session(settings, work)


def _warn_of_functions(session: Session, settings: Settings) -> None:
    """Warn of the settings that would be taken to bind a function, and do not."""
    functions = [model for model in settings.models if isinstance(model, FunctionModel)]
    unused = {"max_cost"} if functions and settings.max_cost is not None else set()
    if len(functions) == len(settings.models):
        unused |= {name for each in functions for name in each.model_fields_set & {*PARAMETERS, *PACE}}
    if unused:
        session.progress.say(f"Warning: a function's own calls are not bound by {', '.join(sorted(unused))}")


def prompts(corpus: CorpusLike | None = None, **options: Unpack[Options]) -> list[CasePrompt]:
    """Return the exact messages that `run` would send. No model is called.

    Args:
        corpus: A folder, the name of a corpus that ships, or a `Corpus`.
        **options: Those that choose the cases and what is shown. See `Options`.

    Returns:
        A dict for each case, with its `case` and its `messages`.
    """
    questions = questions_of(load_settings(options, corpus))
    return [
        CasePrompt(case=case, messages=(questions.searcher or questions).messages(context))
        for case, context in questions.contexts.items()
    ]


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
            answered = set(runs.slots(job.run, errors=False))
            loads.append((route, answering_workload(route, job.asked, answered)))
            graded = {slot for slot, grade in runs.grades(job.run) if grade.is_final}
            ungraded += len(set(job.asked.slots) - graded)
        for role, model in judging_models(settings.grading).items():
            route, sizes = session.check(model, info, needs_key=False), [*_READER_PROMPTS] * ungraded
            if role == "judge":
                # A judge reads the case and the answer, under instructions about as long as the model's.
                prompt = fmean(likely_tokens(questions.messages(each)) for each in contexts)
                share = fmean(bool((end := each.case.outcome) and end.mechanism) for each in contexts)
                sizes = [round(prompt) + LIKELY_REPLY_TOKENS] * ungraded
                sizes += [_MECHANISM_PROMPT] * round(share * ungraded)
            loads.append((route, workload(route, role, sizes)))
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
            online = info if grading.online else online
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
