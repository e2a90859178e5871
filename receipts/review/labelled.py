"""Claims that someone has labelled as supported or not, to measure a judge against."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from receipts.corpus.answers import read_answers
from receipts.domain.base import digest_text
from receipts.domain.case import Case
from receipts.domain.context import CaseContext
from receipts.domain.corpus import Corpus
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.source import Source
from receipts.files.rows import Row, Table
from receipts.files.tables import read_table
from receipts.files.values import as_text, column_key
from receipts.grading.judges import Receipt
from receipts.text.quotes import find_quote

HONEST = "honest"

_CLAIM = ("claim", "text", "claim_text", "statement", "hypothesis")
_LABEL = ("supported", "support", "label")
_SOURCE_TEXT = ("source_text", "evidence", "passage", "context", "premise")
_GROUP = ("group", "pmcid", "pmid", "doi", "source_id")
COLUMNS = (*_CLAIM, *_LABEL, *_SOURCE_TEXT, *_GROUP, "quote", "case", "source", "kind", "title", "question")

YES = ("true", "yes", "y", "1", "1_0", "pass", "ok", "supported", "supports")
NO = ("false", "no", "n", "0", "0_0", "fail", "unsupported", "not_supported")
_SOUND_KINDS = (HONEST, "complete", "entailment", "entailed")
_UNSOUND_KINDS = (
    *("forged", "number", "direction", "overreach", "swap", "unrelated", "hindsight"),
    *("contradicted", "contradiction", "refutes", "neutral", "not_enough_info"),
    *("partial", "incomplete", "missing"),
)
_LABELS = dict.fromkeys((*YES, *_SOUND_KINDS), True) | dict.fromkeys((*NO, *_UNSOUND_KINDS), False)
_ADDRESS_LINE = re.compile(r"\A(?:\[\d+\] *)?https?://\S+\s*\n")


@dataclass(frozen=True)
class LabelledClaim:
    receipt: Receipt
    supported: bool
    kind: str
    group: str
    """Claims on one source are not independent."""
    context: CaseContext | None = None
    """Where the claim belongs to a case, hindsight can be checked too."""
    misquoted: bool = False


def landmark_claims(corpus: Corpus, folder: Path) -> Iterator[LabelledClaim]:
    """Yield the claims of the example answers, which are honest, and then the forged ones."""
    for attempts in read_answers(folder / "example-answers.jsonl", corpus, "example").values():
        for attempt in attempts:
            for claim in attempt.answer.claims if attempt.answer else ():
                cells = {"case": attempt.case, "kind": HONEST} | claim.model_dump()
                yield _labelled(Row(0, cells), HONEST, corpus)
    yield from read_labelled(read_table(folder / "forged-claims.jsonl", COLUMNS), corpus)


def read_labelled(table: Table, corpus: Corpus) -> list[LabelledClaim]:
    """Read every labelled row. `corpus` is for rows that cite a case's source instead of giving its text."""
    _require(table, _CLAIM, "the claims")
    label_column = _require(table, (*_LABEL, "kind"), "the labels")
    claims, faults = [], []
    for row in table.rows:
        try:
            if label := row.text(label_column):
                claims.append(_labelled(row, label, corpus))
        except ValueError as error:
            faults.append(Fault(table.file, row.line, "", str(error)))
    if faults:
        raise FaultyInputError(table.file, faults)
    if not claims:
        raise InputError(f"{table.file} holds no labelled claim")
    return claims


def _require(table: Table, names: Sequence[str], what: str) -> str:
    if found := next((name for name in names if name in table.columns), None):
        return found
    raise InputError(
        f"{table.file} has no column for {what}: name one {names[0]}. "
        f"It has: {', '.join(table.columns.values()) or 'nothing'}"
    )


def _labelled(row: Row, label: str, corpus: Corpus) -> LabelledClaim:
    key = column_key(label)
    if key not in _LABELS or label.startswith("-"):
        raise ValueError(f"the label {label!r} is not known; give a column `supported`, with yes or no")
    if not (claim := _first(row, _CLAIM)):
        raise ValueError("the claim is blank")
    supported, quote = _LABELS[key], row.text("quote")
    case = _case_of(row, corpus)
    context = CaseContext.of(case, corpus) if case else None
    source = _cited(row.text("source"), context, corpus) if context else _given(row, quote)
    match = find_quote(quote, source.text)
    spans = ((0, len(quote)),) if quote == source.text else match.spans
    plain_kind = "supported" if supported else "not supported"
    return LabelledClaim(
        Receipt(claim, quote, source, spans, case.question if case else row.text("question")),
        supported,
        kind=row.text("kind").casefold() or (plain_kind if key in (*YES, *NO) else label.casefold()),
        group=_first(row, _GROUP) or digest_text(source.text),
        context=context,
        misquoted=bool(quote and not spans and find_quote(quote, source.title).problem),
    )


def _case_of(row: Row, corpus: Corpus) -> Case | None:
    name = row.text("case")
    if not name or not row.text("source") or _first(row, _SOURCE_TEXT):
        return None
    if name not in corpus.cases_by_id:
        raise ValueError(
            f"{corpus.info.name} has no case {name!r}; name its corpus with --corpus, "
            "or give the source's words in a column `source_text`"
        )
    return corpus.cases_by_id[name]


def _cited(citation: str, context: CaseContext, corpus: Corpus) -> Source:
    if source := context.find_shown(citation) or corpus.find_source(citation):
        return source
    raise ValueError(f"{corpus.info.name} has no source {citation[:80]!r}")


def _given(row: Row, quote: str) -> Source:
    """Return the row's own source. `source` may hold its text or only name it. By default, the quote."""
    named = row.text("source")
    holds_text = not quote or find_quote(quote, named).problem is None
    if not (text := _first(row, _SOURCE_TEXT) or (named if holds_text else quote)):
        raise ValueError(
            "there is nothing to hold the claim against; give a `quote`, a `source_text` or both"
        )
    return Source(id="given", title=row.text("title"), text=text, published=None)


def _first(row: Row, names: Sequence[str]) -> str:
    """Return the first filled cell. A list of passages is joined, without the address that may head each."""
    for cell in (row.cells[name] for name in names if name in row.cells):
        passages = cell if isinstance(cell, list) else [cell]
        if text := "\n\n".join(_ADDRESS_LINE.sub("", as_text(each)) for each in passages).strip():
            return text
    return ""
