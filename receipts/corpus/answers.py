"""Read answers as people and models write them: from files, from lists, and from replies."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue, ValidationError
from pydantic_core import to_jsonable_python

from receipts.corpus.records import faults_at, record_of, respell
from receipts.domain.answer import NEITHER, Answer, Claim, Failure, FailureKind
from receipts.domain.base import Name, Record, problems
from receipts.domain.call import now
from receipts.domain.corpus import Case, Corpus
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.run import Attempt, Passage
from receipts.files.parsing import Numbered
from receipts.files.tables import TABLE_SUFFIXES, as_text, column_key, read_table
from receipts.files.text import json_lines

_NO_NUMBER = ("", "n/a", "na", "nan", "none", "null")
_REPLY_KEYS = ("reply", "answer", "response", "completion", "output", "text")

Answers = str | Path | Iterable[Mapping[str, Any] | Answer] | Mapping[str, Any]
"""A file of answers, its lines as dicts or `Answer` objects, or a dict from case id to answer."""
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
    for claim in _claims(fields):
        claim |= {key: "" for key in ("source", "quote") if claim.get(key) is None}
        claim["source"] = _joined(claim["source"], ", ")
    if isinstance(mechanism := fields.get("mechanism"), dict) and not any(mechanism.values()):
        fields["mechanism"] = None
    if "argument" in fields:
        fields["argument"] = _joined(fields["argument"], "\n")
    fields["probability"] = read_probability(fields.get("probability"))
    return {key: value for key, value in fields.items() if key not in _Envelope.model_fields}


def _claims(fields: Mapping[str, Any]) -> list[dict[str, Any]]:
    claims = fields.get("claims")
    return [claim for claim in claims if isinstance(claim, dict)] if isinstance(claims, list) else []


def _joined(value: Any, separator: str) -> Any:
    is_texts = isinstance(value, list) and all(isinstance(item, str) for item in value)
    return separator.join(value) if is_texts else value


def _decoded(value: Any) -> Any:
    """Return the object or list that a string of JSON holds, or else a copy of the value."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            return json.loads(value)
    return dict(value) if isinstance(value, dict) else value


def read_probability(value: Any) -> Any:
    """Read `70%`, `0,7` and `70` as 0.7, and `n/a` as none. `7` could be out of 10, so it stays invalid."""
    if not isinstance(value, str | int | float):
        return value
    text = unicodedata.normalize("NFKC", as_text(value)).casefold().strip("*_`~≈ ")
    if not (found := re.fullmatch(r"(?:about )?(\d*[.,]?\d+)\s*(%|per ?cent)?", text)):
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
    used = {key: line for line, row in reversed(rows) for claim in _claims(row) for key in claim}
    others, missing = used.keys() - Claim.model_fields, Claim.model_fields.keys() - used
    if others and missing:
        lacking, spare = (" or ".join(f"`{key}`" for key in sorted(keys)) for keys in (missing, others))
        message = f"no claim has {lacking}; should {spare} be renamed?"
        yield Fault(file, min(used.values()), "claims", message)
    holders = ((line, key) for line, row in rows for key, value in row.items() if _holds_quotes(key, value))
    if not any("claims" in row for _, row in rows) and (holder := next(holders, None)):
        yield Fault(file, *holder, "is not read; an answer's claims go in a list named `claims`")


def _holds_quotes(key: str, value: Any) -> bool:
    inner = value[0] if isinstance(value, list) and value and isinstance(value[0], dict) else ()
    return key not in ("memory", "transcript") and any("quote" in column_key(name) for name in (key, *inner))


