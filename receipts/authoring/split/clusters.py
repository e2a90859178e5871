"""The cases that must stay in one split."""

from collections.abc import Hashable, Iterator

from scipy.cluster.hierarchy import DisjointSet

from receipts.audit.overlap.matching import Index, Row, read_together
from receipts.domain.case import Case
from receipts.domain.corpus import Corpus

Cluster = tuple[Case, ...]


def clusters_of(corpus: Corpus) -> list[Cluster]:
    """Cases joined, however indirectly, by a group, a source, a request or a trial. In the order of ids."""
    [rows], _ = read_together(corpus)
    index = Index(rows)
    joined = DisjointSet(case.id for case in corpus.cases)
    first_with: dict[Hashable, str] = {}
    for case, row in zip(corpus.cases, rows, strict=True):
        for tie in _ties(case, row, index):
            joined.merge(case.id, first_with.setdefault(tie, case.id))
    return [tuple(corpus.cases_by_id[name] for name in ids) for ids in sorted(map(sorted, joined.subsets()))]


def _ties(case: Case, row: Row, index: Index) -> Iterator[Hashable]:
    yield "request", row.request
    yield from index.same_trials(row.trial)
    if case.group:
        yield "group", case.group
    for source_id in (*case.evidence, *case.later_source_ids):
        yield "source", source_id
