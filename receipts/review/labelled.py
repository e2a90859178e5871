"""Read the claims and whole answers that someone has labelled, to measure a judge against."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from receipts.corpus.answers import read_answers, tidied
from receipts.corpus.read import load_corpus, shipped
from receipts.domain.answer import Answer
from receipts.domain.base import digest_text, problems
from receipts.domain.corpus import CaseContext, Corpus, Source, group_of
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.files.tables import Row, Table, as_text, column_key, read_table
from receipts.grading.judges import Receipt
from receipts.text.quotes import find_quote

SOUND, FLAWED, OPEN = "sound", "flawed", "open"
SHIPPED_FILE = "labelled-answers/heldout.jsonl"
"""The answers in `corpora/` that `calibrate` uses by default."""

_CLAIM = ("claim", "text", "claim_text", "statement", "hypothesis")
_LABEL = ("supported", "support", "label", "kind")
_SOURCE_TEXT = ("source_text", "evidence", "passage", "context", "premise")
_GROUP = ("group", "pmcid", "pmid", "doi", "source_id")
_OTHERS = ("quote", "case", "source", "title", "question", "corpus", "answer")
COLUMNS = (*_CLAIM, *_LABEL, *_SOURCE_TEXT, *_GROUP, *_OTHERS, *Answer.model_fields)

_YES = ("true", "yes", "y", "1", "1_0", "pass", "ok", "supported", "supports")
_NO = ("false", "no", "n", "0", "0_0", "fail", "unsupported", "not_supported")
_CLAIM_LABELS = {
    SOUND: (*_YES, "honest", "complete", "entailment", "entailed"),
    FLAWED: (
        *(
            *_NO,
            "forged",
            "number",
            "direction",
            "overreach",
            "swap",
            "unrelated",
            "hindsight",
            "contradicted",
        ),
        *("contradiction", "refutes", "neutral", "not_enough_info", "partial", "incomplete", "missing"),
    ),
}
_ANSWER_LABELS = {
    SOUND: (*_YES, SOUND, "defended"),
    FLAWED: (*_NO, FLAWED, "unsound", "undefended"),
    OPEN: (OPEN,),
}
_ADDRESS_LINE = re.compile(r"\A(?:\[\d+\] *)?https?://\S+\s*\n")


@dataclass(frozen=True)
class Labelled:
    """What is known of a labelled claim or answer. A judge is shown none of it."""

    place: str
    """Its file and line."""
    label: str
    kind: str
    group: str
    """Items on one source or one group of cases are not independent."""


@dataclass(frozen=True)
class LabelledClaim(Labelled):
    receipt: Receipt
    context: CaseContext | None
    """Where the claim belongs to a case, hindsight can be checked too."""
    misquoted: bool


@dataclass(frozen=True)
class LabelledAnswer(Labelled):
    answer: Answer
    context: CaseContext
    corpus: Corpus


L = TypeVar("L", bound=Labelled)


def holds_answers(table: Table) -> bool:
    """Return whether a labelled file holds whole answers, and not single claims."""
    names = table.columns.keys()
    return {"verdict", "claims"} <= names or ("answer" in names and not names & {"claim", "quote"})


def read_labelled_answers(table: Table, given: Corpus | None) -> list[LabelledAnswer]:
    """Read every labelled row, or raise FaultyInputError. `given` is for rows that name no other corpus."""
    find_corpus = cache(lambda name: _corpus(name, Path(table.file), given))
    return _read(table, ("label",), lambda row, place, label: _answer(row, place, label, find_corpus))


def read_labelled_claims(table: Table, corpus: Corpus) -> list[LabelledClaim]:
    """Read every labelled row. `corpus` is for rows that cite a case's source instead of giving its text."""
    _column(table, _CLAIM, "claims")
    return _read(table, _LABEL, lambda row, place, label: _claim(row, place, label, corpus))


def landmark_claims(corpus: Corpus) -> list[LabelledClaim]:
    """Return the claims of the landmarks' example answers, which are honest, and then the forged ones."""
    folder = shipped("corpora") / "landmarks"
    honest = [
        _claim(Row(0, {"case": attempt.case, **dict(claim)}), attempt.case, "honest", corpus)
        for attempt in read_answers(folder / "example-answers.jsonl", corpus, "example").popitem()[1]
        for claim in (attempt.answer.claims if attempt.answer else ())
    ]
    return [*honest, *read_labelled_claims(read_table(folder / "forged-claims.jsonl", COLUMNS), corpus)]


