"""Assemble the grader that the settings ask for, and grade a run's stored answers with it."""

from dataclasses import dataclass

from receipts.domain.corpus import Corpus
from receipts.domain.run import GraderInfo, Run, Slot
from receipts.domain.settings import LOCAL, NO_JUDGE, Asking, Grading, Model
from receipts.grading.grader import Grader
from receipts.grading.judges import Judge
from receipts.grading.rule_judge import CachedSupport, RuleJudge
from receipts.runner.library import library_for
from receipts.runner.session import Session

_ONLINE_WORKERS = 64
"""Citations that wait together are looked up in one request."""


def judging_models(grading: Grading) -> dict[str, Model]:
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

    async def grade(self, run: Run, slot: Slot) -> None:
        runs = self.session.store.runs
        attempt, dossier = runs.attempt(run, slot)
        graded = await self.grader.grade(attempt, dossier, self.corpus.cases_by_id[attempt.case])
        runs.put_grade(run, slot, graded.grade, graded.cited)


def prepare_judging(
    session: Session, corpus: Corpus, asking: Asking, grading: Grading, payer: str
) -> Judging:
    from_memory = asking.evidence == "memory"
    grader = Grader(
        _judge(session, grading),
        library_for(corpus, online=grading.online, from_memory=from_memory),
        grading.min_claims,
        from_memory=from_memory,
    )
    info = GraderInfo(version=grader.version, settings=grading.recorded(), corpus_hash=corpus.digest)
    workers = max(
        [
            _ONLINE_WORKERS if grading.online else 4,
            *(model.concurrency for model in judging_models(grading).values()),
        ]
    )
    return Judging(session, corpus, grader, info, workers)


def _judge(session: Session, grading: Grading) -> Judge:
    if grading.judge.name == NO_JUDGE:
        return RuleJudge(None)
    from receipts.grading.support import LocalSupport

    return RuleJudge(CachedSupport(LocalSupport(), session.store))
