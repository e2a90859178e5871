"""The cases, answers, prompts and sources that the page's script shows on demand."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from receipts.domain.answer import Claim
from receipts.domain.call import Call, Message
from receipts.domain.corpus import Case, label
from receipts.domain.dates import DateInterval, timing
from receipts.domain.grade import CaseStatus, ClaimGrade
from receipts.domain.run import Result, RunRecord
from receipts.domain.source import Source
from receipts.metrics.breakdowns import decision_year
from receipts.render.answer import answer_findings, claim_remarks, no_reply, quote_page
from receipts.render.findings import Sign
from receipts.render.wording import fault, share
from receipts.store import Store

Json = dict[str, Any]

CASES_PER_BLOCK = 100


class _CaseRow(NamedTuple):
    case: Case
    cells: list[list[Result]]
    """For each run, its repeats."""


class _Texts:
    """Stores each line once, since prompts repeat their instructions and their sources, line for line."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.sources: list[Json] = []
        self._places: dict[object, int] = {}

    def text(self, text: str) -> list[int]:
        return [self.lines.setdefault(line, len(self.lines)) for line in text.split("\n")]

    def source(self, source: Source) -> int:
        # One id can have several texts: a condition rewrites it, and a long source is shown in part.
        key = (source.id, source.title, source.text, source.published)
        if key not in self._places:
            self._places[key] = len(self.sources)
            self.sources.append(
                {
                    "id": source.id,
                    "title": source.title,
                    "text": self.text(source.text),
                    "published": _dated(source.published),
                    "digest": source.text_kind == "digest",
                    "url": source.url,
                }
            )
        return self._places[key]


class Grid:
    """A row for each case and a column for each run."""

    def __init__(self, records: Sequence[RunRecord], signs: Sequence[Mapping[str, Sequence[Sign]]]) -> None:
        """`signs` holds, for each run, the leaks and signs of memory by case."""
        self._records, self._signs = records, signs
        rows: dict[object, _CaseRow] = {}
        for column, record in enumerate(records):
            for result in record.results:
                case = result.case
                # Two corpora may use one id for different cases.
                key = (case.id, case.question, case.decision_date, case.outcome and case.outcome.verdict)
                rows.setdefault(key, _CaseRow(case, [[] for _ in records])).cells[column].append(result)
        self._rows = list(rows.values())

    def index(self, names: Mapping[str, str]) -> Json:
        """Return what the page reads when it opens: the runs, and each case's row of the grid."""
        runs = [{"id": record.run.id, "name": names[record.run.id]} for record in self._records]
        cases, uses = [], Counter[str]()
        for case, cells in self._rows:
            uses[case.id] += 1
            cases.append(
                {
                    "key": case.id if uses[case.id] == 1 else f"{case.id}~{uses[case.id]}",
                    "id": case.id,
                    "question": case.question,
                    "truth": case.outcome.verdict if case.outcome else None,
                    "tags": case.tags,
                    "year": decision_year(case),
                    "split": case.split,
                    "cells": [
                        _cell(cell, signs.get(case.id, ()))
                        for cell, signs in zip(cells, self._signs, strict=True)
                    ],
                }
            )
        return {"runs": runs, "cases": cases, "casesPerBlock": CASES_PER_BLOCK}

    def blocks(self, store: Store) -> Iterator[Json]:
        """Yield the details in blocks. The page reads a block only when one of its cases is opened."""
        for start in range(0, len(self._rows), CASES_PER_BLOCK):
            texts = _Texts()
            cases = [self._detail(store, row, texts) for row in self._rows[start : start + CASES_PER_BLOCK]]
            yield {"cases": cases, "sources": texts.sources, "lines": list(texts.lines)}

    def _detail(self, store: Store, row: _CaseRow, texts: _Texts) -> Json:
        outcome = row.case.outcome
        return {
            "decided": _dated(row.case.decision_date),
            "readout": _dated(outcome.date) if outcome else None,
            "mechanism": outcome.mechanism.model_dump() if outcome and outcome.mechanism else None,
            "signs": [[sign.model_dump() for sign in signs.get(row.case.id, ())] for signs in self._signs],
            "answers": [
                [_answer(store, record, result, texts) for result in cell]
                for record, cell in zip(self._records, row.cells, strict=True)
            ],
        }


