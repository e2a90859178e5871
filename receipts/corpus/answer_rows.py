"""The rows of an answers file, with keys and values as the records spell them."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from receipts.corpus.files import json_lines
from receipts.corpus.json_text import Numbered
from receipts.corpus.values import as_text, column_key
from receipts.domain.answer import Answer, Claim
from receipts.domain.errors import Fault

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".yaml", ".yml")
_COLUMNS = ("case", "model", "repeat", *Answer.model_fields)
_NO_NUMBER = ("", "n/a", "na", "nan", "none", "null")


def answer_rows(path: Path, faults: list[Fault]) -> list[Numbered]:
    if path.suffix.lower() in _TABLE_SUFFIXES:
        return list(_table_rows(path, faults))
    return list(json_lines(path, faults))


def probability(value: Any) -> Any:
    """`70%` and `0,7` are 0.7, and `n/a` is none. Anything else is left for the record to judge."""
    if not isinstance(value, str | bool):
        return value
    text = as_text(value).casefold()
    if found := re.fullmatch(r"(\d*[.,]?\d+)\s*(%?)", text):
        return float(found[1].replace(",", ".")) / (100 if found[2] else 1)
    return None if text in _NO_NUMBER else text


def renamed_fields(rows: Sequence[Numbered], file: str) -> Iterator[Fault]:
    """A field that a whole file calls by another name would fail every answer for want of it."""
    claims = [
        (line, claim)
        for line, row in rows
        if isinstance(row.get("claims"), list)
        for claim in row["claims"]
        if isinstance(claim, dict)
    ]
    used = {key for _, claim in claims for key in claim}
    if (others := sorted(used - Claim.model_fields.keys())) and (missing := Claim.model_fields.keys() - used):
        message = f"no claim has {_listed(sorted(missing))}; should {_listed(others)} be renamed?"
        yield Fault(file, claims[0][0], "claims", message)
    if not any("claims" in row for _, row in rows):
        for line, row in rows:
            if holders := [key for key, value in row.items() if _holds_quotes(key, value)]:
                yield Fault(
                    file, line, holders[0], "is not read; an answer's claims go in a list named `claims`"
                )
                return


def _holds_quotes(key: str, value: Any) -> bool:
    inner = value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else ()
    return key not in ("memory", "transcript") and any("quote" in column_key(name) for name in (key, *inner))


def _listed(names: Sequence[str]) -> str:
    return " or ".join(f"`{name}`" for name in names)


def _table_rows(path: Path, faults: list[Fault]) -> Iterator[Numbered]:
    """One answer to a row. In a spreadsheet, `claims` and `mechanism` are cells of JSON."""
    from receipts.corpus.tables import read_table

    table = read_table(path, _COLUMNS)
    for row in table.rows:
        answer = {key: row.cells.get(key) for key in table.columns}
        for key in ("claims", "mechanism"):
            try:
                if isinstance(cell := answer.get(key), str):
                    answer[key] = json.loads(cell)
            except (ValueError, RecursionError):
                faults.append(Fault(str(path), row.line, key, "the cell must hold JSON"))
                answer[key] = None
        yield row.line, answer
