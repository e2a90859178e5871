"""Write and read the spreadsheet that a reviewer fills in. It names no model and shows no outcome."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from receipts.domain.answer import NEITHER, choose
from receipts.domain.context import label
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.grade import ClaimGrade, ClaimStatus
from receipts.domain.run import Result, Run
from receipts.domain.source import Source
from receipts.files.output import write_output
from receipts.files.tables import read_table, write_table
from receipts.files.values import column_key
from receipts.grading.defence import PROSE_KINDS
from receipts.grading.excerpts import excerpt
from receipts.grading.overrides import judges_own
from receipts.review import sample
from receipts.review.rulings import EXACT_FAULTS, Item
from receipts.store import Store

COLUMNS = (
    *("id", "ruling", "note", "choices", "text", "quote", "objection"),
    *("source_title", "source_date", "source_text", "decision_date", "question"),
    *("bearing", "bearing_choices", "verdict"),
)
"""A row on a whole answer adds a column for each of its claims."""
SAMPLE_COLUMNS = (*COLUMNS[:4], "question", "decision_date", "verdict", "text", "source_text")
WITHDRAW = "withdraw"

_CHOICE_COLUMNS = {"ruling": "choices", "bearing": "bearing_choices"}
_SPELLINGS = dict.fromkeys(("okay", "supported", "pass"), "ok")
_SPELLINGS |= {"not_supported": "unsupported", "not_defended": "undefended", "none": NEITHER}
_SOURCE_CHARACTERS = 700

Cell = tuple[str, str]
"""A row's id, and `ruling` or `bearing`."""


@dataclass(frozen=True)
class Entry:
    """A filled cell, with its row's note."""

    choice: str | None
    """None withdraws an earlier ruling."""
    note: str


@dataclass
class SheetWriter:
    """Collects rows. Sources too long for a cell go into a text file beside the sheet."""

    store: Store
    path: Path
    models: Collection[str]
    """The names to hide."""
    rows: list[dict[str, str]] = field(default_factory=list)
    _choices: list[Mapping[str, Sequence[str]]] = field(default_factory=list)
    _evidence: dict[str, int] = field(default_factory=dict)

    def add_item(self, item: Item, bearing: Item | None) -> None:
        """Add a row on a claim, or on an answer as a whole."""
        answer, finding = item.result.attempt.answer, item.finding
        assert answer
        sources = self._sources(item.run, item.result)
        if isinstance(finding, ClaimGrade) and item.claim is not None:
            claim = answer.claims[item.claim]
            cells = {"text": claim.text, "quote": claim.quote}
            for name, source in sources.items():
                if source.id == finding.source_id:
                    cells |= self._source_cells(name, claim.text, finding, sources)
        else:
            cells = self._answer_cells(item.result, sources)
        # Nobody could find these faults afresh in fair time, so here the objection is shown.
        if item.is_mechanical or (item.claim is None and finding.status in PROSE_KINDS):
            cells["objection"] = finding.reason
        choices = {each.column: each.choices for each in (item, bearing) if each}
        self._add(item.id, item.run, item.result, cells, choices)

    def add_sampled(self, run: Run, result: Result) -> None:
        """Add a row on a sampled answer, which shows nothing that the judge found."""
        cells = self._answer_cells(result, self._sources(run, result))
        self._add(sample.sample_id(run, result.attempt.slot), run, result, cells, {"ruling": sample.CHOICES})

    def write(self, columns: Sequence[str]) -> None:
        used = {name for row in self.rows for name in row}
        claims = [name for number in range(1, len(used)) if (name := f"claim_{number}") in used]
        choices = {
            name: [each.get(name, ()) for each in self._choices]
            for name in _CHOICE_COLUMNS
            if name in columns
        }
        if self._evidence:
            parts = (
                f"===== Evidence {number} =====\n\n{text}\n\n" for text, number in self._evidence.items()
            )
            write_output(sources_file(self.path), parts)
        write_table(self.path, [*columns, *claims], self.rows, choices=choices)

    def _add(
        self, key: str, run: Run, result: Result, cells: dict[str, str], choices: Mapping[str, Sequence[str]]
    ) -> None:
        context = self.store.runs.attempt(run, result.attempt.slot)[1]
        case = context.case
        evidence = " ".join([case.question, *(each.text for each in self._sources(run, result).values())])
        for name in cells:
            if not name.startswith("source"):
                cells[name] = without_names(cells[name], self.models, evidence)
        cells |= {_CHOICE_COLUMNS[name]: " / ".join(values) for name, values in choices.items()}
        self.rows.append(
            cells | {"id": key, "decision_date": str(case.decision_date), "question": case.question}
        )
        self._choices.append(choices)

    def _sources(self, run: Run, result: Result) -> dict[str, Source]:
        """Return the sources that were shown or cited, by label."""
        slot, runs = result.attempt.slot, self.store.runs
        sources = [*runs.attempt(run, slot)[1].shown, *runs.cited(run, slot)]
        return {label(place): source for place, source in enumerate(sources)}

    def _source_cells(
        self, name: str, claim: str, grade: ClaimGrade, sources: Mapping[str, Source]
    ) -> dict[str, str]:
        source = sources[name]
        text = excerpt(source.text, grade.spans, [claim], _SOURCE_CHARACTERS)
        if text != source.text:
            text += f"\n\nIn full: {name} of {self._filed(sources)}"
        date = str(source.published or "unknown")
        return {"source_title": source.title, "source_date": date, "source_text": text}

    def _answer_cells(self, result: Result, sources: Mapping[str, Source]) -> dict[str, str]:
        answer = result.attempt.answer
        assert answer
        labels, evidence = {source.id: name for name, source in sources.items()}, _in_full(sources)
        cells = {
            "verdict": answer.verdict,
            "text": "\n\n".join(f"{part.capitalize()}: {text}" for part, text in answer.prose.items()),
            "source_text": evidence if len(evidence) <= _SOURCE_CHARACTERS else self._filed(sources),
        }
        grades = map(judges_own, result.grade.claims)
        for number, (claim, grade) in enumerate(zip(answer.claims, grades, strict=True), 1):
            fault = f"\n\nFound by code: {grade.reason}" if grade.status in EXACT_FAULTS else ""
            cited = labels.get(grade.source_id or "", claim.source)
            cells[f"claim_{number}"] = f"{claim.text}\n\nQuote from {cited}: {claim.quote}{fault}"
        return cells

    def _filed(self, sources: Mapping[str, Source]) -> str:
        """Put the sources in the text file, and return where to find them."""
        number = self._evidence.setdefault(_in_full(sources), len(self._evidence) + 1)
        return f"Evidence {number} in {sources_file(self.path).name}"


