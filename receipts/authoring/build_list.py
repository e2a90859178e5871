"""The list of trials that a corpus is built from."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from receipts.corpus.date_columns import DateColumn
from receipts.corpus.rows import Row, Table
from receipts.corpus.tables import read_table
from receipts.domain.answer import choose
from receipts.domain.case import Outcome
from receipts.domain.dates import DateInterval
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.ids import canonical_id

OPTIONS = ("success", "failure")
_ID_COLUMNS = ("nct", "nct_id", "nctid", "nct_number", "trial", "id")
_DATE_COLUMNS = ("decision_date", "outcome_date")
_OTHER_COLUMNS = ("verdict", "question")


@dataclass(frozen=True)
class Trial:
    """What a person says of one trial."""

    nct: str
    decision_date: DateInterval
    line: int
    outcome: Outcome | None = None
    question: str = ""


def read_trials(path: Path, *, day_first: bool | None = None, sheet: str | None = None) -> list[Trial]:
    table = read_table(path, (*_ID_COLUMNS, *_DATE_COLUMNS, *_OTHER_COLUMNS), sheet=sheet)
    id_column = next((name for name in _ID_COLUMNS if name in table.columns), None)
    if id_column is None or "decision_date" not in table.columns or not table.rows:
        raise InputError(
            f"{table.file} needs a row for each trial, under the columns nct and decision_date; it has "
            f"{len(table.rows)} rows under {', '.join(table.columns.values()) or 'no heading'}"
        )
    dates = {name: _date_column(table, name, day_first) for name in _DATE_COLUMNS}
    trials: dict[str, Trial] = {}
    faults = []
    for row in table.rows:
        if problems := list(_problems(row, id_column, dates)):
            faults += [Fault(table.file, row.line, column, message) for column, message in problems]
            continue
        trial = _trial(row, id_column, dates)
        if trial.nct in trials:
            faults.append(Fault(table.file, row.line, id_column, f"is on line {trials[trial.nct].line} too"))
        if trial.outcome and not trial.decision_date.is_before(trial.outcome.date):
            faults.append(Fault(table.file, row.line, "outcome_date", "is not provably after the decision"))
        trials[trial.nct] = trial
    if faults:
        raise FaultyInputError(table.file, faults)
    return list(trials.values())


def _date_column(table: Table, name: str, day_first: bool | None) -> DateColumn:
    return DateColumn.of(
        (row.text(name) for row in table.rows), "give --day-first or --month-first", day_first
    )


def _problems(row: Row, id_column: str, dates: dict[str, DateColumn]) -> Iterator[tuple[str, str]]:
    if not canonical_id(row.text(id_column)).startswith("nct:NCT"):
        yield id_column, f"{row.text(id_column)!r} is not an NCT id, which is NCT and eight digits"
    verdict = row.text("verdict")
    if verdict and not choose(verdict, OPTIONS):
        yield "verdict", f"{verdict!r} is neither {' nor '.join(OPTIONS)}; leave it empty if it is not known"
    if row.text("outcome_date") and not verdict:
        yield "verdict", "is missing, though outcome_date is given"
    for name in _DATE_COLUMNS if verdict else _DATE_COLUMNS[:1]:
        try:
            dates[name].read(row.text(name))
        except ValueError as error:
            yield name, str(error) if row.text(name) else "is missing"


def _trial(row: Row, id_column: str, dates: dict[str, DateColumn]) -> Trial:
    outcome = None
    if verdict := choose(row.text("verdict"), OPTIONS):
        outcome = Outcome(verdict=verdict, date=dates["outcome_date"].read(row.text("outcome_date")))
    return Trial(
        nct=canonical_id(row.text(id_column)).removeprefix("nct:"),
        decision_date=dates["decision_date"].read(row.text("decision_date")),
        line=row.line,
        outcome=outcome,
        question=row.text("question"),
    )
