"""The cases, answers, prompts and sources that the page's script shows on demand."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from receipts.domain.answer import Claim
from receipts.domain.call import Call
from receipts.domain.case import Case
from receipts.domain.context import label
from receipts.domain.dates import DateInterval, timing
from receipts.domain.grade import ClaimGrade
from receipts.domain.run import Result, RunRecord
from receipts.domain.source import Source
from receipts.metrics.breakdowns import decision_year
from receipts.store import Store

Json = dict[str, Any]

CASES_PER_BLOCK = 100


class _Row(NamedTuple):
    case: Case
    cells: list[list[Result]]
    """For each run, its repeats."""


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


class Grid:
    """A row for each case and a column for each run."""

    def __init__(self, records: Sequence[RunRecord]) -> None:
        self._records = records
        rows: dict[object, _Row] = {}
        for column, record in enumerate(records):
            for result in record.results:
                case = result.case
                # Two corpora may use one id for different cases.
                key = (case.id, case.question, case.decision_date, case.outcome and case.outcome.verdict)
                rows.setdefault(key, _Row(case, [[] for _ in records])).cells[column].append(result)
        self._rows = list(rows.values())

    def index(self, names: Mapping[str, str]) -> Json:
        """What the page reads when it opens."""
        runs = [names[record.run.id] for record in self._records]
        return {"runs": runs, "cases": list(map(_listed, self._rows)), "casesPerBlock": CASES_PER_BLOCK}

    def blocks(self, store: Store) -> Iterator[Json]:
        """Each stands alone, and is read when one of its cases is opened."""
        for start in range(0, len(self._rows), CASES_PER_BLOCK):
            texts = _Texts()
            cases = [self._detail(store, row, texts) for row in self._rows[start : start + CASES_PER_BLOCK]]
            yield {"cases": cases, "sources": texts.sources, "lines": list(texts.lines)}

    def _detail(self, store: Store, row: _Row, texts: _Texts) -> Json:
        outcome = row.case.outcome
        return {
            "decided": _dated(row.case.decision_date),
            "readout": _dated(outcome.date) if outcome else None,
            "mechanism": outcome.mechanism.model_dump() if outcome and outcome.mechanism else None,
            "answers": [
                [_answer(store, record, result, texts) for result in cell]
                for record, cell in zip(self._records, row.cells, strict=True)
            ],
        }


def _listed(row: _Row) -> Json:
    case = row.case
    return {
        "id": case.id,
        "question": case.question,
        "truth": case.outcome.verdict if case.outcome else None,
        "tags": case.tags,
        "year": decision_year(case),
        "split": case.split,
        "statuses": [[result.grade.status for result in cell] for cell in row.cells],
    }


def _answer(store: Store, record: RunRecord, result: Result, texts: _Texts) -> Json:
    run, attempt, grade = record.run, result.attempt, result.grade
    made: Json = {
        "repeat": attempt.repeat,
        "status": grade.status,
        "reasons": grade.reasons,
        "argumentOverruled": grade.prose.overruled if grade.prose else None,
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
