"""Read a table however it was saved, and write one that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.files.excel import is_workbook, workbook_rows
from receipts.files.json_objects import Numbered, json_objects, lines_of_items
from receipts.files.output import Inputs, write_output
from receipts.files.rows import Table, delimited_rows, from_grid, from_records
from receipts.files.text import decode, read_bytes, unfenced
from receipts.files.values import as_text, column_key, tidy
from receipts.files.yaml import NumberedMapping, yaml_documents
from receipts.text.display import printable, spreadsheet_cell

Choices = Mapping[str, Sequence[Sequence[str]]]
"""By column, the values that each row's cell may take."""

_JSON_START = re.compile(r"\s*(\{|\[\s*[\[{\]])")
_EXCEL_CELL_CHARACTERS = 32_767


def read_table(
    path: Path, expected: Collection[str], *, sheet: str | None = None, encoding: str | None = None
) -> Table:
    """Read a CSV, TSV, workbook, JSON, JSON lines or YAML file.

    `expected` names the columns that the caller knows. They pick out the separator, the header and the
    sheet; whether each is there is for the caller to check, in `Table.columns`.
    """
    keys = {column_key(name) for name in expected}
    data, file = read_bytes(path), str(path)
    if is_workbook(data):
        grids = workbook_rows(data, file)
        tables = {
            name: from_grid(grid, f"{file}[{name}]" if len(grids) > 1 else file, keys, delimited=False)
            for name, grid in grids.items()
        }
    else:
        tables = _text_tables(unfenced(decode(data, file, encoding)), path, keys)
    table = _choose(tables, file, keys, sheet)
    if table.faults:
        raise FaultyInputError(table.file, table.faults)
    return table


def write_table(
    path: Path,
    columns: Sequence[str],
    rows: Iterable[Mapping[str, object]],
    *,
    choices: Choices | None = None,
    inputs: Inputs = (),
) -> None:
    """Write .xlsx, .tsv or else CSV. No text becomes a formula, and `read_table` reads it back.

    In a workbook, the columns named in `choices` get a drop-down. `inputs` are never overwritten.
    """
    grid: list[Sequence[object]] = [list(columns), *([row.get(column) for column in columns] for row in rows)]
    suffix = path.suffix.lower()
    data = (
        _workbook(grid, choices or {})
        if suffix == ".xlsx"
        else _delimited(grid, "\t" if suffix == ".tsv" else ",")
    )
    write_output(path, data, inputs=inputs)


def _text_tables(text: str, path: Path, expected: Collection[str]) -> dict[str, Table]:
    file, suffix = str(path), path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        return _record_tables(list(_yaml_records(text, file)), text, file, expected)
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        faults: list[Fault] = []
        records = list(json_objects(text, file, faults))
        if faults:
            raise FaultyInputError(file, faults)
        return _record_tables(records, text, file, expected)
    return {"": from_grid(delimited_rows(text, file, expected), file, expected, delimited=True)}


def _yaml_records(text: str, file: str) -> Iterator[Numbered]:
    for document in yaml_documents(text, file):
        for item in document if isinstance(document, list) else [document]:
            if not isinstance(item, NumberedMapping):
                raise InputError(f"{file}: each record must be a set of `key: value` lines")
            yield item.line, item


def _record_tables(
    records: list[Numbered], text: str, file: str, expected: Collection[str]
) -> dict[str, Table]:
    """Return the records as a table or, if one record only wraps others, the tables inside it."""
    tables = {"": _table(records, file)}
    if len(records) != 1:
        return tables
    [(line, wrapper)] = records
    inner = {}
    for key, value in wrapper.items():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            lines = [item.line for item in value if isinstance(item, NumberedMapping)] or lines_of_items(
                text, key
            )
            lines = lines if len(lines) == len(value) else [line] * len(value)
            inner[str(key)] = _table(zip(lines, value, strict=True), file)
    if wrapper and all(isinstance(value, dict) for value in wrapper.values()):
        by_id = ((getattr(value, "line", line), {"id": key} | value) for key, value in wrapper.items())
        inner[""] = _table(by_id, file)
    wraps = any(_fit(table, expected) > _fit(tables[""], expected) for table in inner.values())
    return inner if wraps or (inner and not _fit(tables[""], expected)) else tables


def _table(records: Iterable[tuple[int, dict[str, Any]]], file: str) -> Table:
    try:
        return from_records(((line, tidy(record)) for line, record in records), file)
    except ValueError as error:
        raise InputError(f"{file}: {error}") from error


def _fit(table: Table, expected: Collection[str]) -> int:
    return sum(key in expected for key in table.columns)


def _choose(tables: Mapping[str, Table], file: str, expected: Collection[str], sheet: str | None) -> Table:
    filled = {name: table for name, table in tables.items() if table.rows} or tables
    if sheet is not None and set(tables) != {""}:
        for name, table in tables.items():
            if name.casefold() == sheet.casefold():
                return table
        raise InputError(f"{file} has no sheet {sheet!r}, only {', '.join(map(repr, tables))}")
    if not filled:
        return Table(file, {}, [])
    best = max(filled, key=lambda name: _fit(filled[name], expected))
    others = ", ".join(repr(name) for name in filled if name != best)
    if not others:
        return filled[best]
    if any(
        name != best and table.columns.keys() == filled[best].columns.keys() for name, table in filled.items()
    ):
        raise InputError(
            f"{file} has sheets with the same columns ({best!r}, {others}); keep one, or give --sheet"
        )
    return replace(filled[best], notes=[*filled[best].notes, f"{file}: read {best!r} here, not {others}"])


def _delimited(grid: Sequence[Sequence[object]], separator: str) -> bytes:
    text = io.StringIO()
    cells = ([spreadsheet_cell(v) if isinstance(v, str) else as_text(v) for v in row] for row in grid)
    csv.writer(text, delimiter=separator).writerows(cells)
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel garbles accents.


def _workbook(grid: Sequence[Sequence[object]], choices: Choices) -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        wrapped = book.add_format({"text_wrap": True, "valign": "top"})
        for column, values in enumerate(zip(*grid, strict=True)):
            sheet.set_column(column, column, min(max(len(as_text(v)) for v in values) + 2, 60), wrapped)
            for row, value in enumerate(values):
                if isinstance(value, int | float):
                    sheet.write(row, column, value)
                elif text := printable(as_text(value)):
                    cut = len(text) > _EXCEL_CELL_CHARACTERS
                    sheet.write_string(
                        row, column, text[: _EXCEL_CELL_CHARACTERS - 6] + " [cut]" if cut else text
                    )
        for name, allowed in choices.items():
            column = grid[0].index(name)
            for row, listed in enumerate(allowed, 1):
                sheet.data_validation(row, column, row, column, {"validate": "list", "source": list(listed)})
    return data.getvalue()
