"""Read a table of cases: work out which column holds which field, and make a case of each row."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from receipts.authoring.importing.options import ImportLog, ImportOptions, quoted
from receipts.authoring.importing.sheet import YES, Fields, Sheet, headings, is_nothing, items
from receipts.authoring.importing.verdicts import Verdicts
from receipts.corpus.records import record_of, spelt_as
from receipts.corpus.summary import some_of
from receipts.domain.base import digest_of
from receipts.domain.case import Case
from receipts.domain.errors import InputError
from receipts.files.rows import Row, Table
from receipts.files.tables import read_table
from receipts.files.values import column_key

_NAME_KINDS = ("drug", "target", "sponsor", "trial", "names")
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
_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")

_NO = ("no", "n", "false", "0")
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
    in_question = _PLACEHOLDER.findall(given.question or "")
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


class CaseRow(NamedTuple):
    """A row's case, whose source ids are still as the row spelt them. None if the row is faulty."""

    row: Row
    id: str
    case: Case | None


def read_cases(sheet: Sheet, given: ImportOptions) -> list[CaseRow]:
    if clash := [name for name in given.keep if column_key(name) in {*FIELDS, "outcome"} - {"reference"}]:
        raise InputError(f"--keep is for columns that are not fields, and {clash[0]!r} is one")
    verdicts = Verdicts(given.verdicts)
    options = _common_options(sheet, given, verdicts)
    case_rows = [_case_row(sheet, row, given, verdicts, options) for row in sheet.table.rows]
    first_lines: dict[str, int] = {}
    for row, case_id, _ in case_rows:
        if case_id in first_lines:
            sheet.fault(row, "id", f"duplicate id {case_id!r}, first used on line {first_lines[case_id]}")
        elif case_id:
            first_lines[case_id] = row.line
    _note_unresolved(sheet, case_rows)
    if "id" not in sheet.columns:
        sheet.note(
            "there is no id column, so ids were made from the questions; --map id=COLUMN keeps your own"
        )
    return case_rows


def _common_options(sheet: Sheet, given: ImportOptions, verdicts: Verdicts) -> Sequence[str]:
    """Return the options of the rows that list none of their own."""
    rows = [row for row in sheet.table.rows if not _own_options(sheet, row)]
    if given.options or not rows:
        return given.options
    listed = {tuple(_own_options(sheet, row)) for row in sheet.table.rows} - {()}
    try:
        # An excluded case is never asked, so what stands as its verdict is no option.
        cells = (sheet.text(row, "verdict") for row in rows if not _excluded(sheet, row))
        options = listed.pop() if len(listed) == 1 else verdicts.options(cells)
    except ValueError as error:
        if "verdict" not in sheet.columns:
            raise InputError(
                f"{sheet.table.file} has no column for verdict; give --map verdict=COLUMN or, if no case has "
                f"resolved, --options; {sheet.listing()}"
            ) from error
        sheet.fault(None, "verdict", str(error))
        return ()
    sheet.note(f"the options were taken to be {quoted(options)}; --options sets others")
    return options


def _own_options(sheet: Sheet, row: Row) -> list[str]:
    options = sheet.items(row, "options")
    return items(options[0].split("/")) if len(options) == 1 else options


def _case_row(
    sheet: Sheet, row: Row, given: ImportOptions, verdicts: Verdicts, common: Sequence[str]
) -> CaseRow:
    faults_before = len(sheet.log.faults)
    question = _question(sheet, row, given.question)
    decided = sheet.date(row, "decision_date")
    made_id = f"case-{digest_of(question, str(decided))[:8]}"
    case_id = sheet.text(row, "id") if "id" in sheet.columns else made_id
    for name, text in {
        "id": case_id,
        "question": question,
        "decision_date": sheet.given(row, "decision_date"),
    }.items():
        if not text:
            sheet.fault(row, name, "is empty")
    options = _own_options(sheet, row) or common
    fields: dict[str, Any] = {"id": case_id, "question": question, "options": options}
    fields |= {
        "decision_date": decided,
        "evidence": sheet.items(row, "evidence"),
        "outcome": _outcome(sheet, row, verdicts, options),
    }
    fields |= _present(
        {key: row.cells.get(key) for key in map(column_key, given.keep)} | _details(sheet, row)
    )
    if len(sheet.log.faults) > faults_before or not options:
        return CaseRow(row, case_id, None)
    return CaseRow(row, case_id, record_of(Case, fields, sheet.table.file, row.line, sheet.log.faults))


def _question(sheet: Sheet, row: Row, template: str | None) -> str:
    if template is None:
        return sheet.text(row, "question")

    def fill(placeholder: re.Match[str]) -> str:
        if not (text := row.text(column_key(placeholder[1]))):
            sheet.fault(row, placeholder[1], "is empty, and --question needs it")
        return text

    return _PLACEHOLDER.sub(fill, template)


