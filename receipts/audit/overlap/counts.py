"""Count how much of a benchmark is in each split of a corpus, by what is asked and about which trial."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from pydantic import computed_field

from receipts.audit.names import Aliases, NameIndex, Spelling, spelling
from receipts.audit.overlap.requests import requests_of
from receipts.domain.base import Record
from receipts.domain.corpus import Case, Corpus, Entity, Source
from receipts.domain.ids import REGISTRY_ID

_TRIAL_KINDS = frozenset({"trial", "study"})
_DRUG_KINDS = frozenset({"drug", "intervention", "treatment", "compound"})
_SEQUEL = re.compile(r"-\w|\+| (?:\d{1,3}|[IVX]+)\b(?![.,]\d| ?(?:mg|%))")
_CALLED_A_TRIAL = re.compile(r" (?:trial|study)\b(?! of )", re.I)
_PLACES = ("fit", "search", "measure", "unsplit")
"""The gravest first."""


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
        """Return whether one registry lists the two apart."""
        ours, theirs = ({number.rstrip("0123456789-") for number in each.numbers} for each in (self, other))
        return bool(ours & theirs) and not self.numbers & other.numbers


def _numbers(text: str) -> frozenset[str]:
    return frozenset(number.upper().replace(" ", "") for number in REGISTRY_ID.findall(text))


class _Trials:
    """Tells which trial a case or a prompt is about, by its registry number or its name."""

    def __init__(self, cases: Iterable[Case]) -> None:
        entities = {entity for case in cases for entity in case.entities}
        self.aliases = Aliases(entities)
        self._trials = NameIndex(_spellings(_of_kind(entities, _TRIAL_KINDS)))
        self._drugs = NameIndex(_spellings(_of_kind(entities, _DRUG_KINDS)))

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
        extras = (value for value in (case.model_extra or {}).values() if isinstance(value, str))
        fields = [case.id, *filter(REGISTRY_ID.fullmatch, extras), *(name for t in own for name in t.names)]
        # A provenance may go on to name twin trials, so only its first number is taken.
        noted = REGISTRY_ID.search(case.provenance or "")
        numbers = _numbers(" ; ".join(fields)) or _numbers(noted[0] if noted else case.question)
        if not own:
            return Identity(numbers)
        drugs = self._drugs_in(case.question) or self._keys(_of_kind(case.entities, _DRUG_KINDS)[:1])
        return Identity(numbers, self._keys(own), drugs)

    def _own_trial(self, case: Case, sources: Mapping[str, Source]) -> list[Entity]:
        """Return the case's own trial, if it can be told. Earlier trials are named in the evidence."""
        trials = _of_kind(case.entities, _TRIAL_KINDS)
        if (named := [trial for trial in trials if spelling(case.id) in _spellings([trial])]) or not trials:
            return named
        shown = (sources[source_id] for source_id in case.evidence)
        earlier = self._trials_in(" | ".join(f"{source.title} | {source.text}" for source in shown))
        new = [trial for trial in trials if earlier.isdisjoint(_spellings([trial]))]
        in_question = self._trials_in(case.question)
        asked = [trial for trial in new or trials if not in_question.isdisjoint(_spellings([trial]))]
        return next((found for found in (asked, new) if len(found) == 1), [])

    def _trials_in(self, text: str) -> set[Spelling]:
        return {name for name, start, end in self._trials.find(text) if not text[start:end].islower()}

    def _drugs_in(self, text: str) -> frozenset[str]:
        return frozenset(self.aliases.key(name) for name, _, _ in self._drugs.find(text))

    def _keys(self, entities: Iterable[Entity]) -> frozenset[str]:
        return frozenset(map(self.aliases.key, _spellings(entities)))


def _of_kind(entities: Iterable[Entity], kinds: frozenset[str]) -> list[Entity]:
    return [entity for entity in entities if entity.kind.lower() in kinds]


def _spellings(entities: Iterable[Entity]) -> list[Spelling]:
    return [spelling(name) for entity in entities for name in entity.names]


class Row(NamedTuple):
    """What a case or a prompt asks, and about which trial."""

    request: str
    trial: Identity


def read_together(*sets: Corpus | Sequence[str]) -> tuple[list[list[Row]], int]:
    """Return the rows of each set, read with the wrappers and aliases of all, and the number of wrappers."""
    trials = _Trials(case for each in sets if isinstance(each, Corpus) for case in each.cases)
    prompts = [[case.question for case in each.cases] if isinstance(each, Corpus) else each for each in sets]
    requests, wrappers = requests_of(prompts, trials.aliases)

    def rows(each: Corpus | Sequence[str]) -> list[Row]:
        if isinstance(each, Corpus):
            return [Row(requests[case.question], trials.of_case(case, each.sources)) for case in each.cases]
        return [Row(requests[prompt], trials.in_prompt(prompt)) for prompt in each]

    return [rows(each) for each in sets], wrappers


class Index:
    """Rows, to be looked up by what they ask."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._numbers: dict[str, set[frozenset[str]]] = defaultdict(set)
        self._trials: dict[str, set[Identity]] = defaultdict(set)
        for request, trial in rows:
            self._numbers[request].add(trial.numbers)
            for key in trial.numbers | trial.names:
                self._trials[key].add(trial)

    def has_request(self, row: Row) -> bool:
        """Return whether a row asks the same. Registry numbers tell apart two trials asked about alike."""
        alike = self._numbers.get(row.request, ())
        return any(not row.trial.differs_from(Identity(numbers)) for numbers in alike)

    def same_trials(self, trial: Identity) -> set[Identity]:
        keys = trial.numbers | trial.names
        return {other for key in keys for other in self._trials.get(key, ()) if trial.is_same_as(other)}

    def has(self, row: Row) -> bool:
        return self.has_request(row) or bool(self.same_trials(row.trial))


class OverlapCounts(Record):
    """Counts of a benchmark's distinct requests, each in the first place that has it, or else `absent`."""

    rows: int
    distinct: int
    fit: int
    search: int
    measure: int
    unsplit: int
    """In cases that have no split."""
    absent: int
    renamed: int
    """Of those found, how many only by the trial's name or number."""
    wrappers: int
    held_out: int
    """The corpus's cases in `measure`, without the excluded ones."""
    held_out_repeats: int
    """How many of those the corpus also asks in `fit` or `search`."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def contaminated(self) -> int:
        """The requests that were fitted or searched on."""
        return self.fit + self.search


def count_overlap(benchmark: Corpus | Sequence[str], corpus: Corpus) -> OverlapCounts:
    """Count a benchmark's distinct requests by the split of the corpus that has them."""
    (asked, owned), wrappers = read_together(benchmark, corpus)
    pairs = list(zip(corpus.cases, owned, strict=True))
    splits = {at: Index(row for case, row in pairs if (case.split or "unsplit") == at) for at in _PLACES}
    requests = defaultdict(list)
    for row in asked:
        requests[row.request, row.trial.numbers].append(row)
    counts = dict.fromkeys((*_PLACES, "absent", "renamed"), 0)
    for rows in requests.values():
        place = next((place for place in _PLACES if any(map(splits[place].has, rows))), "absent")
        counts[place] += 1
        counts["renamed"] += place in splits and not splits[place].has_request(rows[0])
    held_out = [row for case, row in pairs if case.split == "measure" and not case.excluded]
    counts["held_out_repeats"] = sum(splits["fit"].has(row) or splits["search"].has(row) for row in held_out)
    return OverlapCounts(
        rows=len(asked), distinct=len(requests), wrappers=wrappers, held_out=len(held_out), **counts
    )
