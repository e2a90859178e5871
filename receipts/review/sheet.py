"""Write and read the spreadsheet that a reviewer fills in. It names no model and shows no outcome."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from receipts.domain.answer import NEITHER, choose
from receipts.domain.corpus import Source, label
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.grade import EXACT_FAULTS, ClaimGrade
from receipts.domain.run import Result, Run
from receipts.files.output import write_output
from receipts.files.tables import column_key, read_table, write_table
from receipts.grading.defence import PROSE_KINDS
from receipts.grading.excerpts import windows
from receipts.grading.overrides import judges_own
from receipts.review.rulings import Item
from receipts.store import Store

COLUMNS = (
    *("id", "ruling", "note", "choices", "text", "quote", "objection", "source_title", "source_date"),
    *("source_text", "decision_date", "question", "bearing", "bearing_choices", "verdict"),
)
"""A row on a whole answer adds a column for each of its claims."""
SAMPLE_COLUMNS = (*COLUMNS[:4], "question", "decision_date", "verdict", "text", "source_text")

_CHOICE_COLUMNS = {"ruling": "choices", "bearing": "bearing_choices"}
_SPELLINGS = dict.fromkeys(("okay", "supported", "pass"), "ok")
_SPELLINGS |= {"not_supported": "unsupported", "not_defended": "undefended", "none": NEITHER}
_SOURCE_CHARACTERS = 700

Cell = tuple[str, str]
"""A row's id, and `ruling` or `bearing`."""
Choices = Mapping[Cell, Sequence[str]]


class SheetWriter:
    """Collects rows. Sources too long for a cell go into a text file beside the sheet."""

    def __init__(self, store: Store, path: Path, runs: Sequence[Run]) -> None:
        self._runs, self._path, self._sources_file = store.runs, path, Path(f"{path}.sources.txt")
        self._models = {run.model for run in runs} | {r.model_settings.name for r in runs if r.model_settings}
        self._filed: dict[str, int] = {}
        self.rows: list[dict[str, str]] = []

    def add(self, key: str, run: Run, result: Result, item: Item | None = None) -> None:
        """Add a row on an item or, without one, on a sampled answer, which shows nothing of the judge's."""
        context = self._runs.attempt(run, result.attempt.slot)[1]
        shown_or_cited = [*context.shown, *self._runs.cited(run, result.attempt.slot)]
        case, sources = context.case, {label(place): each for place, each in enumerate(shown_or_cited)}
        is_claim = item and item.claim is not None
        cells = self._claim_cells(item, sources) if item and is_claim else self._answer_cells(result, sources)
        # Nobody could find these faults afresh in fair time, so here the objection is shown.
        if item and (item.is_mechanical or (not is_claim and item.finding.status in PROSE_KINDS)):
            cells["objection"] = item.finding.reason
        evidence = " ".join([case.question, *(each.text for each in shown_or_cited)])
        for name in cells:
            if not name.startswith("source"):
                cells[name] = without_names(cells[name], self._models, evidence)
        self.rows.append(dict(cells, id=key, decision_date=str(case.decision_date), question=case.question))

    def write(self, columns: Sequence[str], choices: Choices) -> None:
        """Write the sheet, with each cell's choices both as text and as a drop-down."""
        lists = {}
        for column in filter(columns.__contains__, _CHOICE_COLUMNS):
            lists[column] = [choices.get((row["id"], column), ()) for row in self.rows]
            for row, allowed in zip(self.rows, lists[column], strict=True):
                row[_CHOICE_COLUMNS[column]] = " / ".join(allowed)
        claims = dict.fromkeys(name for row in self.rows for name in row if name.startswith("claim_"))
        if self._filed:
            parts = (f"===== Evidence {number} =====\n\n{text}\n\n" for text, number in self._filed.items())
            write_output(self._sources_file, parts)
        write_table(self._path, [*columns, *claims], self.rows, choices=lists)

    def _claim_cells(self, item: Item, sources: Mapping[str, Source]) -> dict[str, str]:
        answer, grade = item.result.attempt.answer, item.finding
        assert answer and item.claim is not None and isinstance(grade, ClaimGrade)
        cells = {"text": answer.claims[item.claim].text, "quote": answer.claims[item.claim].quote}
        for name, source in sources.items():
            if source.id == grade.source_id:
                text = windows(source.text, grade.spans, _SOURCE_CHARACTERS)[0]
                if text != source.text:
                    text += f"\n\nIn full: {name} of {self._in_full(sources, 0)}"
                date = str(source.published or "unknown")
                cells |= {"source_title": source.title, "source_date": date, "source_text": text}
        return cells

    def _answer_cells(self, result: Result, sources: Mapping[str, Source]) -> dict[str, str]:
        answer, labels = result.attempt.answer, {source.id: name for name, source in sources.items()}
        assert answer
        text = "\n\n".join(f"{part.capitalize()}: {text}" for part, text in answer.prose.items())
        cells = {"verdict": answer.verdict, "text": text, "source_text": self._in_full(sources)}
        grades = map(judges_own, result.grade.claims)
        for number, (claim, grade) in enumerate(zip(answer.claims, grades, strict=True), 1):
            fault = f"\n\nFound by code: {grade.reason}" if grade.status in EXACT_FAULTS else ""
            cited = labels.get(grade.source_id or "", claim.source)
            cells[f"claim_{number}"] = f"{claim.text}\n\nQuote from {cited}: {claim.quote}{fault}"
        return cells

    def _in_full(self, sources: Mapping[str, Source], room: int = _SOURCE_CHARACTERS) -> str:
        """Return the sources if they fit the room. Otherwise put them in the text file, and say where."""
        parts = (f"{name} ({s.published or 'undated'}) {s.title}\n{s.text}" for name, s in sources.items())
        text = "\n\n".join(parts)
        if len(text) <= room:
            return text
        return f"Evidence {self._filed.setdefault(text, len(self._filed) + 1)} in {self._sources_file.name}"


