"""Assemble the grader that the settings ask for, with its clients for models and for looking up sources."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from typing import TypeVar

from receipts.domain.base import digest_of
from receipts.domain.call import Message, now
from receipts.domain.corpus import Case, CaseContext, Corpus, CorpusInfo, Source
from receipts.domain.dates import Timing, timing
from receipts.domain.errors import InputError, UnavailableError
from receipts.domain.grade import Grade
from receipts.domain.model import Model
from receipts.domain.run import Attempt, GraderInfo, Run, Slot
from receipts.domain.settings import LOCAL, NO_JUDGE, GradingSettings, RunSettings
from receipts.grading.grader import Graded, Grader
from receipts.grading.judges import CustomJudge, Judge, T
from receipts.grading.model_judge import ClaimByClaimJudge, ModelJudge
from receipts.grading.overrides import Overrides
from receipts.grading.rule_judge import CachedSupport, RuleJudge
from receipts.grading.support import LocalSupport
from receipts.llm.structured_output import Form
from receipts.runner.loop import together
from receipts.runner.session import Session
from receipts.sources.corpus_lookup import CorpusLookup
from receipts.sources.resolver import Resolution, Resolver, Services

Item = TypeVar("Item")
Done = TypeVar("Done")

CUSTOM = "custom:"
"""Starts the name under which a judge of the user's own is recorded."""

_CLAIM_TEMPLATES = ("judge/claim_", "judge/argument_", "judge/source.")


@dataclass(frozen=True)
class Judging:
    """A grader, with the corpus that gives the outcomes and the database that has people's rulings."""

    session: Session
    corpus: Corpus
    grader: Grader
    info: GraderInfo
    workers: int
    """How many answers are worth grading at once."""
    overrides_of: Callable[[str], Overrides]
    """People's rulings on a run, by its id."""

    async def grade(self, run: Run, attempt: Attempt, context: CaseContext) -> Graded:
        """Grade one answer, applying people's rulings on the run."""
        case = self.corpus.cases_by_id[attempt.case]
        return await self.grader.grade(attempt, context, case, self.overrides_of(run.id))

    def stands(self, run: Run, slot: Slot, grade: Grade) -> bool:
        """Return whether a stored grade is complete, and has every ruling that people have made since."""
        overrides = self.overrides_of(run.id)
        if grade.is_final and slot[0] in overrides.cases:
            return overrides.are_in(self.session.store.runs.attempt(run, slot)[0], grade)
        return grade.is_final


def judging_models(grading: GradingSettings) -> dict[str, Model]:
    """Return the models that grading would call, by role."""
    is_model = grading.judge.name not in (LOCAL, NO_JUDGE) and not grading.judge.name.startswith(CUSTOM)
    roles = {"judge": grading.judge if is_model else None, "reader": grading.reader}
    return {role: model for role, model in roles.items() if model}


def prepare_judging(
    session: Session, corpus: Corpus, asking: RunSettings, grading: GradingSettings, budget_id: str
) -> Judging:
    """Assemble the grader that the settings ask for, with the user's own judge and checks, if any."""
    judge: Judge | None = grading.own_judge
    if judge:
        grading = grading.model_copy(update={"judge": Model(name=CUSTOM + judge.name)})
    models, own = judging_models(grading), session.templates.overrides
    clients = {role: ModelJudgeClient(session, models[role], corpus.info, budget_id, role) for role in models}
    by_claim = any(name.startswith(_CLAIM_TEMPLATES) for name in own)
    if judge:
        judge = CustomJudge(judge)
    elif "judge" in clients and (not by_claim or any(name.startswith("judge/answer_") for name in own)):
        judge = ModelJudge(clients["judge"])
    else:
        judge = claim_judge(session, grading.judge, corpus.info, budget_id)
    from_memory = asking.evidence == "memory"
    grader = Grader(
        judge,
        CitationLookup(corpus, online=grading.online, from_memory=from_memory),
        grading.min_claims,
        from_memory=from_memory,
        reader=clients.get("reader"),
        whole_case=isinstance(judge, ModelJudge | CustomJudge),
        checks=grading.checks,
        mechanism_judge=clients.get("judge"),
    )
    info = GraderInfo(version=grader.version, settings=grading.recorded(), corpus_hash=corpus.digest)
    # Online, more workers mean fewer requests: citations that wait together are looked up together.
    workers = max([64 if grading.online else 16, *(model.concurrency for model in models.values())])
    return Judging(session, corpus, grader, info, workers, cache(partial(Overrides.of, session.store)))


