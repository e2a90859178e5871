"""Draft a case from a trial's registry record and earlier abstracts. A verdict is never guessed."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from receipts.authoring.build_list import OPTIONS, Trial
from receipts.domain.case import Case, Entity
from receipts.domain.source import Source
from receipts.prompting.templates import Templates
from receipts.sources.gate import Gate
from receipts.sources.online_search import search_pubmed
from receipts.sources.registry_record import Intervention, Study
from receipts.sources.services import Services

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
