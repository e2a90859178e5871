"""Work out which column of a table of cases holds which field."""

import re
from dataclasses import replace
from typing import Any

from receipts.authoring.importing.options import ImportLog, ImportOptions, quoted
from receipts.authoring.importing.sheet import Fields, Sheet, headings
from receipts.domain.errors import InputError
from receipts.files.rows import Row, Table
from receipts.files.tables import read_table
from receipts.files.values import column_key

NAME_KINDS = ("drug", "target", "sponsor", "trial", "names")
FIELDS: Fields = {
    "id": ("case", "case_id"),
    "question": (),
    "options": ("choices",),
    "decision_date": ("date_of_decision", "forecast_date", "forecast_due_date", "as_of_date"),
    "verdict": ("outcome", "result", "resolution", "resolved_to"),
    "outcome_date": ("readout_date", "result_date", "resolution_date"),
    "evidence": ("evidence_ids", "sources", "pmids"),
    "late_sources": (),
    "outcome_sources": (),
    "public": ("public_date",),
    "knowable": (),
    "levers": ("lever",),
    "mechanism": (),
    "certainty": (),
    "entities": (),
    "drug": ("compound",),
    "target": (),
    "sponsor": ("company",),
    "trial": ("trial_name", "acronym"),
    "names": (),
    "group": (),
    "tags": ("tag",),
    "split": (),
    "excluded": (),
    "provenance": (),
    "decision_basis": (),
    "reference": ("reference_forecast",),
}
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")

_AFTER_THE_DECISION = ("verdict", "outcome_date", "outcome_sources", "public", "levers", "mechanism")
_NESTED = {
    "outcome": {"date": "outcome_date", "sources": "outcome_sources"},
    "mechanism": {"summary": "mechanism"},
}


def case_sheet(given: ImportOptions, log: ImportLog) -> Sheet:
    """Read the table of cases. Raises InputError, naming the flag to give, if it lacks a needed column."""
    mapping = {column_key(name): column for name, column in given.columns.items() if not is_for_sources(name)}
    if unknown := [name for name in mapping if name not in FIELDS]:
        raise InputError(f"--map takes FIELD=COLUMN, and {unknown[0]!r} is not a field: {', '.join(FIELDS)}")
    in_question = PLACEHOLDER.findall(given.question or "")
    expected = {*headings(FIELDS, mapping), *in_question}
    table = _flattened(read_table(given.cases, expected, sheet=given.sheet, encoding=given.encoding))
    if not table.rows:
        raise InputError(f"{table.file} has no cases: it is empty, or has only a header")
    if table.columns.keys().isdisjoint({"levers", "lever"}) and "levers" not in mapping:
        mapping = {"mechanism": "", "certainty": ""} | mapping  # On its own, a mechanism is how a drug acts.
    sheet = Sheet(table, FIELDS, mapping, given.day_first, log)
    if absent := sheet.lacks([*mapping.values(), *in_question, *given.keep]):
        raise InputError(f"{table.file} has no column {quoted(absent)}; {sheet.listing()}")
    _require_columns(sheet, given)
    shown = {*map(column_key, in_question), sheet.columns.get("question")}
    if leaks := [sheet.heading(name) for name in _AFTER_THE_DECISION if sheet.columns.get(name, "") in shown]:
        raise InputError(f"the question would show the model {quoted(leaks)}, which tells of the outcome")
    if unread := sheet.unread([*in_question, *given.keep]):
        sheet.note(
            f"not imported: {quoted(unread)}; use --map FIELD=COLUMN or --keep COLUMN for any you need"
        )
    return sheet


def is_for_sources(name: str) -> bool:
    return name.casefold().startswith("source.")


def _require_columns(sheet: Sheet, given: ImportOptions) -> None:
    needed = ["decision_date"] if given.question else ["question", "decision_date"]
    if "outcome_date" in sheet.columns:
        needed.append("verdict")
    if missing := [name for name in needed if name not in sheet.columns]:
        flags = " ".join(f"--map {name}=COLUMN" for name in missing)
        wording = ", or word the question with --question" if "question" in missing else ""
        raise InputError(
            f"{sheet.table.file} has no column for {' or '.join(missing)}; give {flags}{wording}; "
            f"{sheet.listing()}"
        )


def _flattened(table: Table) -> Table:
    """Spread the nested `outcome` and `mechanism` of cases.jsonl into columns."""
    if not any(isinstance(row.cells.get(key), dict) for row in table.rows for key in _NESTED):
        return table
    rows = [Row(row.line, _spread(dict(row.cells))) for row in table.rows]
    keys = dict.fromkeys(key for row in rows for key in row.cells)
    return replace(table, rows=rows, columns={key: table.columns.get(key, key) for key in keys})


def _spread(cells: dict[str, Any]) -> dict[str, Any]:
    for parent, renamed in _NESTED.items():
        if isinstance(cells.get(parent), dict):
            inner = {column_key(key): value for key, value in cells.pop(parent).items() if value is not None}
            cells |= {renamed.get(key, key): value for key, value in inner.items()}
    return cells