def sources_file(sheet: Path) -> Path:
    return sheet.with_name(f"{sheet.name}.sources.txt")


def distance_from_doubt(item: Item) -> float:
    """Return a sort key that puts close calls first, with passes and failures mixed."""
    finding = item.finding
    if item.is_mechanical:
        return 0.7
    if finding.status == ClaimStatus.UNCHECKED:
        return 0
    if isinstance(finding, ClaimGrade) and finding.support is not None:
        return abs(finding.support - 0.5)
    if finding.status != ClaimStatus.OK or finding.doubts:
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
    path: Path, choices: Mapping[Cell, Sequence[str]], encoding: str | None
) -> tuple[dict[Cell, Entry], int]:
    """Return a sheet's filled cells and its number of blank rows, given what each cell may hold.

    Raises FaultyInputError, listing every row that cannot be applied.
    """
    table = read_table(path, COLUMNS, encoding=encoding)
    if missing := [name for name in ("id", "ruling") if name not in table.columns]:
        raise InputError(
            f"{table.file} has no column {missing[0]}; `receipts review export` writes the sheet"
        )
    entries: dict[Cell, Entry] = {}
    faults = []
    for row in table.rows:
        for column in filter(row.text, _CHOICE_COLUMNS):
            cell = (row.text("id").casefold(), column)
            try:
                entry = Entry(_choice(row.text(column), cell, choices), row.text("note"))
                if entries.setdefault(cell, entry).choice != entry.choice:
                    raise ValueError(f"an earlier row rules otherwise on {cell[0]}")
            except ValueError as error:
                faults.append(Fault(table.file, row.line, "", str(error)))
    if faults:
        raise FaultyInputError(f"Nothing was imported: {table.file}", faults)
    return entries, sum(not any(map(row.text, _CHOICE_COLUMNS)) for row in table.rows)


def _choice(text: str, cell: Cell, choices: Mapping[Cell, Sequence[str]]) -> str | None:
    key, column = cell
    if (key, "ruling") not in choices:
        raise ValueError(f"no claim or answer in this database has the id {key!r}")
    if cell not in choices:
        raise ValueError("only a claim in an answer with a verdict has a bearing")
    spelled = _SPELLINGS.get(column_key(text), column_key(text))
    choice = choose(text, choices[cell]) or choose(spelled, choices[cell])
    if choice is None and spelled != WITHDRAW:
        raise ValueError(f"the {column} {text!r} is not one of {', '.join(choices[cell])}")
    return choice


def _in_full(sources: Mapping[str, Source]) -> str:
    return "\n\n".join(
        f"{name} ({source.published or 'undated'}) {source.title}\n{source.text}"
        for name, source in sources.items()
    )
