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
from receipts.domain.context import CaseContext, label
from receipts.domain.corpus import Corpus
from receipts.domain.dates import Timing, timing
from receipts.domain.grade import Grade
from receipts.domain.run import Attempt, Result, Run, RunRecord
from receipts.grading.grader import Grader
from receipts.grading.rule_judge import RuleJudge
from receipts.runner.citation_lookup import library_for
from receipts.store import Store
from receipts.text.quotes import MIN_WORDS
from receipts.text.sentences import sentences

CONTROL = "copying-control"
"""The name of the control as a model, and of its answers in `receipts grade`."""

_MOST_CASES = 50


def control_attempts(corpus: Corpus, claims: int) -> list[Attempt]:
    """Return the control's answer to each resolved case, so that any judge can rule on them."""
    cases = [case for case in corpus.cases if case.outcome and not case.excluded]
    return [_copied(CaseContext.of(case, corpus), claims) for case in cases]


def copied_answer(context: CaseContext, verdict: str, claims: int) -> Answer:
    """Return an answer whose claims are sentences of the early sources, drawn at random."""
    case = context.case
    labels = {
        sentence: label(place)
        for place, source in enumerate(context.shown)
        if timing(source.published, case.decision_date) is Timing.BEFORE
        for sentence in sentences(source.text)
        if len(sentence.split()) >= MIN_WORDS
    }
    drawn = random.Random(case.id).sample(list(labels), min(claims, len(labels)))
    copies = tuple(Claim(text=text, source=labels[text], quote=text, favours=verdict) for text in drawn)
    return Answer(claims=copies, verdict=verdict)


def _copied(context: CaseContext, claims: int) -> Attempt:
    case = context.case
    assert case.outcome, "only resolved cases are chosen"
    return Attempt(case=case.id, answer=copied_answer(context, case.outcome.verdict, claims), at=now())


async def store_control(store: Store, run: Run, corpus: Corpus) -> None:
    """Grade the control on a run's cases and store its grades, unless they are stored already."""
    cases = _cases(store, run, corpus)
    if cases and not run.variant and store.judgement(key := _key(run, cases)) is None:
        grades = await _grade(run, corpus, _contexts(store, run, corpus, cases))
        store.put_judgement(key, json.dumps([grade.canonical() for grade in grades]))


def control_results(store: Store, run: Run, corpus: Corpus) -> list[Result]:
    """Return the control's grades on up to 50 of a run's cases. It writes nothing.

    Grades that were not stored, as in an older database, are worked out.
    """
    cases = _cases(store, run, corpus)
    contexts = list(_contexts(store, run, corpus, cases))
    if stored := store.judgement(_key(run, cases)):
        grades = [Grade.model_validate_json(each) for each in json.loads(stored)]
    else:
        # Reports are read both inside an event loop and outside one; a thread of its own suits either.
        with ThreadPoolExecutor(1) as thread:
            grades = thread.submit(asyncio.run, _grade(run, corpus, contexts)).result()
    return [
        Result(corpus.cases_by_id[case], _copied(context, run.grader.settings.min_claims), grade)
        for case, context, grade in zip(cases, contexts, grades, strict=True)
    ]


def _cases(store: Store, run: Run, corpus: Corpus) -> dict[str, int]:
    """Choose the cases, each with a repeat that the run has answered."""
    answered = dict(sorted(store.runs.slots(run, errors=False), reverse=True))
    scored = [case.id for case in corpus.cases if case.id in answered and case.outcome and not case.excluded]
    return {case: answered[case] for case in sorted(scored, key=digest_of)[:_MOST_CASES]}


def _key(run: Run, cases: Mapping[str, int]) -> str:
    return digest_of("control grades", run.id, run.grader.digest(), list(cases))


def _contexts(store: Store, run: Run, corpus: Corpus, cases: Mapping[str, int]) -> Iterator[CaseContext]:
    """Yield what the model was shown for each case or, where that was nothing, the case's own evidence."""
    for slot in cases.items():
        case, seen = corpus.cases_by_id[slot[0]], store.runs.attempt(run, slot)[1]
        context = seen if seen.shown else CaseContext.of(case, corpus)
        # It answers today, so a case that has since resolved must not count as asked before it did.
        yield replace(context, case=context.case.model_copy(update={"outcome": case.outcome}))


async def _grade(run: Run, corpus: Corpus, contexts: Iterable[CaseContext]) -> list[Grade]:
    """Grade the control by the rules alone: a copy always passes the support check, and a judge costs."""
    claims = run.grader.settings.min_claims
    grader = Grader(RuleJudge(None), library_for(corpus, online=False), claims)
    return [
        (await grader.grade(_copied(each, claims), each, corpus.cases_by_id[each.case.id])).grade
        for each in contexts
    ]


def grade_copier(record: RunRecord, contexts: Sequence[CaseContext]) -> list[Result]:
    cases = [record.corpus.cases_by_id[each.case.id] for each in contexts]
    now = [
        replace(c, case=c.case.model_copy(update={"outcome": k.outcome}))
        for c, k in zip(contexts, cases, strict=True)
    ]
    with ThreadPoolExecutor(1) as thread:
        grades = thread.submit(asyncio.run, _grade(record.run, record.corpus, now)).result()
    return [Result(k, _copied(c, 2), g) for k, c, g in zip(cases, now, grades, strict=True)]
