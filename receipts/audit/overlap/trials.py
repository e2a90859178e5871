"""Tell which trial a case or a prompt is about, by its registry number or its name."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from receipts.audit.overlap.names import Aliases, Lexicon, Spelling, spelling
from receipts.domain.case import Case, Entity
from receipts.domain.source import Source
from receipts.rules.subject import REGISTRY_ID

_TRIAL_KINDS = frozenset({"trial", "study"})
_DRUG_KINDS = frozenset({"drug", "intervention", "treatment", "compound"})
_LONG_NUMBER = re.compile(r"[0-9][0-9]{5}")
"""Every registry number holds one, and it is much quicker to rule out."""
_SEQUEL = re.compile(r"-\w|\+| (?:\d{1,3}|[IVX]+)\b(?![.,]\d| ?(?:mg|%))")
_CALLED_A_TRIAL = re.compile(r" (?:trial|study)\b(?! of )", re.I)


class Identity(NamedTuple):
    """What is known of a trial. A drug alone identifies nothing, since it has many trials."""

    numbers: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    drugs: frozenset[str] = frozenset()

    def is_same_as(self, other: "Identity") -> bool:
        if self.numbers & other.numbers:
            return True
        # Sponsors reuse acronyms, so a name counts only where the drugs do not disagree.
        drugs_agree = bool(self.drugs & other.drugs) or not (self.drugs and other.drugs)
        return bool(self.names & other.names) and drugs_agree and not self.differs_from(other)

    def differs_from(self, other: "Identity") -> bool:
        """Whether one registry lists the two apart."""
        if not self.numbers or not other.numbers or self.numbers & other.numbers:
            return False
        return not set(map(_registry, self.numbers)).isdisjoint(map(_registry, other.numbers))


def _registry(number: str) -> str:
    return number.rstrip("0123456789-")


def _numbers(text: str) -> frozenset[str]:
    if not _LONG_NUMBER.search(text):
        return frozenset()
    return frozenset(number.upper().replace(" ", "") for number in REGISTRY_ID.findall(text))


class Trials:
    def __init__(self, cases: Iterable[Case]) -> None:
        entities = {entity for case in cases for entity in case.entities}
        self.aliases = Aliases(entities)
        self._trials = Lexicon(_spellings(_of_kind(entities, _TRIAL_KINDS)))
        self._drugs = Lexicon(_spellings(_of_kind(entities, _DRUG_KINDS)))

    def in_prompt(self, prompt: str) -> Identity:
        sightings = list(self._trials.find(prompt))
        drugs = self._drugs_in(prompt) if sightings else frozenset()
        names = {
            self.aliases.key(name)
            for name, start, end in sightings
            if not prompt[start:end].islower()
            and prompt[start - 1 : start] != "-"
            and not _SEQUEL.match(prompt, end)
            and (drugs or _CALLED_A_TRIAL.match(prompt, end))
        }
        return Identity(_numbers(prompt), frozenset(names), drugs)

    def of_case(self, case: Case, sources: Mapping[str, Source]) -> Identity:
        own = self._own_trial(case, sources)
        if not own:
            return Identity(_own_numbers(case, own))
        drugs = self._drugs_in(case.question) or self._keys(_of_kind(case.entities, _DRUG_KINDS)[:1])
        return Identity(_own_numbers(case, own), self._keys(own), drugs)

    def _own_trial(self, case: Case, sources: Mapping[str, Source]) -> list[Entity]:
        """Entities list earlier trials too. Those are named in the evidence, and this one seldom is."""
        trials = _of_kind(case.entities, _TRIAL_KINDS)
        if not trials:
            return []
        case_id = spelling(case.id)
        if named_by_id := [trial for trial in trials if case_id in _spellings([trial])]:
            return named_by_id
        shown = (sources[source_id] for source_id in case.evidence)
        earlier = self._trials_in(" | ".join(f"{source.title} | {source.text}" for source in shown))
        new = [trial for trial in trials if earlier.isdisjoint(_spellings([trial]))]
        in_question = self._trials_in(case.question)
        asked = [trial for trial in new or trials if not in_question.isdisjoint(_spellings([trial]))]
        return next((found for found in (asked, new) if len(found) == 1), [])

    def _trials_in(self, text: str) -> set[Spelling]:
        return {name for name, start, end in self._trials.find(text) if not text[start:end].islower()}

    def _drugs_in(self, text: str) -> frozenset[str]:
        return frozenset(self.aliases.key(found.name) for found in self._drugs.find(text))

    def _keys(self, entities: Iterable[Entity]) -> frozenset[str]:
        return frozenset(map(self.aliases.key, _spellings(entities)))


def _own_numbers(case: Case, own_trial: Iterable[Entity]) -> frozenset[str]:
    """From the first field that has any. A provenance may go on to name twins, so its first one is taken."""
    extras = (value for value in (case.model_extra or {}).values() if isinstance(value, str))
    fields = [case.id, *filter(REGISTRY_ID.fullmatch, extras)]
    fields += [name for trial in own_trial for name in trial.names]
    noted = REGISTRY_ID.search(case.provenance or "")
    return _numbers(" ; ".join(fields)) or _numbers(noted[0] if noted else case.question)


def _of_kind(entities: Iterable[Entity], kinds: frozenset[str]) -> list[Entity]:
    return [entity for entity in entities if entity.kind.lower() in kinds]


def _spellings(entities: Iterable[Entity]) -> list[Spelling]:
    return [spelling(name) for entity in entities for name in entity.names]