def _cell(results: Sequence[Result], signs: Sequence[Sign]) -> Json:
    grades = [result.grade for result in results]
    failed = (grade.fell_at for grade in grades if grade.status is not CaseStatus.ABSTAINED)
    return {
        "statuses": [grade.status for grade in grades],
        "faults": sorted({fault(code) for code in failed if code}),
        "signs": sorted({sign.kind for sign in signs}),
    }


def _answer(store: Store, record: RunRecord, result: Result, texts: _Texts) -> Json:
    run, attempt, grade = record.run, result.attempt, result.grade
    calls = [_call(call, texts) for call in map(store.calls.get, attempt.calls) if call]
    unanswered = [_prompt(attempt.unanswered, texts)] if attempt.unanswered else []
    made: Json = {
        "repeat": attempt.repeat,
        "status": grade.status,
        "findings": list(answer_findings(grade)),
        "summaryMatches": grade.summary_matches,
        "calls": calls or unanswered,
        "noReply": None if calls else no_reply(attempt),
    }
    if (answer := attempt.answer) is None:
        return made | {"claims": []}
    shown = _shown(store, record, result) if answer.claims else ()
    labels = {source.id: label(position) for position, source in enumerate(shown)}
    unshown = any(claim.source_id and claim.source_id not in labels for claim in grade.claims)
    sources = {each.id: each for each in (*(store.runs.cited(run, attempt.slot) if unshown else ()), *shown)}
    claims = []
    for claim, checked in zip(answer.claims, grade.claims, strict=True):
        claims.append(_claim(claim, checked))
        if source := sources.get(checked.source_id or ""):
            when = timing(source.published, result.case.decision_date)
            claims[-1] |= {"source": texts.source(source), "label": labels.get(source.id), "timing": when}
            claims[-1]["page"] = quote_page(checked, record.corpus, source)
    chance = None if answer.probability is None else share(answer.probability)
    return made | answer.model_dump(exclude={"claims"}) | {"claims": claims, "probability": chance}


def _shown(store: Store, record: RunRecord, result: Result) -> Sequence[Source]:
    """Return the sources as the model saw them. In a plain run they are the corpus's own."""
    run = record.run
    plain = (run.variant, run.asking.condition, run.asking.evidence) == (None, "raw", "pack")
    if plain and run.grader.corpus_hash == run.corpus_hash:
        return [record.corpus.sources[key] for key in result.case.evidence]
    return store.runs.attempt(run, result.attempt.slot)[1].shown


def _claim(claim: Claim, grade: ClaimGrade) -> Json:
    return {
        "text": claim.text,
        "cites": claim.source,
        "quote": "" if grade.spans else claim.quote,
        "favours": claim.favours,
        "status": grade.status,
        "reason": grade.reason,
        "spans": grade.spans,
        "remarks": list(claim_remarks(grade)),
    }


def _prompt(messages: Sequence[Message], texts: _Texts) -> Json:
    return {"messages": [{"role": each["role"], "text": texts.text(each["content"])} for each in messages]}


def _call(call: Call, texts: _Texts) -> Json:
    reply = call.reply
    return _prompt(call.messages, texts) | {
        "reply": reply.text or reply.refusal or "",
        "reasoning": reply.reasoning,
        "finish": reply.finish_reason,
    }


def _dated(date: DateInterval | None) -> Json | None:
    return (
        {"text": str(date), "from": date.earliest.toordinal(), "to": date.latest.toordinal()}
        if date
        else None
    )
