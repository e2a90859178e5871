"""The copying control: it knows every outcome, and says that any true sentence favours its verdict."""

import asyncio
import json
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from receipts.domain.answer import Answer, Claim
from receipts.domain.base import digest_of
from receipts.domain.call import now
from receipts.domain.case import Case
from receipts.domain.context import CaseContext, label
from receipts.domain.corpus import Corpus
from receipts.domain.dates import Timing, timing
from receipts.domain.grade import ClaimStatus, Grade
from receipts.domain.run import Attempt, Result, Run, RunRecord
from receipts.domain.settings import LOCAL
from receipts.grading.grader import Grader
from receipts.grading.judges import Receipt, Ruling
from receipts.grading.rule_judge import RuleJudge
from receipts.grading.support.screen import screen
from receipts.runner.citation_lookup import library_for
from receipts.store import Store
from receipts.text.quotes import MIN_WORDS
from receipts.text.sentences import sentences

CONTROL = "copying-control"
"""The name of the control as a model, and of its answers in `receipts grade`."""

_MOST_CASES = 50


class _Copies:
    """Stands in for the local support check, which needs no entailment model to rule on a copied quote."""

    version = LOCAL

    async def rule(self, receipts: Sequence[Receipt]) -> list[Ruling]:
        undecided = Ruling(ClaimStatus.UNCHECKED, "only the entailment model could tell")
        return [screen(receipt) or undecided for receipt in receipts]


def copied_answer(context: CaseContext, verdict: str, claims: int) -> Answer:
    """Return an answer whose claims are sentences of the early sources, drawn at random."""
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


def control_attempts(corpus: Corpus, claims: int) -> list[Attempt]:
    """Return the control's answer to each resolved case, so that any judge can rule on them."""
    return [
        _attempt(CaseContext.of(case, corpus), case, claims)
        for case in corpus.cases
        if case.outcome and not case.excluded
    ]


async def store_control(store: Store, run: Run, corpus: Corpus) -> None:
    """Grade the control on a run's cases and store its grades, unless they are stored already."""
    cases = _cases(store, run, corpus)
    if cases and not run.variant and store.judgement(key := _key(run, cases)) is None:
        grades = await _grade(run, corpus, _contexts(store, run, corpus, cases))
        store.put_judgement(key, json.dumps([grade.canonical() for grade in grades]))


def control_results(store: Store, run: Run, corpus: Corpus) -> list[Result]:
    """Return the control's grades on up to 50 of a run's cases. It writes nothing.

    Grades that were not stored, as in an older database, are worked out. The attempts hold no answers.
    """
    cases = _cases(store, run, corpus)
    if stored := store.judgement(_key(run, cases)):
        grades = [Grade.model_validate_json(each) for each in json.loads(stored)]
    else:
        contexts = list(_contexts(store, run, corpus, cases))
        # Reports are read both inside an event loop and outside one; a thread of its own suits either.
        with ThreadPoolExecutor(1) as thread:
            grades = thread.submit(asyncio.run, _grade(run, corpus, contexts)).result()
    return [
        Result(corpus.cases_by_id[case], Attempt(case=case, at=run.created_at), grade)
        for case, grade in zip(cases, grades, strict=True)
    ]


def _cases(store: Store, run: Run, corpus: Corpus) -> dict[str, int]:
    """Choose the cases, each with a repeat that the run has answered."""
    answered = dict(sorted(store.runs.slots(run, errors=False), reverse=True))
    scored = [case.id for case in corpus.cases if case.id in answered and case.outcome and not case.excluded]
    return {case: answered[case] for case in sorted(scored, key=digest_of)[:_MOST_CASES]}


def _key(run: Run, cases: Mapping[str, int]) -> str:
    return digest_of("control grades", run.id, run.grader.digest(), list(cases))


def _attempt(context: CaseContext, case: Case, claims: int) -> Attempt:
    assert case.outcome, "only resolved cases are chosen"
    return Attempt(case=case.id, answer=copied_answer(context, case.outcome.verdict, claims), at=now())


def _contexts(store: Store, run: Run, corpus: Corpus, cases: Mapping[str, int]) -> Iterator[CaseContext]:
    """Yield what the model was shown for each case or, where that was nothing, the case's own evidence."""
    for slot in cases.items():
        case, seen = corpus.cases_by_id[slot[0]], store.runs.attempt(run, slot)[1]
        context = seen if seen.shown else CaseContext.of(case, corpus)
        # It answers today, so a case that has since resolved must not count as asked before it did.
        yield replace(context, case=context.case.model_copy(update={"outcome": case.outcome}))


async def _grade(run: Run, corpus: Corpus, contexts: Iterable[CaseContext]) -> list[Grade]:
    """Grade the control by the run's own rules, but with no paid judge, reader or check."""
    settings = run.grader.settings
    judge = RuleJudge(_Copies() if settings.judge.name == LOCAL else None)
    grader = Grader(judge, library_for(corpus, online=False), settings.min_claims)
    grades = []
    for context in contexts:
        case = corpus.cases_by_id[context.case.id]
        grades.append((await grader.grade(_attempt(context, case, settings.min_claims), context, case)).grade)
    return grades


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
