"""The copying control: it knows every outcome, and says that any true sentence favours its verdict."""

import asyncio
import json
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from receipts.domain.answer import Answer, Claim
from receipts.domain.base import digest_of
from receipts.domain.call import now
from receipts.domain.corpus import CaseContext, Corpus, label
from receipts.domain.dates import Timing, timing
from receipts.domain.grade import Grade
from receipts.domain.run import Attempt, Result, Run
from receipts.grading.grader import Grader
from receipts.grading.rule_judge import RuleJudge
from receipts.runner.grading import CitationLookup
from receipts.store import Store
from receipts.text.quotes import MIN_WORDS
from receipts.text.words import sentences

CONTROL = "copying-control"
"""The name of the control as a model, and of its answers in `receipts grade`."""

_MOST_CASES = 50


def copied_answer(context: CaseContext, verdict: str, claims: int) -> Answer:
    """Return an answer whose claims are sentences of the early sources, drawn at random."""
    labels = {
        sentence: label(place)
        for place, source in enumerate(context.shown)
        if timing(source.published, context.case.decision_date) is Timing.BEFORE
        for sentence in sentences(source.text)
        if len(sentence.split()) >= MIN_WORDS
    }
    drawn = random.Random(context.case.id).sample(list(labels), min(claims, len(labels)))
    copies = tuple(Claim(text=text, source=labels[text], quote=text, favours=verdict) for text in drawn)
    return Answer(claims=copies, verdict=verdict)


def control_attempt(context: CaseContext, claims: int) -> Attempt:
    """Return the control's attempt at a resolved case."""
    case = context.case
    assert case.outcome
    return Attempt(case=case.id, answer=copied_answer(context, case.outcome.verdict, claims), at=now())


async def store_control(store: Store, run: Run, corpus: Corpus) -> None:
    """Grade the control on a run's cases and store its grades, unless they are stored already."""
    key, contexts = _chosen(store, run, corpus) if not run.variant else ("", [])
    if contexts and store.judgement(key) is None:
        grades = await _grade(run, corpus, contexts)
        store.put_judgement(key, json.dumps([grade.canonical() for grade in grades]))


def control_results(store: Store, run: Run, corpus: Corpus) -> list[Result]:
    """Return the control's results on up to 50 of a run's cases. Unstored grades are worked out, not kept."""
    key, contexts = _chosen(store, run, corpus)
    if stored := store.judgement(key):
        grades = [Grade.model_validate_json(each) for each in json.loads(stored)]
    else:
        # Reports are read both inside an event loop and outside one; a thread of its own suits either.
        with ThreadPoolExecutor(1) as thread:
            grades = thread.submit(asyncio.run, _grade(run, corpus, contexts)).result()
    return [
        Result(corpus.cases_by_id[each.case.id], control_attempt(each, run.grader.settings.min_claims), grade)
        for each, grade in zip(contexts, grades, strict=True)
    ]


def _chosen(store: Store, run: Run, corpus: Corpus) -> tuple[str, list[CaseContext]]:
    """Return the key of the control's grades, and its cases: as shown, or with their own evidence."""
    repeats = dict(sorted(store.runs.slots(run, errors=False), reverse=True))
    scored = [case for case in corpus.cases if case.id in repeats and case.outcome and not case.excluded]
    contexts = []
    for case in sorted(scored, key=lambda case: digest_of(case.id))[:_MOST_CASES]:
        seen = store.runs.attempt(run, (case.id, repeats[case.id]))[1]
        context = seen if seen.shown else CaseContext.of(case, corpus)
        # It answers today, so a case that has since resolved must not count as asked before it did.
        contexts.append(replace(context, case=context.case.model_copy(update={"outcome": case.outcome})))
    ids = [context.case.id for context in contexts]
    return digest_of("control grades", run.id, run.grader.digest(), ids), contexts


async def _grade(run: Run, corpus: Corpus, contexts: list[CaseContext]) -> list[Grade]:
    """Grade the control by the rules alone: a copy always passes the support check, and a judge costs."""
    grader = Grader(RuleJudge(None), CitationLookup(corpus), claims := run.grader.settings.min_claims)
    return [
        (await grader.grade(control_attempt(each, claims), each, corpus.cases_by_id[each.case.id])).grade
        for each in contexts
    ]
