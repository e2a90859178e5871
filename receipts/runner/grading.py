"""Assemble the grader that the settings ask for, and grade a run's stored answers with it."""

from dataclasses import dataclass, field, replace

from receipts.domain.context import CaseContext
from receipts.domain.corpus import Corpus, CorpusInfo
from receipts.domain.grade import Grade
from receipts.domain.model import Model
from receipts.domain.run import Attempt, GraderInfo, Run, Slot
from receipts.domain.settings import LOCAL, NO_JUDGE, GradingSettings, RunSettings
from receipts.grading.defence import settle
from receipts.grading.grader import Graded, Grader, rules_version
from receipts.grading.judges import ClaimJudge
from receipts.grading.model_judge import ModelJudge
from receipts.grading.overrides import Overrides
from receipts.grading.reader import Reader
from receipts.grading.resupport import resupported
from receipts.grading.rule_judge import CachedSupport, RuleJudge
from receipts.grading.support import LocalSupport
from receipts.runner.citation_lookup import library_for
from receipts.runner.judge_client import ModelJudgeClient
from receipts.runner.session import Session

_LOCAL_WORKERS = 16
_ONLINE_WORKERS = 64
"""Citations that wait together are looked up in one request."""


def judging_models(grading: GradingSettings) -> dict[str, Model]:
    """The models that grading would call, by role."""
    judge = None if grading.judge.name in (LOCAL, NO_JUDGE) else grading.judge
    return {role: model for role, model in {"judge": judge, "reader": grading.reader}.items() if model}


@dataclass(frozen=True)
class Judging:
    session: Session
    corpus: Corpus
    """It gives the outcomes."""
    grader: Grader
    info: GraderInfo
    workers: int
    """How many answers are worth grading at once."""
    earlier: Run | None = None
    """The run as it was graded before, if this grader would find the same in all but a claim's support."""
    _overrides: dict[str, Overrides] = field(default_factory=dict)

    async def grade(self, run: Run, attempt: Attempt, context: CaseContext) -> Graded:
        case, overrides = self.corpus.cases_by_id[attempt.case], self._overrides_of(run)
        if self.earlier and (found := await self._found_before(self.earlier, attempt, context)):
            claims, prose = overrides.claims(attempt, found.claims), overrides.prose(attempt, found.prose)
            grade = settle(
                attempt, claims, prose, asked=context.case, case=case, min_claims=self.grader.min_claims
            )
            if {claim.source_id for claim in claims} <= {None, *(source.id for source in context.shown)}:
                return Graded(grade)
            return Graded(grade, tuple(self.session.store.runs.cited(self.earlier, attempt.slot)))
        return await self.grader.grade(attempt, context, case, overrides)

    async def _found_before(self, earlier: Run, attempt: Attempt, context: CaseContext) -> Grade | None:
        found, judge = self.session.store.runs.grade(earlier, attempt.slot), self.grader.judge
        if found is None or not found.is_final:
            return None
        if earlier.grader.version == self.info.version or attempt.answer is None:
            return found
        if not isinstance(judge, RuleJudge) or any(claim.overruled for claim in found.claims):
            return None
        claims = await resupported(judge, attempt.answer.claims, found.claims, context)
        return found.model_copy(update={"claims": tuple(claims)})

    def after(self, run: Run) -> "Judging":
        """For a regrade. Findings are reused where they rest on nothing but the same rules and corpus."""
        before, now = run.grader, self.info
        same = (rules_version(before), before.corpus_hash) == (rules_version(now), now.corpus_hash)
        asks_others = self.grader.from_memory or any(
            each.online or judging_models(each) for each in (before.settings, now.settings)
        )
        return replace(self, earlier=run) if same and not asks_others else self

    def stands(self, run: Run, slot: Slot, grade: Grade) -> bool:
        """Whether a stored grade is complete, and has every ruling that people have made since."""
        overrides = self._overrides_of(run)
        if grade.is_final and slot[0] in overrides.cases:
            return overrides.are_in(self.session.store.runs.attempt(run, slot)[0], grade)
        return grade.is_final

    def _overrides_of(self, run: Run) -> Overrides:
        if run.id not in self._overrides:
            self._overrides[run.id] = Overrides.of(self.session.store, run.id)
        return self._overrides[run.id]


def prepare_judging(
    session: Session, corpus: Corpus, asking: RunSettings, grading: GradingSettings, budget_id: str
) -> Judging:
    from_memory = asking.evidence == "memory"
    reader = grading.reader and ModelJudgeClient(session, grading.reader, corpus.info, budget_id, "reader")
    grader = Grader(
        judge_for(session, grading.judge, corpus.info, budget_id),
        library_for(corpus, online=grading.online, from_memory=from_memory),
        grading.min_claims,
        from_memory=from_memory,
        reader=Reader(reader, corpus.info.prompt.guidance) if reader else None,
    )
    info = GraderInfo(version=grader.version, settings=grading.recorded(), corpus_hash=corpus.digest)
    concurrencies = [model.concurrency for model in judging_models(grading).values()]
    workers = max([_ONLINE_WORKERS if grading.online else _LOCAL_WORKERS, *concurrencies])
    return Judging(session, corpus, grader, info, workers)


def judge_for(session: Session, model: Model, info: CorpusInfo, budget_id: str) -> ClaimJudge:
    if model.name == NO_JUDGE:
        return RuleJudge(None)
    if model.name == LOCAL:
        return RuleJudge(CachedSupport(LocalSupport(), session.store))
    return ModelJudge(ModelJudgeClient(session, model, info, budget_id, "judge"))
