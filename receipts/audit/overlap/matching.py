"""Which cases of a corpus ask what a row asks."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from receipts.audit.overlap.requests import requests_of
from receipts.audit.overlap.trials import Identity, Trials
from receipts.domain.corpus import Corpus


class Row(NamedTuple):
    request: str
    trial: Identity


class Reading(NamedTuple):
    sets: list[list[Row]]
    wrappers: int


def read_together(*sets: Corpus | Sequence[str]) -> Reading:
    """A row for each case or prompt, with the wrappers and aliases of all the sets taken into account."""
    trials = Trials(case for each in sets if isinstance(each, Corpus) for case in each.cases)
    prompts = [[case.question for case in each.cases] if isinstance(each, Corpus) else each for each in sets]
    requests, wrappers = requests_of(prompts, trials.aliases)

    def rows(each: Corpus | Sequence[str]) -> list[Row]:
        if isinstance(each, Corpus):
            return [Row(requests[case.question], trials.of_case(case, each.sources)) for case in each.cases]
        return [Row(requests[prompt], trials.in_prompt(prompt)) for prompt in each]

    return Reading([rows(each) for each in sets], wrappers)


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
        """Two trials of one drug can be asked about in the very same words; their numbers tell them apart."""
        alike = self._numbers.get(row.request, ())
        return any(not row.trial.differs_from(Identity(numbers)) for numbers in alike)

    def same_trials(self, trial: Identity) -> set[Identity]:
        keys = trial.numbers | trial.names
        return {other for key in keys for other in self._trials.get(key, ()) if trial.is_same_as(other)}

    def has(self, row: Row) -> bool:
        return self.has_request(row) or bool(self.same_trials(row.trial))
