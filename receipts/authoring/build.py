"""Draft cases from a list of trials, their registry records and earlier abstracts."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from receipts.domain.answer import choose
from receipts.domain.corpus import Case, Entity, Outcome, Source
from receipts.domain.dates import DateColumn, DateInterval
from receipts.domain.errors import Fault, FaultyInputError, InputError
from receipts.domain.ids import canonical_id
from receipts.files.tables import read_table
from receipts.prompting.prompts import Templates
from receipts.sources.clinicaltrials import Intervention, Study
from receipts.sources.pubmed import PubMed
from receipts.sources.search import Gate, search_pubmed

OPTIONS = ("success", "failure")
_ID_COLUMNS = ("nct", "nct_id", "nctid", "nct_number", "trial", "id")
_DATE_COLUMNS = ("decision_date", "outcome_date")
_MOST_NAMED = 3
_FORM = re.compile(
    r"\(.*?\)|\b\d[\d.,]*\s*(?:%|(?:[mµμnk]?g|mcg|ml|iu|units?)\b)(?:/\w+)*"
    r"|\b(?:tablets?|capsules?|injections?|oral|intravenous|subcutaneous|(?:low|high)[ -]dose)\b",
    re.I,
)


class Trial(NamedTuple):
    """One row of the user's list of trials."""

    line: int
    decision_date: DateInterval
    outcome: Outcome | None
    question: str


class Draft(NamedTuple):
    """A drafted case, with its sources."""

    case: Case
    sources: tuple[Source, ...]
    to_do: tuple[str, ...]
    """What a person must fill in or check."""


def read_trials(
    path: Path, day_first: bool | None, sheet: str | None, encoding: str | None
) -> dict[str, Trial]:
    """Return the trials in a table by NCT id, or raise an error that lists every fault."""
    headings = (*_ID_COLUMNS, *_DATE_COLUMNS, "verdict", "question")
    table = read_table(path, headings, sheet=sheet, encoding=encoding)
    id_column = next((name for name in _ID_COLUMNS if name in table.columns), None)
    if id_column is None or "decision_date" not in table.columns or not table.rows:
        raise InputError(
            f"{table.file} needs a row for each trial, under the columns nct and decision_date; it has "
            f"{len(table.rows)} rows under {', '.join(table.columns.values()) or 'no heading'}"
        )
    remedy = "give --day-first or --month-first"
    cells = {name: [row.text(name) for row in table.rows] for name in _DATE_COLUMNS}
    columns = {name: DateColumn(cells[name], remedy, day_first) for name in cells}
    trials: dict[str, Trial] = {}
    faults = []
    for row in table.rows:
        problems, dates = {}, {}
        scheme, _, nct = canonical_id(row.text(id_column)).partition(":")
        if scheme != "nct" or not nct.startswith("NCT"):
            problems[id_column] = f"{row.text(id_column)!r} is not an NCT id, which is NCT and eight digits"
        elif nct in trials:
            problems[id_column] = f"is on line {trials[nct].line} too"
        verdict = choose(said := row.text("verdict"), OPTIONS)
        if said and not verdict:
            problems["verdict"] = f"{said!r} is neither success nor failure; leave it empty if unknown"
        if row.text("outcome_date") and not said:
            problems["verdict"] = "is missing, though outcome_date is given"
        for name in _DATE_COLUMNS if said else _DATE_COLUMNS[:1]:
            try:
                dates[name] = columns[name].read(row.text(name))
            except ValueError as error:
                problems[name] = str(error) if row.text(name) else "is missing"
        if not problems:
            outcome = Outcome(verdict=verdict, date=dates["outcome_date"]) if verdict else None
            trials[nct] = Trial(row.line, dates["decision_date"], outcome, row.text("question"))
            if outcome and not dates["decision_date"].is_before(outcome.date):
                problems["outcome_date"] = "is not provably after the decision"
        faults += [Fault(table.file, row.line, *problem) for problem in problems.items()]
    if faults:
        raise FaultyInputError(table.file, faults)
    return trials


