"""Read a table however it was saved, and write one that a spreadsheet opens safely."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.files.office import WORKBOOK_STARTS, Grid, read_workbook
from receipts.files.output import Inputs, write_output
from receipts.files.parsing import Numbered, UnreadableError, tidy, yaml_records
from receipts.files.text import MAX_FILE_BYTES, decode, json_records, lines_of_items, reading, unfenced
from receipts.text.display import printable, spreadsheet_cell

HEADER_WITHIN_ROWS = 50
TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".yaml", ".yml")
R_SUFFIXES = (".rda", ".rdata", ".rds")
R_REMEDY = 'R data files need an extra: run `pip install ".[r]"` in the folder of Receipts'

_FORMULA_GUARD = re.compile(r"^'(?=\s*[=+\-@＝＋－＠])")
_RULE = re.compile(r"[\s:]*-{3}[\s:-]*")
_LONGEST_CELL = 32_767


@lru_cache(maxsize=4096)
def column_key(heading: str) -> str:
    """Return a heading's key: `decision_date` for `Decision Date`, `decision-date` or `decisionDate`."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", heading))
    return "_".join(re.findall(r"[^\W_]+", text.casefold()))


def as_text(value: object) -> str:
    """Return a cell as a person would type it: 3.0 is `3`, and nothing is the empty string."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


class Row(NamedTuple):
    """A table's row: its line, and its filled cells by column key. JSON and YAML can give any value."""

    line: int
    cells: Mapping[str, Any]

    def text(self, column: str) -> str:
        return as_text(self.cells.get(column))


@dataclass
class Table:
    """Rows under named columns."""

    file: str
    """How to name it in a message: with the sheet, if the file has several."""
    columns: dict[str, str] = field(default_factory=dict)
    """From each column's key to its heading as written."""
    rows: list[Row] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was passed over, for the user to see."""
    faults: list[Fault] = field(default_factory=list)


def read_table(
    path: Path, expected: Collection[str], *, sheet: str | None = None, encoding: str | None = None
) -> Table:
    """Read a CSV, TSV, workbook, JSON, JSON lines or YAML file.

    `expected` names the columns that the caller knows. They pick out the separator, the header and the
    sheet; whether each is there is for the caller to check, in `Table.columns`.
    """
    keys, file = set(map(column_key, expected)), str(path)
    with reading(path) as data:
        if data.startswith(WORKBOOK_STARTS):
            grids = read_workbook(data)
            files = {name: f"{file}[{name}]" if len(grids) > 1 else file for name in grids}
            tables = {name: _from_grid(grids[name], files[name], keys) for name in grids}
        else:
            tables = _text_tables(unfenced(decode(data, path, encoding)), path, keys)
        table = _chosen(tables or {"": Table(file)}, file, keys, sheet)
    if table.faults:
        raise FaultyInputError(table.file, table.faults)
    return table


def _chosen(tables: dict[str, Table], file: str, expected: set[str], sheet: str | None) -> Table:
    """Return the named sheet, or else the one with most of the expected columns."""
    if sheet is not None and set(tables) != {""}:
        if named := [table for name, table in tables.items() if name.casefold() == sheet.casefold()]:
            return named[0]
        raise UnreadableError(f"has no sheet {sheet!r}, only {', '.join(map(repr, tables))}")
    filled = {name: table for name, table in tables.items() if table.rows} or tables
    best = max(filled, key=lambda name: len(expected & filled[name].columns.keys()))
    table, others = filled.pop(best), ", ".join(map(repr, filled))
    if any(other.columns.keys() == table.columns.keys() for other in filled.values()):
        raise UnreadableError(f"has sheets with the same columns ({best!r}, {others}); choose with --sheet")
    if others:
        table.notes.append(f"{file}: read {best!r} here, not {others}")
    return table


def _text_tables(text: str, path: Path, expected: set[str]) -> dict[str, Table]:
    """Return a text's table or, if its one record only wraps others, the tables inside that record."""
    file, suffix = str(path), path.suffix.lower()
    if suffix in (".yaml", ".yml"):
        records = yaml_records(text, file)
    elif suffix in (".json", ".jsonl", ".ndjson") or re.match(r"\s*(\{|\[\s*[\[{\]])", text):
        records = json_records(text, file)
    else:
        return {"": _from_grid(_delimited_grid(text, file, expected), file, expected, is_delimited=True)}
    outer = from_records(records, file)
    wrapped = _wrapped(*records[0], text) if len(records) == 1 else ()
    inner = {name: from_records(items, file) for name, items in wrapped}
    fit = len(expected & outer.columns.keys())
    wraps = any(not fit or len(expected & table.columns.keys()) > fit for table in inner.values())
    return inner if wraps else {"": outer}