def _read(table: Table, label_names: Sequence[str], read_row: Callable[[Row, str, str], L]) -> list[L]:
    column, items, faults = _column(table, label_names, "labels"), [], list[Fault]()
    for row in table.rows:
        try:
            if label := row.text(column):
                items.append(read_row(row, f"{Path(table.file).name}:{row.line}", label))
        except ValueError as error:
            named = problems(error) if isinstance(error, ValidationError) else [("", str(error))]
            faults += (Fault(table.file, row.line, *problem) for problem in named)
    if faults:
        raise FaultyInputError(table.file, faults)
    if not items:
        raise InputError(f"{table.file} holds no labelled claim or answer")
    return items


def _column(table: Table, names: Sequence[str], what: str) -> str:
    if found := next((name for name in names if name in table.columns), None):
        return found
    present = ", ".join(table.columns.values()) or "nothing"
    raise InputError(f"{table.file} has no column for the {what}: name one {names[0]}. It has: {present}")


def _meaning(label: str, spellings: Mapping[str, Sequence[str]], advice: str) -> str:
    for meaning, known in spellings.items():
        if column_key(label) in known and not label.startswith("-"):
            return meaning
    raise ValueError(f"the label {label!r} is not known; {advice}")


def _context(name: str, corpus: Corpus, advice: str = "") -> CaseContext:
    if name not in corpus.cases_by_id:
        raise ValueError(f"{corpus.info.name} has no case {name!r}; name its corpus with --corpus{advice}")
    return CaseContext.of(corpus.cases_by_id[name], corpus)


def _answer(row: Row, place: str, label: str, find_corpus: Callable[[str], Corpus]) -> LabelledAnswer:
    label = _meaning(label, _ANSWER_LABELS, "give sound, flawed or open")
    corpus, fields = find_corpus(row.text("corpus")), row.cells.get("answer", row.cells)
    fields = json.loads(fields) if isinstance(fields, str) else fields
    if not isinstance(fields, dict):
        raise ValueError("`answer` must be a JSON object")
    context = _context(as_text(fields.get("case")) or row.text("case"), corpus)
    answer = Answer.model_validate(tidied(fields)).spelled_as(context.case.options)
    if answer.abstains:
        raise ValueError("an answer without a verdict has nothing to defend")
    kind, group = row.text("kind").casefold() or label, f"{corpus.info.name}/{group_of(context.case)}"
    return LabelledAnswer(place, label, kind, group, answer, context, corpus)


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


def _claim(row: Row, place: str, label: str, corpus: Corpus) -> LabelledClaim:
    meaning = _meaning(label, _CLAIM_LABELS, "give a column `supported`, with yes or no")
    if not (claim := _first(row, _CLAIM)):
        raise ValueError("the claim is blank")
    quote, cited, context = row.text("quote"), row.text("source"), None
    if row.text("case") and cited and not _first(row, _SOURCE_TEXT):
        context = _context(row.text("case"), corpus, ", or give the source's words in a column `source_text`")
        if not (source := context.find_shown(cited) or corpus.find_source(cited)):
            raise ValueError(f"{corpus.info.name} has no source {cited[:80]!r}")
    else:
        # `source` may hold the source's text, or only name it.
        holds_text = not quote or find_quote(quote, cited).problem is None
        if not (text := _first(row, _SOURCE_TEXT) or (cited if holds_text else quote)):
            raise ValueError(
                "there is nothing to hold the claim against; give `quote`, `source_text` or both"
            )
        source = Source(id="given", title=row.text("title"), text=text, published=None)
    spans = ((0, len(quote)),) if quote == source.text else find_quote(quote, source.text).spans
    plain_kind = "supported" if meaning == SOUND else "not supported"
    kind = row.text("kind") or (plain_kind if column_key(label) in (*_YES, *_NO) else label)
    receipt = Receipt(claim, quote, source, spans, context.case.question if context else row.text("question"))
    misquoted = bool(quote and not spans and find_quote(quote, source.title).problem)
    group = _first(row, _GROUP) or digest_text(source.text)
    return LabelledClaim(place, meaning, kind.casefold(), group, receipt, context, misquoted)


def _first(row: Row, names: Sequence[str]) -> str:
    """Return the first filled cell. A list of passages is joined, without the address that may head each."""
    for cell in (row.cells[name] for name in names if name in row.cells):
        passages = cell if isinstance(cell, list) else [cell]
        if text := "\n\n".join(_ADDRESS_LINE.sub("", as_text(each)) for each in passages).strip():
            return text
    return ""
