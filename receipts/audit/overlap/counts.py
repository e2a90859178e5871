"""Count how much of a benchmark is in each split of a corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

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


Place = Literal["fit", "search", "measure", "unsplit"]
_GRAVEST_FIRST: tuple[Place, ...] = ("fit", "search", "measure", "unsplit")


@dataclass(frozen=True)
class OverlapCounts:
    """Each distinct request is counted once, in the first of the five places that has it."""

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

    @property
    def contaminated(self) -> int:
        """The requests that were fitted or searched on."""
        return self.fit + self.search


def count_overlap(benchmark: Corpus | Sequence[str], corpus: Corpus) -> OverlapCounts:
    (asked, owned), wrappers = read_together(benchmark, corpus)
    pairs = list(zip(corpus.cases, owned, strict=True))
    indexes = {
        place: Index(row for case, row in pairs if (case.split or "unsplit") == place)
        for place in _GRAVEST_FIRST
    }
    requests = defaultdict(list)
    for row in asked:
        requests[row.request, row.trial.numbers].append(row)
    places: Counter[str] = Counter()
    renamed = 0
    for rows in requests.values():
        place = _place(rows, indexes)
        places[place or "absent"] += 1
        renamed += place is not None and not indexes[place].has_request(rows[0])
    held_out = [row for case, row in pairs if case.split == "measure" and not case.excluded]
    return OverlapCounts(
        rows=len(asked),
        distinct=len(requests),
        **{place: places[place] for place in (*_GRAVEST_FIRST, "absent")},
        renamed=renamed,
        wrappers=wrappers,
        held_out=len(held_out),
        held_out_repeats=sum(indexes["fit"].has(row) or indexes["search"].has(row) for row in held_out),
    )


def _place(rows: list[Row], indexes: dict[Place, Index]) -> Place | None:
    return next((place for place, index in indexes.items() if any(map(index.has, rows))), None)
