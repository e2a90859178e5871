"""Read answers that were made elsewhere."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue

from receipts.corpus.normalise import spelt_as
from receipts.corpus.read import locate
from receipts.corpus.records import record_of, respell
from receipts.domain.answer import NEITHER, Answer, Claim, Failure, FailureKind
from receipts.domain.base import Name, Record
from receipts.domain.call import now
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus
from receipts.domain.errors import Fault, FaultyInputError
from receipts.domain.run import Attempt, Passage
from receipts.files.json_objects import Numbered
from receipts.files.text import json_lines
from receipts.files.values import as_text, column_key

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
    from receipts.files.tables import read_table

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


_BLANK_CLAIM = {"text": "", "source": "", "quote": "", "favours": NEITHER}


class _Envelope(Record):
    """The keys of a line that are not the answer itself."""

    case: Name
    model: Name | None = None
    repeat: int = Field(default=0, ge=0, le=999)
    memory: JsonValue = None
    transcript: JsonValue = None

    def context(self) -> tuple[Passage, ...]:
        parts = {"memory": self.memory, "transcript": self.transcript}
        return tuple(
            Passage.model_validate({"route": route, "text": _as_text(item)})
            for route, value in parts.items()
            for item in (value if isinstance(value, list) else [value])
            if item
        )


def locate_answers(answers: str | Path, corpus: str | Path) -> Path:
    """A file, or the name of one in the corpus's folder."""
    path = Path(answers).expanduser()
    return beside if not path.exists() and (beside := locate(corpus) / path).is_file() else path


def read_answers(path: Path, corpus: Corpus, default_model: str) -> dict[str, list[Attempt]]:
    """The answers by model. Any fault refuses the file, so that no answer is dropped unseen."""
    file = str(path)
    faults: list[Fault] = []
    rows = answer_rows(path, faults)
    for line, row in rows:
        faults.extend(
            Fault(file, line, *problem) for problem in respell(_Envelope, row) + respell(Answer, row)
        )
    faults.extend(renamed_fields(rows, file))
    by_model: dict[str, list[Attempt]] = {}
    seen: dict[tuple[str, str, int], int] = {}
    cases = _cases_by_spelling(corpus)
    for line, row in rows:
        envelope = record_of(_Envelope, row, file, line, faults)
        case = (cases.get(envelope.case) or cases.get(envelope.case.casefold())) if envelope else None
        if envelope and not case:
            faults.append(
                Fault(file, line, "case", f"{envelope.case!r} is not in the corpus {corpus.info.name}")
            )
        answer = _answer(row, case, list(corpus.info.levers), file, line, faults)
        if envelope is None or case is None:
            continue
        model = envelope.model or default_model
        if (key := (model, case.id, envelope.repeat)) in seen:
            message = f"{model} already answers {case.id!r} on line {seen[key]}; give each its own `repeat`"
            faults.append(Fault(file, line, "case", message))
        seen.setdefault(key, line)
        by_model.setdefault(model, []).append(_attempt(envelope, case, answer))
    if not by_model and not faults:
        faults.append(Fault(file, None, "", "there are no answers"))
    if faults:
        raise FaultyInputError("the answers file", faults)
    return by_model


def _cases_by_spelling(corpus: Corpus) -> dict[str, Case | None]:
    """By id, and by its lower case where only one id has that."""
    folded: dict[str, Case | None] = {}
    for case in corpus.cases:
        key = case.id.casefold()
        folded[key] = None if key in folded else case
    return {**folded, **corpus.cases_by_id}


def _answer(
    row: dict[str, Any], case: Case | None, levers: list[str], file: str, line: int, faults: list[Fault]
) -> Answer | None:
    """None if the row is faulty, or says that the model gave no verdict."""
    if row.get("verdict", "absent") in (None, ""):
        return None
    options = case.options if case else ()
    fields = row | {"probability": probability(row.get("probability"))}
    if "verdict" in row:
        fields["verdict"] = spelt_as(row["verdict"], options)
    if isinstance(claims := row.get("claims"), list):
        fields["claims"] = [_with_blanks(c, options) if isinstance(c, dict) else c for c in claims]
    answer = record_of(Answer, fields, file, line, faults)
    try:
        return answer.spelled_as(options, levers) if answer and case else None
    except ValueError as error:
        faults.append(Fault(file, line, "", str(error)))
        return None


def _with_blanks(claim: dict[str, Any], options: tuple[str, ...]) -> dict[str, Any]:
    """A claim without its source or quote is a bad receipt to be graded, not a bad file."""
    claim = _BLANK_CLAIM | {key: value for key, value in claim.items() if value not in (None, "")}
    return claim | {"favours": spelt_as(claim["favours"], (*options, NEITHER))}


def _attempt(envelope: _Envelope, case: Case, answer: Answer | None) -> Attempt:
    return Attempt(
        case=case.id,
        repeat=envelope.repeat,
        answer=answer,
        failure=None if answer else Failure(kind=FailureKind.EMPTY, detail="the answer has no verdict"),
        context=envelope.context(),
        at=now(),
    )


def _as_text(item: JsonValue) -> str:
    """A turn keeps its role, by which the audit tells the model's own words from what it was given."""
    return item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
