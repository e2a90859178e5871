"""Assemble the grader that the settings ask for, and grade a run's stored answers with it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from receipts.domain.context import CaseContext
from receipts.domain.corpus import Corpus, CorpusInfo
from receipts.domain.errors import InputError
from receipts.domain.grade import Grade
from receipts.domain.model import Model
from receipts.domain.run import Attempt, GraderInfo, Run, Slot
from receipts.domain.settings import LOCAL, NO_JUDGE, GradingSettings, RunSettings
from receipts.grading.claim_judge import ClaimByClaimJudge
from receipts.grading.grader import Graded, Grader
from receipts.grading.judges import Check, CustomJudge, Judge
from receipts.grading.model_judge import ModelJudge
from receipts.grading.overrides import Overrides
from receipts.grading.reader import Reader
from receipts.grading.rule_judge import CachedSupport, RuleJudge
from receipts.grading.support import LocalSupport
from receipts.runner.citation_lookup import library_for
from receipts.runner.judge_client import ModelJudgeClient
from receipts.runner.session import Session

CUSTOM = "custom:"
"""Starts the name under which a judge of the user's own is recorded."""

_LOCAL_WORKERS = 16
_ONLINE_WORKERS = 64
"""Citations that wait together are looked up in one request."""


def judging_models(grading: GradingSettings) -> dict[str, Model]:
    """Return the models that grading would call, by role."""
    is_model = grading.judge.name not in (LOCAL, NO_JUDGE) and not grading.judge.name.startswith(CUSTOM)
    roles = {"judge": grading.judge if is_model else None, "reader": grading.reader}
    return {role: model for role, model in roles.items() if model}


@dataclass(frozen=True)
class Judging:
    """A grader, with the corpus and the database that it grades a run against."""

    session: Session
    corpus: Corpus
    """It gives the outcomes."""
    grader: Grader
    info: GraderInfo
    workers: int
    """How many answers are worth grading at once."""
    _overrides: dict[str, Overrides] = field(default_factory=dict)

    async def grade(self, run: Run, attempt: Attempt, context: CaseContext) -> Graded:
        """Grade one answer, applying people's rulings on the run."""
        case = self.corpus.cases_by_id[attempt.case]
        return await self.grader.grade(attempt, context, case, self._overrides_of(run))

    def stands(self, run: Run, slot: Slot, grade: Grade) -> bool:
        """Return whether a stored grade is complete, and has every ruling that people have made since."""
        overrides = self._overrides_of(run)
        if grade.is_final and slot[0] in overrides.cases:
            return overrides.are_in(self.session.store.runs.attempt(run, slot)[0], grade)
        return grade.is_final

    def _overrides_of(self, run: Run) -> Overrides:
        if run.id not in self._overrides:
            self._overrides[run.id] = Overrides.of(self.session.store, run.id)
        return self._overrides[run.id]


def prepare_judging(
    session: Session,
    corpus: Corpus,
    asking: RunSettings,
    grading: GradingSettings,
    budget_id: str,
    *,
    judge: Judge | None = None,
    checks: Sequence[Check] = (),
) -> Judging:
    """Assemble a run's grader. `judge` and `checks` are the user's own objects, if any."""
    if judge:
        grading = grading.model_copy(update={"judge": Model(name=CUSTOM + judge.name)})
    models, guidance = judging_models(grading), corpus.info.prompt.guidance
    clients = {
        role: ModelJudgeClient(session, each, corpus.info, budget_id, role) for role, each in models.items()
    }
    chosen: Judge
    if judge:
        chosen = CustomJudge(judge)
    elif "judge" in clients and not _wants_claim_by_claim(session.templates.overrides):
        chosen = ModelJudge(clients["judge"], guidance)
    else:
        chosen = judge_for(session, grading.judge, corpus.info, budget_id)
    from_memory = asking.evidence == "memory"
    grader = Grader(
        chosen,
        library_for(corpus, online=grading.online, from_memory=from_memory),
        grading.min_claims,
        from_memory=from_memory,
        reader=Reader(clients["reader"], guidance) if "reader" in clients else None,
        whole_case=isinstance(chosen, ModelJudge | CustomJudge),
        checks=checks,
        mechanism_judge=clients.get("judge"),
    )
    info = GraderInfo(version=grader.version, settings=grading.recorded(), corpus_hash=corpus.digest)
    concurrencies = [model.concurrency for model in models.values()]
    workers = max([_ONLINE_WORKERS if grading.online else _LOCAL_WORKERS, *concurrencies])
    return Judging(session, corpus, grader, info, workers)


def judge_for(
    session: Session, model: Model, info: CorpusInfo, budget_id: str
) -> RuleJudge | ClaimByClaimJudge:
    """Return the built-in judge of this name that rules on one claim at a time."""
    if model.name == NO_JUDGE:
        return RuleJudge(None)
    if model.name == LOCAL:
        return RuleJudge(CachedSupport(LocalSupport(), session.store))
    if model.name.startswith(CUSTOM):
        raise InputError(
            f"these answers were graded by your own judge, {model.name.removeprefix(CUSTOM)}. "
            "Pass it again from Python as judge=, or name another with --judge."
        )
    return ClaimByClaimJudge(ModelJudgeClient(session, model, info, budget_id, "judge"))


def _wants_claim_by_claim(overrides: Collection[str]) -> bool:
    """Return whether the user overrides the claim-by-claim templates, and not those of the one call."""
    by_claim = any(
        name.startswith(("judge/claim_", "judge/argument_", "judge/source.")) for name in overrides
    )
    return by_claim and not any(name.startswith("judge/answer_") for name in overrides)