def claim_judge(
    session: Session, model: Model, info: CorpusInfo, budget: str
) -> RuleJudge | ClaimByClaimJudge:
    """Return the built-in judge of this name that rules on one claim at a time."""
    if model.name in (LOCAL, NO_JUDGE):
        return RuleJudge(CachedSupport(LocalSupport(), session.store) if model.name == LOCAL else None)
    if model.name.startswith(CUSTOM):
        raise InputError(
            f"these answers were graded by your own judge, {model.name.removeprefix(CUSTOM)}. "
            "Pass it again from Python as judge=, or name another with --judge."
        )
    return ClaimByClaimJudge(ModelJudgeClient(session, model, info, budget, "judge"))


async def work_through(
    session: Session, task: str, items: Sequence[Item], do: Callable[[Item], Awaitable[Done]], workers: int
) -> list[Done]:
    """Return `do` of each item in order, working on several at once and showing the progress."""
    waiting, done = enumerate(items), {}
    session.progress.start(task, len(items))

    async def work() -> None:
        for place, item in waiting:
            done[place] = await do(item)
            session.progress.advance(task)
            # A stored reply never waits, and Ctrl-C must still get its turn.
            await asyncio.sleep(0)

    await together(work() for _ in range(workers))
    return [done[place] for place in sorted(done)]


class ModelJudgeClient:
    """Asks one model in one role. The role also names the folder of `prompts/` with its templates."""

    def __init__(self, session: Session, model: Model, info: CorpusInfo, budget_id: str, role: str) -> None:
        self._session, self._role, self._guidance = session, role, info.prompt.guidance
        self._client = session.client(model, info, budget_id, role)
        self._who, self._began = f"{model.shown_name} (as {role})", now()
        wording = session.templates.digest(role, "repair")
        self.version = f"{role}-{digest_of(self._client.identity, wording)[:12]}"

    async def consult(
        self, prompt: str, form: Form[T], unusable: Callable[[T], bool] | None = None, /, **values: object
    ) -> T:
        """Ask with the pair of templates that `prompt` names. Raise UnavailableError if there is no reply.

        A reply that cannot be read or is `unusable` stays in the database. Each later command steps past
        it and asks once more, with the template variable `retry` set.
        """
        render, stem = self._session.templates.render, f"{self._role}/{prompt}"
        with self._session.until_stopped():
            for tries in count():
                values |= {"retry": tries > 0, "guidance": self._guidance}
                system = Message(role="system", content=render(f"{stem}_system.j2", **values))
                user = Message(role="user", content=render(f"{stem}_user.j2", **values))
                exchange = await self._client.ask([system, user], form, salt=tries)
                value, failure = exchange.value, exchange.failure
                is_new = (failure and failure.is_error) or exchange.calls[-1].at >= self._began
                if value is not None and (is_new or not (unusable and unusable(value))):
                    return value
                if is_new:
                    detail = failure.detail if failure else "no reply"
                    raise UnavailableError(f"{self._who} gave nothing usable: {detail}")
        raise UnavailableError(f"{self._who} could not be asked, because work was stopped")


class CitationLookup:
    """Finds a cited source that was not shown: in the corpus, then in the cache, then at the services."""

    def __init__(self, corpus: Corpus, *, online: bool = False, from_memory: bool = False) -> None:
        self._corpus, self._from_memory, self._resolver = CorpusLookup(corpus), from_memory, None
        if online or from_memory:
            services = Services(online=online, info=corpus.info)
            if online:
                services.require_any(list(services.by_scheme))
            self._resolver = Resolver(services)
        self._waiting: list[str] = []
        self._turn = asyncio.Lock()

    async def find(self, citation: str, case: Case) -> Source | None:
        """Return the source or None. Citations that wait for a service share its next request."""
        own = self._corpus.find(citation, case.decision_date)
        if own or self._resolver is None:
            return own
        self._waiting.append(citation)
        await asyncio.sleep(0)
        try:
            async with self._turn:
                batch, self._waiting = self._waiting, []
                await asyncio.to_thread(self._resolver.prefetch, batch)
                found = await asyncio.to_thread(self._resolver.resolve, citation, case.decision_date)
            return (self._corpus.same_as(found.source) or _gradable(found, case)) if found else None
        except UnavailableError:
            # Where sources were supplied, citing another fails anyway, so an outage is not an error.
            if self._from_memory:
                raise
            return None


def _gradable(found: Resolution, case: Case) -> Source:
    """Return the source, or raise UnavailableError if a gap in its record would be blamed on the model."""
    source, stands = found.source, timing(found.source.published, case.decision_date)
    if stands is Timing.UNDATED and found.gap:
        raise UnavailableError(f"the date of {source.id} is not settled, and {found.gap}")
    if stands is Timing.BEFORE and not source.text:
        cause = f", and {found.gap}" if found.gap else "; add its text to the corpus's sources"
        raise UnavailableError(f"{source.id} is early enough but has no abstract to check against{cause}")
    return source