def _table_rows(path: Path, faults: list[Fault], encoding: str | None) -> Iterator[Numbered]:
    """Yield one answer for each row. In a spreadsheet, `claims` and `mechanism` are cells of JSON."""
    table = read_table(path, Answer.model_fields, encoding=encoding)
    for row in table.rows:
        answer = {key: row.cells.get(key) for key in table.columns}
        for key in answer.keys() & {"claims", "mechanism"}:
            answer[key] = None if answer[key] == "null" else _decoded(answer[key])
            if isinstance(answer[key], str):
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
        faults += faults_at(file, line, dict.fromkeys(respell(_Envelope, row) + respell(Answer, row)))
    faults.extend(_renamed_fields(rows, file))
    by_model: dict[str, list[Attempt]] = {}
    seen: dict[tuple[str, str, int], int] = {}
    uses = Counter(case.id.casefold() for case in corpus.cases)
    cases = {one.id.casefold(): one for one in corpus.cases if uses[one.id.casefold()] == 1}
    for line, row in rows:
        envelope, found = record_of(_Envelope, row)
        case = envelope and (corpus.cases_by_id.get(envelope.case) or cases.get(envelope.case.casefold()))
        if envelope and not case:
            found.append(("case", f"{envelope.case!r} is not in the corpus {corpus.info.name}"))
        elif envelope and case:
            model, repeat = envelope.model or default_model, envelope.repeat
            if first := seen.get((model, case.id, repeat)):
                remedy = "give each its own `repeat`"
                found.append(("case", f"{model} already answers {case.id!r} on line {first}; {remedy}"))
            seen.setdefault((model, case.id, repeat), line)
            try:
                answer = _answer(answer_in(row), case, corpus, read_reply)
                outcome: dict[str, Any] = {"failure" if isinstance(answer, Failure) else "answer": answer}
                attempt = Attempt(case=case.id, repeat=repeat, context=passages_in(row), at=now(), **outcome)
                by_model.setdefault(model, []).append(attempt)
            except ValueError as error:
                found += problems(error) if isinstance(error, ValidationError) else [("", str(error))]
        faults += faults_at(file, line, found)
    if faults or not by_model:
        subject = "the answers file" if file != "answers" else "the list of answers"
        raise FaultyInputError(subject, faults or [Fault(file, None, "", "there are no answers")])
    return by_model


def _rows(answers: Answers, faults: list[Fault], encoding: str | None) -> tuple[str, list[Numbered]]:
    """Return a name for the answers in messages, and their numbered rows."""
    if isinstance(answers, str | Path):
        read = _table_rows if Path(answers).suffix.lower() in TABLE_SUFFIXES else json_lines
        return str(answers), list(read(Path(answers), faults, encoding))
    if isinstance(answers, Mapping) and answers.keys().isdisjoint({"case", "verdict"}):
        answers = [{"case": case, "answer": answer} for case, answer in answers.items()]
    is_one = isinstance(answers, Mapping | Answer) or not isinstance(answers, Iterable)
    return "answers", list(enumerate(map(_as_row, [answers] if is_one else answers), 1))


def _as_row(given: object) -> dict[str, Any]:
    if not isinstance(given, Mapping | Answer):
        raise InputError('each answer must be a dict that names its case: {"case": …, "answer": …}')
    row = {key: value.id if isinstance(value, Case) else value for key, value in dict(given).items()}
    return dict(to_jsonable_python(row, fallback=str))


def _answer(given: Any, case: Case, corpus: Corpus, read_reply: ReplyReader | None) -> Answer | Failure:
    """Return the answer, or why the model gave none. Raises ValueError if its fields are faulty."""
    if not isinstance(given, dict):
        if read_reply is None:
            raise ValueError("a raw reply is not read here; give the answer's fields")
        return read_reply("" if given is None else _as_text(given), case)
    if given.get("verdict", "absent") in (None, ""):
        return Failure(kind=FailureKind.EMPTY, detail="the answer has no verdict")
    fields = tidied(given)
    for claim in _claims(fields):
        claim |= {"text": claim.get("text") or "", "favours": as_text(claim.get("favours")) or NEITHER}
    return Answer.model_validate(fields).spelled_as(case.options, list(corpus.info.levers))


def _as_text(item: JsonValue) -> str:
    """Return a turn as text. It keeps its role, so the audit can tell who said it."""
    return item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
