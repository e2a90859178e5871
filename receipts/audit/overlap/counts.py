"""How much of a benchmark is in each split of a corpus."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from receipts.audit.overlap.matching import Index, Row, read_together
from receipts.domain.corpus import Corpus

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