def _wrapped(line: int, record: dict[str, Any], text: str) -> Iterator[tuple[str, list[Numbered]]]:
    """Yield each list of records inside a record, and its values if they are records keyed by id."""
    for key, value in record.items():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            lines = lines_of_items(text, str(key))
            yield str(key), [(getattr(item, "line", 0) or next(lines, line), item) for item in value]
    if record and all(isinstance(value, dict) for value in record.values()):
        yield "", [(getattr(value, "line", line), {"id": key} | value) for key, value in record.items()]


def from_records(records: Iterable[Numbered], file: str) -> Table:
    """Return a table with a row for each record."""
    table = Table(file)
    for line, record in records:
        cells: dict[str, Any] = {}
        for heading, value in tidy(record).items():
            key = column_key(heading) or heading
            table.columns.setdefault(key, heading)
            if key in cells:
                table.faults.append(Fault(file, line, heading, "is given twice"))
            if (cell := _cell(value) if isinstance(value, str) else value) not in (None, ""):
                cells[key] = cell
        if cells:
            table.rows.append(Row(line, cells))
    return table


def _cell(value: object) -> str:
    text = tidy(as_text(value)).replace("\0", "").replace("\ufeff", "").replace("\xa0", " ").strip()
    # Some exports write `="3/24/2020"` so that Excel leaves the value alone.
    guarded = re.fullmatch(r'="([^"]*)"', text)
    return guarded[1] if guarded else _FORMULA_GUARD.sub("", text)


def _header_fit(cells: Sequence[object], expected: set[str]) -> tuple[int, int]:
    """Return how much a row looks like the header: its expected headings, then all its headings."""
    keys = {column_key(text) for text in map(as_text, cells) if len(text) < 200} - {""}
    return len(keys & expected), len(keys)


def _from_grid(grid: Grid, file: str, expected: set[str], *, is_delimited: bool = False) -> Table:
    """Return the table under the row that names most of the expected columns."""
    table, grid = Table(file), grid or {1: []}
    header = max(islice(grid, HEADER_WITHIN_ROWS), key=lambda line: _header_fit(grid[line], expected))
    if header > min(grid):
        table.notes.append(f"{file}: the header is on line {header}; what stands above it was not read")
    headings = list(map(_cell, grid[header]))
    while is_delimited and headings and not headings[-1]:
        headings.pop()
    columns: dict[str, str] = {}
    for number, heading in enumerate(headings, 1):
        key = column_key(heading) or f"column_{number}"
        if key in columns and key in expected:
            table.faults.append(Fault(file, header, heading, "two columns have this name; rename one"))
        while key in columns:
            key = f"{key}_{number}"
        columns[key] = heading
    for line, values in grid.items():
        cells, width = list(map(_cell, values)), len(columns)
        if line <= header or cells[:width] == headings or _RULE.fullmatch("".join(cells)):
            continue
        if any(cells[width:]):
            message = f"has more cells than the {width} columns; quote any cell that holds a separator"
            table.faults.append(Fault(file, line, "", message))
        if filled := {key: cell for key, cell in zip(columns, cells, strict=False) if cell}:
            table.rows.append(Row(line, filled))
    used = {key for row in table.rows for key in row.cells}
    table.columns = {key: heading or key for key, heading in columns.items() if heading or key in used}
    return table


