"""Read answers that were made elsewhere."""

import json
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue

from receipts.corpus.files import json_lines
from receipts.corpus.read import locate
from receipts.corpus.records import validate
from receipts.domain.answer import NEITHER, Answer, Failure, FailureKind
from receipts.domain.base import Name, Record
from receipts.domain.call import now
from receipts.domain.corpus import Corpus
from receipts.domain.errors import Fault, FaultyInputError
from receipts.domain.run import Attempt, Passage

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
    faults: list[Fault] = []
    by_model: dict[str, list[Attempt]] = {}
    seen: dict[tuple[str, str, int], int] = {}
    for line, row in json_lines(path, faults):
        envelope = validate(_Envelope, row, str(path), line, faults)
        silent = "verdict" in row and row["verdict"] is None
        answer = None if silent else validate(Answer, _with_blanks(row), str(path), line, faults)
        if envelope is None:
            continue
        model = envelope.model or default_model
        first = seen.setdefault((model, envelope.case, envelope.repeat), line)
        if first != line:
            message = f"{model} already answers {envelope.case!r} on line {first}; give each its own `repeat`"
            faults.append(Fault(str(path), line, "case", message))
        try:
            by_model.setdefault(model, []).append(_attempt(envelope, answer, corpus))
        except ValueError as error:
            faults.append(Fault(str(path), line, "", str(error)))
    if not by_model and not faults:
        faults.append(Fault(str(path), None, "", "there are no answers"))
    if faults:
        raise FaultyInputError("the answers file", faults)
    return by_model


def _attempt(envelope: _Envelope, answer: Answer | None, corpus: Corpus) -> Attempt:
    case = corpus.cases_by_id.get(envelope.case)
    if case is None:
        raise ValueError(f"case: {envelope.case!r} is not in the corpus {corpus.info.name}")
    return Attempt(
        case=case.id,
        repeat=envelope.repeat,
        answer=answer.spelled_as(case.options, list(corpus.info.levers)) if answer else None,
        failure=None if answer else Failure(kind=FailureKind.EMPTY, detail="the answer has no verdict"),
        context=envelope.context(),
        at=now(),
    )


def _with_blanks(row: dict[str, Any]) -> dict[str, Any]:
    """A claim without its source or quote is a bad receipt to be graded, not a bad file."""
    row = _without_nulls(row)
    if isinstance(claims := row.get("claims"), list):
        row["claims"] = [_BLANK_CLAIM | _without_nulls(c) if isinstance(c, dict) else c for c in claims]
    return row


def _without_nulls(row: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in row.items() if value is not None}


def _as_text(item: JsonValue) -> str:
    if isinstance(item, dict) and isinstance(content := item.get("content"), str):
        return content
    return item if isinstance(item, str) else json.dumps(item, ensure_ascii=False)
