"""The cases, answers, prompts and sources that the page's script shows on demand."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from receipts.domain.call import Call, Message
from receipts.domain.corpus import Case, label
from receipts.domain.dates import DateInterval, timing
from receipts.domain.grade import CaseStatus
from receipts.domain.run import Result, Run
from receipts.domain.source import Source
from receipts.metrics.breakdowns import decision_year
from receipts.metrics.sample import truth
from receipts.render.answer import answer_findings, claim_remarks, no_reply, quote_page
from receipts.render.findings import Sign, case_signs
from receipts.render.wording import fault, share
from receipts.store import Store

Json = dict[str, Any]

CASES_PER_BLOCK = 100


class _Texts:
    """Stores each line once, since prompts repeat their instructions and their sources, line for line."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.sources: dict[object, tuple[int, Json]] = {}

    def text(self, text: str) -> list[int]:
        return [self.lines.setdefault(line, len(self.lines)) for line in text.split("\n")]

    def source(self, source: Source) -> int:
        # One id can have several texts: a condition rewrites it, and a long source is shown in part.
        if (key := (source.id, source.title, source.text, source.published)) not in self.sources:
            made = source.model_dump(include={"id", "title", "url"}) | {"text": self.text(source.text)}
            made |= {"published": _dated(source.published), "digest": source.text_kind == "digest"}
            self.sources[key] = len(self.sources), made
        return self.sources[key][0]


class Grid:
    """A row for each case and a column for each run. A cell holds the run's repeats of the case."""

    def __init__(self, store: Store, runs: Sequence[Run]) -> None:
        self._store, self._runs, self._signs = store, runs, [case_signs(store, run) for run in runs]
        rows: dict[object, tuple[Case, list[list[Result]]]] = {}
        for column, run in enumerate(runs):
            for result in store.runs.results(run):
                case = result.case
                # Two corpora may use one id for different cases.
                key = (case.id, case.question, case.decision_date, truth(case))
                rows.setdefault(key, (case, [[] for _ in runs]))[1][column].append(result)
        self._rows = list(rows.values())

    def index(self, labels: Mapping[str, str]) -> Json:
        """Return what the page reads when it opens: the runs, and each case's row of the grid."""
        cases, uses = [], Counter[str]()
        for case, cells in self._rows:
            uses[case.id] += 1
            key = case.id if uses[case.id] == 1 else f"{case.id}~{uses[case.id]}"
            made = [_cell(cell, by.get(case.id, ())) for cell, by in zip(cells, self._signs, strict=True)]
            facts = {"key": key, "truth": truth(case) or None, "year": decision_year(case), "cells": made}
            cases.append(case.model_dump(include={"id", "question", "tags", "split"}) | facts)
        runs = [{"id": run.id, "name": labels[run.id]} for run in self._runs]
        return {"runs": runs, "cases": cases, "casesPerBlock": CASES_PER_BLOCK}

    def blocks(self) -> Iterator[Json]:
        """Yield the details in blocks. The page reads a block only when one of its cases is opened."""
        for start in range(0, len(self._rows), CASES_PER_BLOCK):
            texts = _Texts()
            cases = [self._detail(*row, texts) for row in self._rows[start : start + CASES_PER_BLOCK]]
            yield {"cases": cases, "sources": [s for _, s in texts.sources.values()], "lines": [*texts.lines]}

    def _detail(self, case: Case, cells: Sequence[list[Result]], texts: _Texts) -> Json:
        outcome, columns = case.outcome, zip(self._runs, cells, strict=True)
        return {
            "decided": _dated(case.decision_date),
            "readout": _dated(outcome.date) if outcome else None,
            "mechanism": outcome.mechanism.model_dump() if outcome and outcome.mechanism else None,
            "signs": [[sign.model_dump() for sign in signs.get(case.id, ())] for signs in self._signs],
            "answers": [[_answer(self._store, run, each, texts) for each in cell] for run, cell in columns],
        }


def _cell(results: Sequence[Result], signs: Sequence[Sign]) -> Json:
    grades = [result.grade for result in results]
    failed = (grade.fell_at for grade in grades if grade.status is not CaseStatus.ABSTAINED)
    faults, kinds = sorted({fault(code) for code in failed if code}), sorted({sign.kind for sign in signs})
    return {"statuses": [grade.status for grade in grades], "faults": faults, "signs": kinds}


def _answer(store: Store, run: Run, result: Result, texts: _Texts) -> Json:
    attempt, grade, answer = result.attempt, result.grade, result.attempt.answer
    calls = [_call(call, texts) for call in map(store.calls.get, attempt.calls) if call]
    return (answer.model_dump(exclude={"claims"}) if answer else {}) | {
        "repeat": attempt.repeat,
        "status": grade.status,
        "probability": None if answer is None or answer.probability is None else share(answer.probability),
        "claims": list(_claims(store, run, result, texts)),
        "findings": list(answer_findings(grade)),
        "summaryMatches": grade.summary_matches,
        "calls": calls or ([_prompt(attempt.unanswered, texts)] if attempt.unanswered else []),
        "noReply": None if calls else no_reply(attempt),
    }


def _claims(store: Store, run: Run, result: Result, texts: _Texts) -> Iterator[Json]:
    """Yield each claim with its grade, and its source as the model saw it."""
    if not (answer := result.attempt.answer):
        return
    corpus, slot = store.documents.corpus(run.grader.corpus_hash), result.attempt.slot
    shown, decided = store.runs.attempt(run, slot)[1].shown, result.case.decision_date
    labels = {source.id: label(position) for position, source in enumerate(shown)}
    sources = {source.id: source for source in (*store.runs.cited(run, slot), *shown)}
    for claim, grade in zip(answer.claims, result.grade.claims, strict=True):
        made = grade.model_dump(include={"status", "reason", "spans"}) | {"remarks": [*claim_remarks(grade)]}
        made |= {"text": claim.text, "cites": claim.source, "favours": claim.favours}
        made["quote"] = "" if grade.spans else claim.quote
        if source := sources.get(grade.source_id or ""):
            made |= {"source": texts.source(source), "page": quote_page(grade, corpus, source)}
            made |= {"label": labels.get(source.id), "timing": timing(source.published, decided)}
        yield made


def _prompt(messages: Sequence[Message], texts: _Texts) -> Json:
    return {"messages": [{"role": each["role"], "text": texts.text(each["content"])} for each in messages]}


def _call(call: Call, texts: _Texts) -> Json:
    reply = call.reply
    said = {"reply": reply.text or reply.refusal or "", "reasoning": reply.reasoning}
    return _prompt(call.messages, texts) | said | {"finish": reply.finish_reason}


def _dated(date: DateInterval | None) -> Json | None:
    if date is None:
        return None
    return {"text": str(date), "from": date.earliest.toordinal(), "to": date.latest.toordinal()}