def draft_case(nct: str, trial: Trial, study: Study, pubmed: PubMed, abstracts: int) -> Draft:
    """Draft a case from a registry record, with up to `abstracts` abstracts from before its decision."""
    gate, record = Gate(trial.decision_date), study.as_source()
    found: dict[str, Source] = {}
    for query in _queries(study):
        if len(found) < abstracts:
            found |= {paper.id: paper for paper in search_pubmed(pubmed, query, gate, abstracts)}
    papers = tuple(found.values())[:abstracts]
    sources = (record, *papers) if gate.admits(record) and record.text else papers
    case = Case(
        id=nct.lower(),
        question=trial.question or _question(study),
        options=OPTIONS,
        decision_date=trial.decision_date,
        evidence=tuple(source.id for source in sources),
        outcome=trial.outcome,
        entities=_entities(study),
        provenance=f"Drafted from {record.url} and PubMed.",
    )
    return Draft(case, sources, tuple(_to_do(trial, study, papers, is_edited=not gate.admits(record))))


def _question(study: Study) -> str:
    """Word the question from the design. Sponsors add words such as "terminated" to the title."""
    question = Templates.from_folder(None).render(
        "build/question.j2",
        phases=study.phases,
        interventions=_names(_tested(study)),
        controls=_names(one for one in study.interventions if one.role == "control"),
        conditions=study.conditions[:_MOST_NAMED],
        endpoints=list(dict.fromkeys(study.primary_outcomes))[:_MOST_NAMED],
    )
    return " ".join(question.split())


def _queries(study: Study) -> list[str]:
    """Return searches for the drug in this condition, then the drug, then trials in the condition."""
    tested, conditions = _names(_tested(study)), [_bare(name) for name in study.conditions[:1]]
    both = [f"{name} {condition}" for name in tested for condition in conditions]
    return [*both, *tested, *(f"{condition} trial" for condition in conditions)]


def _tested(study: Study) -> list[Intervention]:
    """Return what is tested. Where arms differ only in dose or schedule, it is given in all of them."""
    tested = [one for one in study.interventions if one.role == "tested"]
    return tested or [one for one in study.interventions if one.role == "background"]


def _names(interventions: Iterable[Intervention]) -> list[str]:
    names = (_bare(one.name) for one in interventions)
    return list({name.casefold(): name for name in names}.values())[:_MOST_NAMED]


def _bare(name: str) -> str:
    """Return a name without dose and form: `Drug` for `Drug 10 mg tablets`."""
    return " ".join(_FORM.sub(" ", name).split()).strip(" ,;-+") or name


def _entities(study: Study) -> tuple[Entity, ...]:
    """Return the names that `--condition anon` masks."""
    entities = [Entity(kind="trial", names=tuple(filter(str.strip, (study.nct, study.acronym))))]
    tested = {_bare(one.name).casefold(): one for one in _tested(study)}
    for one in tested.values():
        aliases = map(_bare, filter(str.strip, (one.name, *one.other_names)))
        entities.append(Entity(kind="drug", names=tuple(dict.fromkeys(aliases))))
    if study.sponsor.strip():
        entities.append(Entity(kind="sponsor", names=(study.sponsor,)))
    return tuple(entities)


def _to_do(trial: Trial, study: Study, papers: Sequence[Source], *, is_edited: bool) -> Iterator[str]:
    if trial.outcome is None:
        yield "Fill in the verdict and the outcome date. The registry's status is not a verdict."
    if not papers:
        yield "Add evidence: no abstract from before the decision was found."
    if is_edited:
        yield (
            f"The registry record (last updated {study.last_posted or 'on an unknown date'}) is not provably "
            "from before the decision, so it is not evidence."
            + ("" if trial.question else " Check that the question gives the design as it stood then.")
        )
    if study.ended and not trial.decision_date.is_before(study.ended):
        yield f"Check the decision date: the trial reached primary completion on {study.ended}."
    for source in papers:
        if study.nct in source.text or study.nct in (source.model_extra or {}).get("trials", ()):
            yield f"Check that {source.id} gives no result away: it is about this very trial."
