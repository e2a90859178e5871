"""A labelled control: it knows every outcome, and says that any true sentence favours its verdict."""

import asyncio
import random
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from receipts.domain.answer import Answer, Claim
from receipts.domain.call import now
from receipts.domain.case import Case
from receipts.domain.context import CaseContext, label
from receipts.domain.dates import Timing, timing
from receipts.domain.grade import ClaimStatus
from receipts.domain.run import Attempt, Result, RunRecord
from receipts.domain.settings import LOCAL
from receipts.grading.grader import Grader
from receipts.grading.judges import Receipt, Ruling
from receipts.grading.rule_judge import RuleJudge
from receipts.grading.support.screen import screen
from receipts.runner.citation_lookup import library_for
from receipts.text.quotes import MIN_WORDS
from receipts.text.sentences import sentences


class _Copies:
    """The step of the local support check that rules on a copy. It needs no model."""

    version = LOCAL

    async def rule(self, receipts: Sequence[Receipt]) -> list[Ruling]:
        undecided = Ruling(ClaimStatus.UNCHECKED, "only the entailment model could tell")
        return [screen(receipt) or undecided for receipt in receipts]


def copied_answer(context: CaseContext, verdict: str, claims: int) -> Answer:
    """From sentences of the early sources, drawn without regard to what they say."""
    decided = context.case.decision_date
    labels = {
        sentence: label(place)
        for place, source in enumerate(context.shown)
        if timing(source.published, decided) is Timing.BEFORE
        for sentence in sentences(source.text)
        if len(sentence.split()) >= MIN_WORDS
    }
    drawn = random.Random(context.case.id).sample(list(labels), min(claims, len(labels)))
    copies = tuple(Claim(text=text, source=labels[text], quote=text, favours=verdict) for text in drawn)
    return Answer(claims=copies, verdict=verdict)


def grade_copier(record: RunRecord, contexts: Sequence[CaseContext]) -> list[Result]:
    """Under the run's own rules, but with no paid judge and no reader."""
    settings = record.run.grader.settings
    judge = RuleJudge(_Copies() if settings.judge.name == LOCAL else None)
    grader = Grader(judge, library_for(record.corpus, online=False), settings.min_claims)

    async def result(context: CaseContext, case: Case) -> Result:
        assert case.outcome
        answer = copied_answer(context, case.outcome.verdict, settings.min_claims)
        attempt = Attempt(case=case.id, answer=answer, at=now())
        # It answers today, so a case that has since resolved must not count as asked before it did.
        resolved = CaseContext(
            context.case.model_copy(update={"outcome": case.outcome}), context.shown, context.later
        )
        return Result(case, attempt, (await grader.grade(attempt, resolved, case)).grade)

    async def results() -> list[Result]:
        return [await result(each, record.corpus.cases_by_id[each.case.id]) for each in contexts]

    # Reports are drawn both inside an event loop and outside one; a thread of its own suits either.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, results()).result()
