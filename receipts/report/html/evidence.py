"""The cases, answers, prompts and sources that the page's script shows on demand."""

from collections.abc import Mapping, Sequence
from typing import Any

from receipts.domain.answer import Claim
from receipts.domain.call import Call
from receipts.domain.case import Case
from receipts.domain.dates import DateInterval, timing
from receipts.domain.dossier import label
from receipts.domain.grade import ClaimGrade
from receipts.domain.run import Result, RunRecord
from receipts.domain.source import Source
from receipts.report.figures.breakdowns import decision_year
from receipts.store import Store

Json = dict[str, Any]


class _Texts:
    """Each line once. Prompts repeat their instructions and their sources, line for line."""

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


def gather(store: Store, records: Sequence[RunRecord], names: Mapping[str, str]) -> dict[str, Json]:
    """`grid` is read when the page opens, and `details` when the first case does."""
    texts = _Texts()
    rows: dict[object, Json] = {}
    details: dict[object, Json] = {}
    for column, record in enumerate(records):
        for result in record.results:
            case = result.case
            # Two corpora may use one id for different cases.
            key = (case.id, case.question, case.decision_date, case.outcome and case.outcome.verdict)
            if key not in rows:
                rows[key] = _row(case) | {"statuses": [[] for _ in records]}
                details[key] = _case(case) | {"answers": [[] for _ in records]}
            rows[key]["statuses"][column].append(result.grade.status)
            details[key]["answers"][column].append(_answer(store, record, result, texts))
    return {
        "grid": {"runs": [names[record.run.id] for record in records], "cases": list(rows.values())},
        "details": {"cases": list(details.values()), "sources": texts.sources, "lines": list(texts.lines)},
    }


def _row(case: Case) -> Json:
    return {
        "id": case.id,
        "question": case.question,
        "truth": case.outcome.verdict if case.outcome else None,
        "tags": case.tags,
        "year": decision_year(case),
        "split": case.split,
    }


def _case(case: Case) -> Json:
    outcome = case.outcome
    return {
        "decided": _dated(case.decision_date),
        "readout": _dated(outcome.date) if outcome else None,
        "mechanism": outcome.mechanism.model_dump() if outcome and outcome.mechanism else None,
    }


def _answer(store: Store, record: RunRecord, result: Result, texts: _Texts) -> Json:
    run, attempt, grade = record.run, result.attempt, result.grade
    made: Json = {
        "repeat": attempt.repeat,
        "status": grade.status,
        "reasons": grade.reasons,
        "reading": grade.reading.model_dump() if grade.reading else None,
        "summaryMatches": grade.summary_matches,
        "imported": run.model_settings is None,
        "calls": [_call(call, texts) for call in map(store.calls.get, attempt.calls) if call],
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
    return made | answer.model_dump(exclude={"claims"}) | {"claims": claims}


def _shown(store: Store, record: RunRecord, result: Result) -> Sequence[Source]:
    """As the model saw them. Where nothing rewrites or adds to a case's evidence, it is not read again."""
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
        "overruled": grade.overruled,
    }


def _call(call: Call, texts: _Texts) -> Json:
    reply = call.reply
    return {
        "messages": [{"role": each["role"], "text": texts.text(each["content"])} for each in call.messages],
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