def _delimited_grid(text: str, file: str, expected: set[str]) -> Grid:
    """Return the cells of delimited text, split by the separator that gives the best header."""

    def best_fit(separator: str) -> tuple[int, int]:
        rows = islice(_split(text[:200_000], file, separator, strict=False), HEADER_WITHIN_ROWS)
        fits = [_header_fit(cells, expected) for _, cells in rows] or [(0, 0)]
        # With no known heading, the first row decides: prose further down is full of commas.
        return max(fits) if max(fits)[0] else fits[0]

    csv.field_size_limit(MAX_FILE_BYTES)
    stated = re.match(r'"?sep=(.)"?[ \t]*(?=\n)', text, re.I)
    text, separator = (text[stated.end() :], stated[1]) if stated else (text, max(",;\t|", key=best_fit))
    try:
        return dict(_split(text, file, separator, strict=True))
    except InputError:
        # Tab-separated text is often written with no quoting, so that a quotation mark is only itself.
        grid: Grid = {number: [*line.split("\t")] for number, line in enumerate(text.split("\n"), 1) if line}
        if separator == "\t" and len(set(map(len, grid.values()))) == 1:
            return grid
        raise


def _split(text: str, file: str, separator: str, *, strict: bool) -> Iterator[tuple[int, list[Any]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        remedy = 'close it, and write "" for a quotation mark inside it'
        raise InputError(f'{file}:{line}: a cell opens with " but does not end with one; {remedy}') from error


def can_read_r_data() -> bool:
    """Return whether the optional `r` extra is installed."""
    return find_spec("rdata") is not None


def read_r_tables(path: Path) -> Iterator[Table]:
    """Yield each data frame in an .rda, .RData or .rds file. A row's line is its place in the frame."""
    if not can_read_r_data():
        raise InputError(f"{path}: {R_REMEDY}")
    import rdata

    try:
        with warnings.catch_warnings(action="ignore"):
            objects = {"": rdata.read_rds(path)} if path.suffix.lower() == ".rds" else rdata.read_rda(path)
    except Exception as error:
        raise InputError(f"cannot read {path} as an R data file: {error}") from error
    if not (frames := {name: one for name, one in objects.items() if hasattr(one, "columns")}):
        raise InputError(f"{path} holds no data frame")
    for name, frame in frames.items():
        rows = frame.to_numpy(dtype=object, na_value=None).tolist()
        records = enumerate((dict(zip(frame.columns, row, strict=True)) for row in rows), 1)
        yield from_records(records, f"{path}[{name}]" if len(frames) > 1 else str(path))


def write_table(
    path: Path,
    columns: Sequence[str],
    rows: Iterable[Mapping[str, object]],
    *,
    choices: Mapping[str, Sequence[Sequence[str]]] | None = None,
    inputs: Inputs = (),
) -> None:
    """Write .xlsx, .tsv or else CSV. No text becomes a formula, and `read_table` reads it back.

    `choices` gives, by column, each row's drop-down in a workbook. `inputs` are never overwritten.
    """
    grid: list[Sequence[object]] = [list(columns), *([row.get(column) for column in columns] for row in rows)]
    if path.suffix.lower() == ".xlsx":
        write_output(path, _workbook(grid, choices or {}), inputs=inputs)
        return
    text = io.StringIO()
    cells = ([spreadsheet_cell(one) if isinstance(one, str) else as_text(one) for one in row] for row in grid)
    csv.writer(text, delimiter="\t" if path.suffix.lower() == ".tsv" else ",").writerows(cells)
    write_output(path, "\ufeff" + text.getvalue(), inputs=inputs)  # Excel needs the mark to read accents.


def _workbook(grid: Sequence[Sequence[object]], choices: Mapping[str, Sequence[Sequence[str]]]) -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet, wrapped = book.add_worksheet(), book.add_format({"text_wrap": True, "valign": "top"})
        sheet.freeze_panes(1, 0)
        for column, values in enumerate(zip(*grid, strict=True)):
            sheet.set_column(column, column, min(max(len(as_text(one)) for one in values) + 2, 60), wrapped)
            for row, value in enumerate(values):
                if isinstance(value, int | float):
                    sheet.write(row, column, value)
                elif text := printable(as_text(value)):
                    shown = text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 6]} [cut]"
                    sheet.write_string(row, column, shown)
            for row, listed in enumerate(choices.get(str(values[0]), ()), 1):
                sheet.data_validation(row, column, row, column, {"validate": "list", "source": list(listed)})
    return data.getvalue()