def distance_from_doubt(item: Item) -> float:
    """Return a sort key that puts close calls first, with passes and failures mixed."""
    finding = item.finding
    if item.is_mechanical:
        return 0.7
    if finding.status == "unchecked":
        return 0
    if isinstance(finding, ClaimGrade) and finding.support is not None:
        return abs(finding.support - 0.5)
    if finding.status != "ok" or finding.doubts:
        return 0.25  # A finding without a score is often worth a look.
    return 0.6 if item.claim is None else 0.5


def without_names(text: str, models: Iterable[str], evidence: str) -> str:
    """Hide the models' names in a text. A name that is a plain word is hidden only after "I am" or "as"."""
    for model in sorted(models, key=len, reverse=True):
        short = model.rpartition("/")[2]
        for name in (model, short):
            if name and not name.isalpha() and name.casefold() not in evidence.casefold():
                text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "[model]", text, flags=re.I)
        if family := re.match(r"[^\W\d_]{3,}", short):
            spoken = rf"\b([Aa]s|I am|I['’]m) (?=[A-Z])(?:Chat)?(?i:{family[0]})(?:[- ]?\d[\w.-]*\w|-\d)?\b"
            text = re.sub(spoken, r"\1 [model]", text)
    return text


def read_sheet(
    path: Path, choices: Choices, encoding: str | None
) -> tuple[dict[Cell, tuple[str | None, str]], int]:
    """Return each filled cell's choice (None for `withdraw`) and note, and the number of blank rows.

    Raises FaultyInputError, listing every row that cannot be applied.
    """
    table, faults = read_table(path, COLUMNS, encoding=encoding), []
    entries: dict[Cell, tuple[str | None, str]] = {}
    if missing := [name for name in ("id", "ruling") if name not in table.columns]:
        raise InputError(f"{table.file} has no column {missing[0]}; `receipts review export` makes the sheet")
    for row in table.rows:
        for column in filter(row.text, _CHOICE_COLUMNS):
            cell = (row.text("id").casefold(), column)
            try:
                choice = _choice(row.text(column), cell, choices)
                if entries.setdefault(cell, (choice, row.text("note")))[0] != choice:
                    raise ValueError(f"an earlier row rules otherwise on {cell[0]}")
            except ValueError as error:
                faults.append(Fault(table.file, row.line, "", str(error)))
    if faults:
        raise FaultyInputError(f"Nothing was imported: {table.file}", faults)
    return entries, sum(not any(map(row.text, _CHOICE_COLUMNS)) for row in table.rows)


def _choice(text: str, cell: Cell, choices: Choices) -> str | None:
    key, column = cell
    if (key, "ruling") not in choices:
        raise ValueError(f"no claim or answer in this database has the id {key!r}")
    if cell not in choices:
        raise ValueError("only a claim in an answer with a verdict has a bearing")
    spelled = _SPELLINGS.get(column_key(text), column_key(text))
    choice = choose(text, choices[cell]) or choose(spelled, choices[cell])
    if choice is None and spelled != "withdraw":
        raise ValueError(f"the {column} {text!r} is not one of {', '.join(choices[cell])}")
    return choice
