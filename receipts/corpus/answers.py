"""Read answers as people and models write them: from files, from lists, and from replies."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue, ValidationError
from pydantic_core import to_jsonable_python

from receipts.corpus.records import record_of, respell
from receipts.domain.answer import NEITHER, Answer, Claim, Failure, FailureKind
from receipts.domain.base import Name, Record
from receipts.domain.call import now
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.run import Attempt, Passage
from receipts.domain.validation import problems
from receipts.files.json_objects import Numbered
from receipts.files.tables import read_table
from receipts.files.text import json_lines
from receipts.files.values import as_text, column_key

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".yaml", ".yml")
_COLUMNS = ("case", "model", "repeat", *Answer.model_fields)
_NO_NUMBER = ("", "n/a", "na", "nan", "none", "null")
_REPLY_KEYS = ("reply", "answer", "response", "completion", "output", "text")
_BLANK_CLAIM = {"text": "", "source": "", "quote": "", "favours": NEITHER}

Answers = str | Path | Iterable[Mapping[str, Any]]
"""A file of answers, or its lines as dicts."""
ReplyReader = Callable[[str, Case], Answer | Failure]


def tidied(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return an answer's fields in their plain form, from any form that a person could read.

    A claim that owns up to having no source or quote is a bad receipt, not an unreadable answer.
    """
    fields = dict(row)
    if len(fields) == 1 and isinstance(inner := next(iter(fields.values())), dict) and "verdict" in inner:
        fields = dict(inner)
    fields |= {key: _decoded(fields[key]) for key in ("claims", "mechanism") if key in fields}
    if isinstance(claims := fields.get("claims"), list | dict):
        fields["claims"] = [_decoded(claim) for claim in (claims if isinstance(claims, list) else [claims])]
    respell(Answer, fields)
    for claim in fields["claims"] if isinstance(fields.get("claims"), list) else ():
        if isinstance(claim, dict):
            claim |= {key: "" for key in ("source", "quote") if claim.get(key) is None}
    if isinstance(mechanism := fields.get("mechanism"), dict) and not any(mechanism.values()):
        fields["mechanism"] = None
    if isinstance(argument := fields.get("argument"), list) and all(isinstance(x, str) for x in argument):
        fields["argument"] = "\n".join(argument)
    return fields | {"probability": _probability(fields.get("probability"))}


def _decoded(value: Any) -> Any:
    """Return the object or list that a string of JSON holds, or else a copy of the value."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            return json.loads(value)
    return dict(value) if isinstance(value, dict) else value


def _probability(value: Any) -> Any:
    """Read `70%`, `0,7` and `70` as 0.7, and `n/a` as none. `7` could be out of 10, so it stays invalid."""
    if not isinstance(value, str | int | float):
        return value
    text = as_text(value).casefold().strip("*~≈ ")
    if not (found := re.fullmatch(r"(\d*[.,]?\d+)\s*(%|percent)?", text)):
        return None if text in _NO_NUMBER else text
    number = value if isinstance(value, float) else float(found[1].replace(",", "."))
    return number / 100 if found[2] or number >= 10 else number


def answer_in(row: Mapping[str, Any]) -> Any:
    """Return the part of a line that is the answer: the line itself, or the text or dict under `reply`."""
    return row if "verdict" in row else next((row[key] for key in _REPLY_KEYS if key in row), row)


def passages_in(row: Mapping[str, Any]) -> tuple[Passage, ...]:
    """Return a line's `memory` and `transcript`, for the audit."""
    return tuple(
        Passage.model_validate({"route": route, "text": _as_text(item)})
        for route in ("memory", "transcript")
        for item in (row[route] if isinstance(row.get(route), list) else [row.get(route)])
        if item
    )


def _renamed_fields(rows: Sequence[Numbered], file: str) -> Iterator[Fault]:
    """Report a field that the whole file calls by another name, which would fail every answer."""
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


def _table_rows(path: Path, faults: list[Fault], encoding: str | None) -> Iterator[Numbered]:
    """Yield one answer for each row. In a spreadsheet, `claims` and `mechanism` are cells of JSON."""
    table = read_table(path, _COLUMNS, encoding=encoding)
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


class _Envelope(Record):
    """The keys of a line that are not the answer itself."""

    case: Name
    model: Name | None = None
    repeat: int = Field(default=0, ge=0, le=999)
    memory: JsonValue = None
    transcript: JsonValue = None


