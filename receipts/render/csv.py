"""Reports as flat rows, for spreadsheets and data frames."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from receipts.domain.grade import SCORED
from receipts.domain.run import Result, RunRecord
from receipts.metrics.breakdowns import decision_year
from receipts.metrics.mechanism import levers_of
from receipts.metrics.samples import points
from receipts.metrics.summary import RunSummary
from receipts.render.sentences import result_caveats
from receipts.text.display import spreadsheet_cell

Rows = Literal["answers", "claims", "figures"]
Row = dict[str, str | float | bool | None]

_RUN = ("run", "model", "marks")
_CASE = (*_RUN, "case", "repeat")
COLUMNS: dict[Rows, tuple[str, ...]] = {
    "answers": (
        *(
            *_CASE,
            "status",
            "defended",
            "points",
            "fell_at",
            "verdict",
            "true_verdict",
            "probability",
            "lever",
        ),
        *("true_levers", "claims", "confirmed", "group", "split", "tags", "decision_year", "cost", "reasons"),
    ),
    "claims": (*_CASE, "claim", "status", "reason", "favours", "source", "text", "quote", "support"),
    "figures": (*_RUN, "figure", "value", "low", "high"),
}
_NOT_FIGURES = {"id", "model", "marks", "setup", "caveats", "caveats_about", "sections", "cases"}


def figure_rows(run: RunSummary) -> Iterator[Row]:
    """Each under its path in the JSON, such as `mechanism.first`. An undefined one has an empty value."""
    figures = run.model_dump(mode="json", exclude=_NOT_FIGURES)
    for row in _flattened("", figures):
        yield _of_run(run) | row
    for caveat in dict.fromkeys((*result_caveats(run), *run.caveats)):
        yield _of_run(run) | {"figure": "caveat", "value": caveat}


def answer_rows(run: RunSummary, record: RunRecord) -> Iterator[Row]:
    worth = points(run.setup.grader.settings.penalty)
    for result in record.results:
        case, answer, grade = result.case, result.attempt.answer, result.grade
        yield _of_case(run, result) | {
            "status": grade.status.value,
            "defended": grade.defended,
            "points": worth(result) + 0 if grade.status in SCORED else None,
            "fell_at": grade.fell_at,
            "verdict": answer.verdict if answer else None,
            "true_verdict": case.outcome.verdict if case.outcome else None,
            "probability": answer.probability if answer else None,
            "lever": answer.mechanism.lever if answer and answer.mechanism else None,
            "true_levers": "; ".join(levers_of(case)),
            "claims": len(grade.claims),
            "confirmed": grade.reading.confirms if grade.reading else None,
            "group": case.group,
            "split": case.split,
            "tags": "; ".join(case.tags),
            "decision_year": decision_year(case),
            "cost": result.attempt.usage.cost,
            "reasons": "; ".join(grade.reasons),
        }


def claim_rows(run: RunSummary, record: RunRecord) -> Iterator[Row]:
    for result in record.results:
        claims = result.attempt.answer.claims if result.attempt.answer else ()
        for number, (claim, grade) in enumerate(zip(claims, result.grade.claims, strict=True), 1):
            yield _of_case(run, result) | {
                "claim": number,
                "status": grade.status.value,
                "reason": grade.reason,
                "favours": claim.favours,
                "source": grade.source_id or claim.source,
                "text": claim.text,
                "quote": claim.quote,
                "support": grade.support,
            }


def as_csv(columns: Sequence[str], rows: Sequence[Row]) -> str:
    """No text becomes a formula, and a negative number stays a number."""
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(
        {name: spreadsheet_cell(cell) if isinstance(cell, str) else cell for name, cell in row.items()}
        for row in rows
    )
    return text.getvalue()


def _of_run(run: RunSummary) -> Row:
    return {"run": run.id, "model": run.model, "marks": "; ".join(mark.label for mark in run.marks)}


def _of_case(run: RunSummary, result: Result) -> Row:
    return _of_run(run) | {"case": result.case.id, "repeat": result.attempt.repeat}


def _flattened(path: str, value: Any) -> Iterator[Row]:
    if isinstance(value, list):
        value = {
            each["label"] if isinstance(each, dict) and "label" in each else index: each
            for index, each in enumerate(value)
        }
    if not isinstance(value, dict):
        yield {"figure": path, "value": value}
    elif value.keys() == {"value", "low", "high"}:
        yield {"figure": path, **value}
    else:
        for name, each in value.items():
            if name != "label":
                yield from _flattened(f"{path}.{name}" if path else name, each)
