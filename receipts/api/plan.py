"""Size a study before paying for it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Unpack

from receipts.api.audit import screen_prompts
from receipts.api.options import Models, Options, load_settings
from receipts.api.sessions import in_session, questions_of
from receipts.domain.case import group_of
from receipts.domain.errors import InputError
from receipts.domain.hosts import allows
from receipts.domain.settings import Settings
from receipts.llm.budget import likely_tokens
from receipts.llm.routes import Route
from receipts.render.plan import Plan
from receipts.runner.estimate import Workload, answering_workload, judging_workload
from receipts.runner.grading import judging_models
from receipts.runner.jobs import asking_job
from receipts.runner.questions import Questions
from receipts.runner.session import Session
from receipts.sources.services import Services
from receipts.stats.power import planned_detectable_difference


def plan(corpus: str | Path | None = None, models: Models | None = None, **options: Unpack[Options]) -> Plan:
    """What `run` would send with the same arguments, to whom, and at what cost. Nothing is sent or stored."""
    settings = load_settings(options, corpus, models)
    questions = questions_of(settings)

    async def work(session: Session) -> Plan:
        screen_prompts(session, settings, questions, keep=False)
        return _plan(session, settings, questions)

    with TemporaryDirectory() as scratch:
        db = settings.db if settings.db.exists() else Path(scratch, "empty.db")
        return in_session(settings.model_copy(update={"db": db, "max_cost": None}), work)


def _plan(session: Session, settings: Settings, questions: Questions) -> Plan:
    info, contexts = questions.corpus.info, questions.contexts.values()
    routes, workloads, ungraded = [], [], 0
    for model in settings.models:
        routes.append(session.check(model, info, needs_key=False))
        job = asking_job(session, questions, model, settings.grading, shard=settings.shard)
        assert job.asked
        workloads.append(
            answering_workload(routes[-1], job.asked, set(session.store.runs.slots(job.run, errors=False)))
        )
        ungraded += len(
            set(job.asked.slots)
            - {slot for slot, grade in session.store.runs.grades(job.run) if grade.is_final}
        )
    for role, model in judging_models(settings.grading).items():
        routes.append(session.check(model, info, needs_key=False))
        prompt_tokens = round(fmean(likely_tokens(questions.messages(context)) for context in contexts))
        workloads.append(judging_workload(routes[-1], role, ungraded, prompt_tokens))
    costs = [each.cost for each in workloads if each.cost is not None]
    hosts = [route.destination for route in routes if not route.is_embedded]
    if settings.online:
        hosts += [
            service.web.host
            for service in Services(online=True).by_scheme.values()
            if allows(info, service.web.address)
        ]
    return Plan(
        corpus=info.name,
        cases=len(contexts),
        repeats=settings.repeats,
        calls=sum(each.calls for each in workloads),
        cost=sum(costs) if len(costs) == len(workloads) else None,
        hosts=tuple(dict.fromkeys(hosts)),
        detectable_difference=planned_detectable_difference([group_of(each.case) for each in contexts]),
        models=tuple(workloads),
        warnings=tuple(dict.fromkeys(_warnings(settings, routes, workloads))),
    )


def _warnings(settings: Settings, routes: Sequence[Route], workloads: Sequence[Workload]) -> Iterator[str]:
    for route in routes:
        try:
            route.api_key()
        except InputError as error:
            yield str(error)
        if settings.max_cost is not None and route.price is None:
            yield f"--max-cost needs --input-price and --output-price for {route.model.shown_name}"
    if settings.max_cost is not None and sum(each.cost or 0 for each in workloads) > settings.max_cost:
        yield f"the run would probably stop at --max-cost {settings.max_cost:g}"