def read_answers(
    answers: Answers,
    corpus: Corpus,
    default_model: str,
    read_reply: ReplyReader | None = None,
    encoding: str | None = None,
) -> dict[str, list[Attempt]]:
    """Return the answers by model.

    A faulty line refuses the whole file, so that no answer is dropped unseen. A raw reply that `read_reply`
    cannot read is no fault of the file: it is a failure of that answer.
    """
    faults: list[Fault] = []
    file, rows = _rows(answers, faults, encoding)
    for line, row in rows:
        misspelt = respell(_Envelope, row) + respell(Answer, row)
        faults.extend(Fault(file, line, *problem) for problem in misspelt)
    faults.extend(_renamed_fields(rows, file))
    by_model: dict[str, list[Attempt]] = {}
    seen: dict[tuple[str, str, int], int] = {}
    cases = _cases_by_spelling(corpus)
    for line, row in rows:
        if (envelope := record_of(_Envelope, row, file, line, faults)) is None:
            continue
        if (case := cases.get(envelope.case) or cases.get(envelope.case.casefold())) is None:
            message = f"{envelope.case!r} is not in the corpus {corpus.info.name}"
            faults.append(Fault(file, line, "case", message))
            continue
        model = envelope.model or default_model
        if (key := (model, case.id, envelope.repeat)) in seen:
            message = f"{model} already answers {case.id!r} on line {seen[key]}; give each its own `repeat`"
            faults.append(Fault(file, line, "case", message))
        seen.setdefault(key, line)
        try:
            found = _answer(answer_in(row), case, corpus, read_reply)
        except ValueError as error:
            named = problems(error) if isinstance(error, ValidationError) else [("", str(error))]
            faults.extend(Fault(file, line, *problem) for problem in named)
            continue
        outcome: dict[str, Any] = {"failure" if isinstance(found, Failure) else "answer": found}
        attempt = Attempt(case=case.id, repeat=envelope.repeat, context=passages_in(row), at=now(), **outcome)
        by_model.setdefault(model, []).append(attempt)
    if not by_model and not faults:
        faults.append(Fault(file, None, "", "there are no answers"))
    if faults:
        raise FaultyInputError("the answers file" if file != "answers" else "the list of answers", faults)
    return by_model


def _rows(answers: Answers, faults: list[Fault], encoding: str | None) -> tuple[str, list[Numbered]]:
    """Return a name for the answers in messages, and their numbered rows."""
    if isinstance(answers, str | Path):
        read = _table_rows if Path(answers).suffix.lower() in _TABLE_SUFFIXES else json_lines
        return str(answers), list(read(Path(answers), faults, encoding))
    listed = [answers] if isinstance(answers, Mapping) or not isinstance(answers, Iterable) else list(answers)
    if not all(isinstance(row, Mapping) for row in listed):
        raise InputError('each answer must be a dict that names its case: {"case": …, "answer": …}')
    return "answers", list(enumerate(to_jsonable_python(list(map(dict, listed)), fallback=str), 1))


def _cases_by_spelling(corpus: Corpus) -> dict[str, Case | None]:
    """Return the cases by id, and by the lower-case id where only one case has it."""
    folded: dict[str, Case | None] = {}
    for case in corpus.cases:
        key = case.id.casefold()
        folded[key] = None if key in folded else case
    return {**folded, **corpus.cases_by_id}


def _answer(given: Any, case: Case, corpus: Corpus, read_reply: ReplyReader | None) -> Answer | Failure:
    """Return the answer, or why the model gave none. ValueError if its fields are faulty."""
    if not isinstance(given, dict):
        if read_reply is None:
            raise ValueError("a raw reply is not read here; give the answer's fields")
        return read_reply("" if given is None else _as_text(given), case)
    if given.get("verdict", "absent") in (None, ""):
        return Failure(kind=FailureKind.EMPTY, detail="the answer has no verdict")
    fields = tidied(given)
    for claim in fields["claims"] if isinstance(fields.get("claims"), list) else ():
        if isinstance(claim, dict):
            claim |= {key: blank for key, blank in _BLANK_CLAIM.items() if claim.get(key) in (None, "")}
    return Answer.model_validate(fields).spelled_as(case.options, list(corpus.info.levers))


def _as_text(item: JsonValue) -> str:
    """Return a turn as text. It keeps its role, so the audit can tell who said it."""
    return item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
