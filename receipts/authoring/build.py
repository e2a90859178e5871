"""Draft cases from a list of trials, their registry records and earlier abstracts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from receipts.corpus.date_columns import DateColumn
from receipts.domain.answer import choose
from receipts.domain.case import Case, Entity, Outcome
from receipts.domain.dates import DateInterval
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.ids import canonical_id
from receipts.domain.source import Source
from receipts.files.rows import Row, Table
from receipts.files.tables import read_table
from receipts.prompting.templates import Templates
from receipts.sources.gate import Gate
from receipts.sources.registry_record import Intervention, Study
from receipts.sources.search import search_pubmed
from receipts.sources.services import Services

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


def read_trials(
    path: Path, *, day_first: bool | None = None, sheet: str | None = None, encoding: str | None = None
) -> list[Trial]:
    table = read_table(path, (*_ID_COLUMNS, *_DATE_COLUMNS, *_OTHER_COLUMNS), sheet=sheet, encoding=encoding)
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


_MOST_NAMED = 3
_FORM = re.compile(
    r"\(.*?\)|\b\d[\d.,]*\s*(?:%|(?:[mµμnk]?g|mcg|ml|iu|units?)\b)(?:/\w+)*"
    r"|\b(?:tablets?|capsules?|injections?|oral|intravenous|subcutaneous|(?:low|high)[ -]dose)\b",
    re.I,
)


@dataclass(frozen=True)
class Draft:
    case: Case
    sources: tuple[Source, ...]
    to_do: tuple[str, ...]
    """What a person must fill in or check."""


def draft_case(trial: Trial, study: Study, services: Services, templates: Templates, abstracts: int) -> Draft:
    gate = Gate(trial.decision_date)
    record = study.as_source()
    papers = tuple(islice(_earlier_abstracts(study, gate, services, abstracts), abstracts))
    sources = (record, *papers) if gate.admits(record) and record.text else papers
    case = Case(
        id=trial.nct.lower(),
        question=trial.question or _question(study, templates),
        options=OPTIONS,
        decision_date=trial.decision_date,
        evidence=tuple(source.id for source in sources),
        outcome=trial.outcome,
        entities=_entities(study),
        provenance=f"Drafted from {record.url} and PubMed.",
    )
    to_do = (*_gaps(trial, papers), *_doubts(trial, study, papers, is_edited=not gate.admits(record)))
    return Draft(case, sources, to_do)


def _question(study: Study, templates: Templates) -> str:
    """The title is not used, since sponsors add words such as "terminated" to it."""
    question = templates.render(
        "build/question.j2",
        phases=study.phases,
        interventions=_names(_tested(study)),
        controls=_names(one for one in study.interventions if one.role == "control"),
        conditions=study.conditions[:_MOST_NAMED],
        endpoints=list(dict.fromkeys(study.primary_outcomes))[:_MOST_NAMED],
    )
    return " ".join(question.split())


def _earlier_abstracts(study: Study, gate: Gate, services: Services, limit: int) -> Iterator[Source]:
    """On what is tested in this condition, then on what is tested, then on trials in the condition."""
    tested, conditions = _names(_tested(study)), [_bare(name) for name in study.conditions[:1]]
    queries = [f"{name} {condition}" for name in tested for condition in conditions]
    seen = set()
    for query in [*queries, *tested, *(f"{condition} trial" for condition in conditions)]:
        for source in search_pubmed(services, query, gate, limit):
            if source.id not in seen:
                seen.add(source.id)
                yield source


def _tested(study: Study) -> list[Intervention]:
    """Where arms differ only in dose or schedule, what is tested is given in all of them."""
    tested = [one for one in study.interventions if one.role == "tested"]
    return tested or [one for one in study.interventions if one.role == "background"]


def _names(interventions: Iterable[Intervention]) -> list[str]:
    names = (_bare(one.name) for one in interventions)
    return list({name.casefold(): name for name in names}.values())[:_MOST_NAMED]


def _bare(name: str) -> str:
    """Without dose and form: `Drug 10 mg tablets` gives `Drug`."""
    return " ".join(_FORM.sub(" ", name).split()).strip(" ,;-+") or name


def _entities(study: Study) -> tuple[Entity, ...]:
    """The names that `--condition anon` masks."""
    entities = [Entity(kind="trial", names=tuple(filter(str.strip, (study.nct, study.acronym))))]
    tested = {_bare(one.name).casefold(): one for one in _tested(study)}
    entities += [Entity(kind="drug", names=_aliases(one)) for one in tested.values()]
    if study.sponsor.strip():
        entities.append(Entity(kind="sponsor", names=(study.sponsor,)))
    return tuple(entities)


def _aliases(intervention: Intervention) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_bare, filter(str.strip, (intervention.name, *intervention.other_names)))))


def _gaps(trial: Trial, papers: Sequence[Source]) -> Iterator[str]:
    if trial.outcome is None:
        yield "Fill in the verdict and the outcome date. The registry's status is not a verdict."
    if not papers:
        yield "Add evidence: no abstract from before the decision was found."


def _doubts(trial: Trial, study: Study, papers: Sequence[Source], *, is_edited: bool) -> Iterator[str]:
    decision = trial.decision_date
    if is_edited:
        yield (
            f"The registry record (last updated {study.last_posted or 'on an unknown date'}) is not provably "
            "from before the decision, so it is not evidence."
            + ("" if trial.question else " Check that the question gives the design as it stood then.")
        )
    if study.ended and not decision.is_before(study.ended):
        yield f"Check the decision date: the trial reached primary completion on {study.ended}."
    for source in papers:
        if study.nct in source.text or study.nct in (source.model_extra or {}).get("trials", ()):
            yield f"Check that {source.id} gives no result away: it is about this very trial."
