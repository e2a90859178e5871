"""Whole answers that are labelled sound, flawed or open, to measure a judge against."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from receipts.corpus.answers import tidied
from receipts.corpus.read import load_corpus
from receipts.corpus.shipped import shipped
from receipts.domain.answer import Answer
from receipts.domain.context import CaseContext
from receipts.domain.corpus import Corpus
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.validation import problems
from receipts.files.rows import Row, Table
from receipts.files.tables import read_table
from receipts.files.values import as_text, column_key
from receipts.review.labelled import COLUMNS as CLAIM_COLUMNS
from receipts.review.labelled import NO, YES

SOUND, FLAWED, OPEN = "sound", "flawed", "open"
SHIPPED = "the model-labelled answers that ship"

COLUMNS = ("label", "corpus", "answer", *Answer.model_fields, *CLAIM_COLUMNS)
_LABELS = {OPEN: OPEN} | dict.fromkeys((SOUND, "defended", *YES), SOUND)
_LABELS |= dict.fromkeys((FLAWED, "unsound", "undefended", *NO), FLAWED)


@dataclass(frozen=True)
class LabelledAnswer:
    place: str
    """Its file and line."""
    label: str
    kind: str
    answer: Answer
    context: CaseContext
    corpus: Corpus


def holds_answers(table: Table) -> bool:
    """Return whether a labelled file holds whole answers, and not single claims."""
    names = table.columns.keys()
    return {"verdict", "claims"} <= names or ("answer" in names and not names & {"claim", "quote"})


def shipped_answers() -> list[LabelledAnswer]:
    files = sorted((shipped("corpora") / "labelled-answers").glob("*.jsonl"))
    return [each for file in files for each in read_labelled_answers(read_table(file, COLUMNS), None)]


def read_labelled_answers(table: Table, given: Corpus | None) -> list[LabelledAnswer]:
    """Read every labelled row, or raise FaultyInputError. `given` is for rows that name no other corpus."""
    if "label" not in table.columns:
        raise InputError(f"{table.file} has no column for the labels: name one label, with sound or flawed")
    answers, faults, find = [], [], cache(lambda name: _corpus(name, Path(table.file), given))
    for row in table.rows:
        try:
            answers += _labelled(row, f"{Path(table.file).name}:{row.line}", find)
        except ValueError as error:
            named = problems(error) if isinstance(error, ValidationError) else [("", str(error))]
            faults += (Fault(table.file, row.line, *problem) for problem in named)
    if faults:
        raise FaultyInputError(table.file, faults)
    if not answers:
        raise InputError(f"{table.file} holds no labelled answer")
    return answers


def _labelled(row: Row, place: str, find: Callable[[str], Corpus]) -> Iterator[LabelledAnswer]:
    if not (label := row.text("label")):
        return
    if column_key(label) not in _LABELS or label.startswith("-"):
        raise ValueError(f"the label {label!r} is not one of {SOUND}, {FLAWED}, {OPEN}")
    label, corpus = _LABELS[column_key(label)], find(row.text("corpus"))
    fields = row.cells.get("answer", row.cells)
    if isinstance(fields, str):
        fields = json.loads(fields)
    if not isinstance(fields, dict):
        raise ValueError("`answer` must be a JSON object")
    name = as_text(fields.get("case")) or row.text("case")
    if (case := corpus.cases_by_id.get(name)) is None:
        raise ValueError(f"{corpus.info.name} has no case {name!r}; name its corpus with --corpus")
    answer = Answer.model_validate(tidied(fields)).spelled_as(case.options)
    if answer.abstains:
        raise ValueError("an answer without a verdict has nothing to defend")
    kind = row.text("kind").casefold() or label
    yield LabelledAnswer(place, label, kind, answer, CaseContext.of(case, corpus), corpus)


def _corpus(name: str, file: Path, given: Corpus | None) -> Corpus:
    """Find a row's corpus: the one given, a folder beside the file or its folder, or one that ships."""
    if given and name in ("", given.info.name):
        return given
    for folder in (file.parent, file.resolve().parent.parent, shipped("corpora")):
        if (folder / (name or "landmarks") / "cases.jsonl").is_file():
            return load_corpus(folder / (name or "landmarks"))
    if given is None:
        raise ValueError(f"there is no corpus {name!r} beside the file; give its folder with --corpus")
    return given
