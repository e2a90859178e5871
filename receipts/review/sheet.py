"""The spreadsheet that a reviewer fills in. It shows no model's name, no outcome and no checker's status."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from receipts.domain.context import label
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.grade import ClaimGrade, ClaimStatus, ProseStatus
from receipts.domain.source import Source
from receipts.files.rows import Row
from receipts.files.tables import read_table
from receipts.files.values import column_key
from receipts.grading.defence import PROSE_KINDS
from receipts.grading.excerpts import windows
from receipts.review.rulings import Item
from receipts.store import Store

COLUMNS = (
    *("id", "ruling", "note", "choices", "text", "quote", "objection"),
    *("source_title", "source_date", "source_text", "decision_date", "question"),
)
WITHDRAW = "withdraw"

_CLAIM_CHOICES = (ClaimStatus.OK, ClaimStatus.UNSUPPORTED, ClaimStatus.CONTRADICTED, ClaimStatus.HINDSIGHT)
_PROSE_CHOICES = (ProseStatus.OK, *PROSE_KINDS)
_OTHER_SPELLINGS = dict.fromkeys(("okay", "supported", "pass"), "ok") | {"not_supported": "unsupported"}
_AROUND_A_QUOTE = 4_000
_FOR_ALL_SOURCES = 24_000
"""Characters, well within what a spreadsheet's cell holds."""


@dataclass(frozen=True)
class Entry:
    """A filled row."""

    id: str
    status: str | None
    """None withdraws an earlier ruling."""
    note: str


@dataclass(frozen=True)
class Sheet:
    entries: Sequence[Entry]
    blank: int


def distance_from_doubt(item: Item) -> float:
    """Smaller is a closer call. Passes and failures lie mixed, so a row's place does not give its status."""
    finding = item.finding
    if item.is_mechanical:
        return 0.7
    if finding.status == ClaimStatus.UNCHECKED:
        return 0
    if isinstance(finding, ClaimGrade) and finding.support is not None:
        return abs(finding.support - 0.5)
    if finding.status != ClaimStatus.OK:
        return 0.25  # A rule gives no score, and its objections are often worth a look.
    return 0.6 if item.claim is None else 0.5


def sheet_row(store: Store, item: Item, models: Collection[str]) -> dict[str, str]:
    """`models` are the names to hide."""
    slot, finding = item.result.attempt.slot, item.finding
    attempt, context = store.runs.attempt(item.run, slot)
    assert attempt.answer
    sources = [*context.shown, *store.runs.cited(item.run, slot)]
    if isinstance(finding, ClaimGrade) and item.claim is not None:
        claim = attempt.answer.claims[item.claim]
        source = next((each for each in sources if each.id == finding.source_id), None)
        cells = {"text": claim.text, "quote": claim.quote, **_source_cells(source, finding)}
        objects = item.is_mechanical
    else:
        text = "\n\n".join(f"{part.capitalize()}: {text}" for part, text in attempt.answer.prose.items())
        cells = {"text": text, "source_text": _all_sources(sources)}
        objects = finding.status in PROSE_KINDS
    # Nobody could find these faults afresh in fair time, so here the objection is shown.
    cells["objection"] = finding.reason if objects else ""
    evidence = " ".join([context.case.question, *(source.text for source in sources)])
    for name in cells.keys() & {"text", "quote", "objection"}:
        cells[name] = without_names(cells[name], models, evidence)
    return cells | {
        "id": item.id,
        "choices": " / ".join(_offered(item)),
        "decision_date": str(context.case.decision_date),
        "question": context.case.question,
    }


def without_names(text: str, models: Iterable[str], evidence: str) -> str:
    """Hide a model's name where it gives it. A name that is a plain word goes only after "I am" or "as"."""
    for model in sorted(models, key=len, reverse=True):
        short = model.rpartition("/")[2]
        for name in (model, short):
            if name and not name.isalpha() and name.casefold() not in evidence.casefold():
                text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "[model]", text, flags=re.I)
        if family := re.match(r"[^\W\d_]{3,}", short):
            spoken = rf"\b([Aa]s|I am|I['’]m) (?=[A-Z])(?:Chat)?(?i:{family[0]})(?:[- ]?\d[\w.-]*\w|-\d)?\b"
            text = re.sub(spoken, r"\1 [model]", text)
    return text


def read_sheet(path: Path, items: Mapping[str, Item]) -> Sheet:
    """FaultyInputError lists every row that cannot be applied."""
    table = read_table(path, COLUMNS)
    if missing := [name for name in ("id", "ruling") if name not in table.columns]:
        raise InputError(
            f"{table.file} has no column {missing[0]}; `receipts review export` writes the sheet"
        )
    entries: dict[str, Entry] = {}
    faults = []
    filled = [row for row in table.rows if row.text("ruling")]
    for row in filled:
        try:
            entry = _entry(row, items)
            if entries.setdefault(entry.id, entry).status != entry.status:
                raise ValueError(f"an earlier row rules otherwise on {entry.id}")
        except ValueError as error:
            faults.append(Fault(table.file, row.line, "", str(error)))
    if faults:
        raise FaultyInputError(f"Nothing was imported: {table.file}", faults)
    return Sheet(list(entries.values()), len(table.rows) - len(filled))


def _entry(row: Row, items: Mapping[str, Item]) -> Entry:
    key, ruling = row.text("id").casefold(), row.text("ruling")
    if key not in items:
        raise ValueError(f"no claim or argument in this database has the id {key!r}")
    status = _OTHER_SPELLINGS.get(column_key(ruling), column_key(ruling))
    if status not in (*_offered(items[key]), WITHDRAW):
        raise ValueError(f"the ruling {ruling!r} is not one of {', '.join(_offered(items[key]))}")
    return Entry(key, None if status == WITHDRAW else status, row.text("note"))


def _offered(item: Item) -> Sequence[str]:
    if item.claim is None:
        return _PROSE_CHOICES
    stands = item.is_mechanical and item.finding.status != ClaimStatus.UNCHECKED
    return (*_CLAIM_CHOICES, item.finding.status) if stands else _CLAIM_CHOICES


def _source_cells(source: Source | None, grade: ClaimGrade) -> dict[str, str]:
    if source is None:
        return {}
    size = _AROUND_A_QUOTE if grade.spans else _FOR_ALL_SOURCES
    return {
        "source_title": source.title,
        "source_date": str(source.published or "unknown"),
        "source_text": windows(source.text, grade.spans, size)[0],
    }


def _all_sources(sources: Sequence[Source]) -> str:
    return "\n\n".join(
        f"{label(place)} ({source.published or 'undated'}) {source.title}\n"
        + windows(source.text, (), max(_FOR_ALL_SOURCES // len(sources), 200))[0]
        for place, source in enumerate(sources)
    )
