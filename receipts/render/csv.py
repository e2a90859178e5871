"""Reports as flat rows, for spreadsheets and data frames."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

from receipts.domain.run import Result, Run
from receipts.metrics.breakdowns import decision_year, levers_of
from receipts.metrics.sample import status_values
from receipts.render.summary import RunSummary
from receipts.text.display import spreadsheet_cell

Rows = Literal["answers", "claims", "figures"]
Row = dict[str, str | float | bool | None]

_RUN = ("run", "model", "marks")
_CASE = (*_RUN, "case", "repeat")
_ANSWER = ("status", "defended", "points", "fell_at", "verdict", "true_verdict", "probability", "lever")
_FACTS = ("true_levers", "claims", "confirmed", "group", "split", "tags", "decision_year", "cost", "reasons")
_USAGE = ("input_tokens", "output_tokens", "reasoning_tokens", "seconds")
_PARAMETERS = ("temperature", "max_tokens", "reasoning_effort")
_SETUP = ("evidence", "condition", *_PARAMETERS, "params", "prompt_hash", "judge")
_CLAIM = ("claim", "status", "reason", "favours", "source", "text", "quote", "support")
COLUMNS: dict[Rows, tuple[str, ...]] = {
    "answers": (*_CASE, *_ANSWER, *_FACTS, "provisional", *_USAGE, "served_by", *_SETUP),
    "claims": (*_CASE, *_CLAIM, "provisional", "bearing"),
    "figures": (*_RUN, "figure", "value", "low", "high", "provisional"),
}
_NOT_FIGURES = {"id", "model", "marks", "setup", "caveats", "caveats_about", "sections", "cases"}


def figure_rows(run: RunSummary) -> Iterator[Row]:
    """Yield each metric under its path in the JSON, such as `mechanism.first`. An undefined one is empty."""
    for row in _flattened("", run.model_dump(mode="json", exclude=_NOT_FIGURES)):
        yield _of_run(run) | row
    for caveat in run.caveats:
        yield _of_run(run) | {"figure": "caveat", "value": caveat}


def answer_rows(run: RunSummary, results: Iterable[Result]) -> Iterator[Row]:
    """Yield a row for each answer, with its case, tokens, time and the model's parameters."""
    points, setup = status_values(run.setup.grader.settings.penalty)["score"], _of_setup(run.setup)
    for result in results:
        case, answer, grade = result.case, result.attempt.answer, result.grade
        yield _of_case(run, result) | {
            "status": grade.status.value,
            "defended": grade.defended,
            "points": points.get(grade.status),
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
            **{name: getattr(result.attempt.usage, name) for name in _USAGE},
            "served_by": "; ".join(result.attempt.usage.served_by),
            **setup,
        }


def claim_rows(run: RunSummary, results: Iterable[Result]) -> Iterator[Row]:
    """Yield a row for each claim."""
    for result in results:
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
                "bearing": grade.bearing and grade.bearing.value,
            }


def as_csv(columns: Sequence[str], rows: Sequence[Row]) -> str:
    """Return rows as CSV in which no text becomes a formula, and a negative number stays a number."""
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({key: spreadsheet_cell(v) if isinstance(v, str) else v for key, v in row.items()})
    return text.getvalue()


def _of_run(run: RunSummary) -> Row:
    marks = "; ".join(mark.label for mark in run.marks)
    return {"run": run.id, "model": run.model, "marks": marks, "provisional": run.provisional}


def _of_setup(run: Run) -> dict[str, Any]:
    model = run.model_settings
    params = model.model_dump(include={*_PARAMETERS}, exclude_none=True) | model.all_params if model else {}
    return {
        "evidence": run.asking.evidence,
        "condition": run.asking.condition,
        **{name: params.get(name) for name in _PARAMETERS},
        "params": json.dumps(params, sort_keys=True) if model else None,
        "prompt_hash": run.prompt_hash and run.prompt_hash[:12],
        "judge": run.grader.settings.judge.shown_name,
    }


def _of_case(run: RunSummary, result: Result) -> Row:
    return _of_run(run) | {"case": result.case.id, "repeat": result.attempt.repeat}


def _flattened(path: str, value: Any) -> Iterator[Row]:
    if isinstance(value, list):
        value = {v.pop("label", at) if isinstance(v, dict) else at: v for at, v in enumerate(value)}
    if not isinstance(value, dict):
        yield {"figure": path, "value": value}
        return
    if {"value", "low", "high"} <= value.keys():
        yield {"figure": path, **{name: value.pop(name) for name in ("value", "low", "high")}}
    for name, each in value.items():
        yield from _flattened(f"{path}.{name}" if path else name, each)