def _outcome(sheet: Sheet, row: Row, verdicts: Verdicts, options: Sequence[str]) -> dict[str, Any] | None:
    verdict = verdicts.meaning(sheet.text(row, "verdict"), options)
    dated = sheet.given(row, "outcome_date")
    if verdict is None or (_excluded(sheet, row) and not (dated and verdict in options)):
        return None
    if options and verdict not in options:
        remedy = "--options or --verdict can say what it means"
        sheet.fault(row, "verdict", f"{verdict!r} is not one of the options ({', '.join(options)}); {remedy}")
    if "outcome_date" not in sheet.columns:
        sheet.fault(
            None, "outcome_date", f"a verdict needs one; give --map outcome_date=COLUMN; {sheet.listing()}"
        )
    elif not dated:
        sheet.fault(row, "outcome_date", "is empty, but the case has a verdict")
    is_private = sheet.text(row, "public").casefold() == "never"
    mechanism = {"summary": sheet.given(row, "mechanism"), "certainty": sheet.given(row, "certainty")}
    levers = sheet.items(row, "levers")
    if mechanism["summary"] and not levers:
        sheet.note("the case has no lever, so its mechanism was not imported", row)
    details = {
        "sources": sheet.items(row, "outcome_sources"),
        "knowable": sheet.given(row, "knowable"),
        "mechanism": {"levers": levers, **_present(mechanism)} if levers else None,
        "public": "never" if is_private else sheet.date(row, "public"),
    }
    return {"verdict": verdict, "date": sheet.date(row, "outcome_date"), **_present(details)}


def _details(sheet: Sheet, row: Row) -> dict[str, Any]:
    return {
        "entities": list(_entities(sheet, row)),
        "late_sources": sheet.items(row, "late_sources"),
        "split": spelt_as(sheet.given(row, "split"), ("fit", "search", "measure")),
        "group": sheet.labels.first(sheet.given(row, "group")),
        "tags": [sheet.labels.first(tag) for tag in sheet.items(row, "tags")],
        "excluded": _excluded(sheet, row),
        "reference": _reference(sheet.given(row, "reference")),
        **{name: sheet.given(row, name) for name in ("provenance", "decision_basis")},
    }


def _reference(text: str | None) -> float | str | None:
    """Read a reference forecast such as `0.3`, `0,3` or `30%`. Any other text, such as a citation, stays."""
    if found := re.fullmatch(r"(-?\d*[.,]?\d+(?:[eE]-\d+)?) ?(%?)", text or ""):
        return float(found[1].replace(",", ".")) / (100 if found[2] else 1)
    return text


def _excluded(sheet: Sheet, row: Row) -> str | None:
    reason = sheet.given(row, "excluded")
    if reason is None or reason.casefold() in _NO:
        return None
    return "marked as excluded" if reason.casefold() in YES else reason


def _entities(sheet: Sheet, row: Row) -> Iterator[dict[str, Any]]:
    """Yield each named thing. Its other names stand in brackets: `torcetrapib (CP-529414)`."""
    listed = sheet.value(row, "entities")
    if is_structured := isinstance(listed, list) and all(isinstance(item, dict) for item in listed):
        yield from listed
    for column in _NAME_KINDS if is_structured else (*_NAME_KINDS, "entities"):
        cell = sheet.value(row, column)
        if isinstance(cell, str):
            cell = re.sub(r"\s\([^()]*\)", lambda aliases: re.sub("[,;|]", "\t", aliases[0]), cell)
        for item in items(cell):
            found = re.fullmatch(r"(.+)\s\(([^()]*)\)", item)
            names = items([found[1], *found[2].split("\t")]) if found else [item]
            if any(map(str.isalpha, item)) and not is_nothing(item):
                yield {"kind": "name" if column in ("names", "entities") else column, "names": names}


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, [])}


def _note_unresolved(sheet: Sheet, case_rows: Sequence[CaseRow]) -> None:
    rows = [row for row, _, case in case_rows if case and case.outcome is None]
    if written := Counter(filter(None, (sheet.text(row, "verdict") for row in rows))):
        counts = ", ".join(f"{text!r} ({count})" for text, count in written.items())
        sheet.note(f"read as having no outcome: {counts}")
    for name in ("outcome_date", "outcome_sources", "public", "knowable", "levers", "mechanism"):
        if lines := [str(row.line) for row in rows if sheet.items(row, name)]:
            sheet.note(
                f"{sheet.heading(name)!r} was not imported where there is no verdict (line {some_of(lines)})"
            )
