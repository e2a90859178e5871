"""Cut a corpus into `fit`, `search` and `measure`, keeping related cases together."""

import json
import math
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, get_args

from scipy.cluster.hierarchy import DisjointSet

from receipts.audit.overlap.counts import Index, Row, read_together
from receipts.authoring.seeded_random import SeededRandom
from receipts.domain.case import Case, Split
from receipts.domain.corpus import Corpus
from receipts.domain.errors import Fault, InputError
from receipts.files.text import encoding_of, json_lines, read_bytes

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


SPLITS: tuple[Split, ...] = get_args(Split)

_DEALS = 20


def target_sizes(shares: Sequence[float], n: int) -> dict[Split, int]:
    """Whole numbers that add up to `n`. `shares` are fractions, or percentages, that add up to the whole."""
    total = sum(shares)
    is_whole = math.isclose(total, 1, abs_tol=0.011) or math.isclose(total, 100, abs_tol=1.1)
    if len(shares) != len(SPLITS) or min(shares) < 0 or not is_whole:
        raise InputError(
            "the shares of fit, search and measure must be three numbers, none below 0, that add up to "
            f"1 or to 100, not {', '.join(f'{share:g}' for share in shares)}"
        )
    exact = {split: n * share / total for split, share in zip(SPLITS, shares, strict=True)}
    sizes = {split: int(size) for split, size in exact.items()}
    for split in sorted(SPLITS, key=lambda split: sizes[split] - exact[split])[: n - sum(sizes.values())]:
        sizes[split] += 1
    return sizes


def assign(
    clusters: Sequence[Cluster], targets: Mapping[Split, int], seed: int, *, reassign: bool
) -> dict[str, Split]:
    """The split of every case. Unless `reassign`, one that has a split keeps it and draws its cluster in."""
    settled: dict[str, Split] = {}
    free = []
    for cluster in clusters:
        present = {case.split for case in cluster}
        # Where a cluster already straddles splits, a new case goes where it can do no harm.
        if not reassign and (home := next((split for split in SPLITS if split in present), None)):
            settled |= {case.id: case.split or home for case in cluster}
        else:
            free.append(cluster)
    taken = Counter(settled.values())
    room = {split: targets[split] - taken[split] for split in SPLITS if targets[split]}
    best: tuple[float, dict[str, Split]] = (math.inf, {})
    for attempt in range(_DEALS):
        left = dict(room)
        dealt = _deal(free, left, SeededRandom("split", seed, attempt))
        miss = sum(size**2 for size in left.values())
        if miss < best[0]:
            best = miss, dealt
        if not miss:
            break
    return settled | best[1]


def _deal(clusters: Sequence[Cluster], room: dict[Split, int], dice: SeededRandom) -> dict[str, Split]:
    """Large clusters first, each by lot among the splits that can hold it. It uses up `room`."""
    dealt: dict[str, Split] = {}
    for cluster in sorted(dice.shuffled(clusters), key=len, reverse=True):
        roomy = {split: size for split, size in room.items() if size >= len(cluster)}
        split = dice.weighted(roomy) if roomy else max(room, key=room.__getitem__)
        room[split] -= len(cluster)
        dealt |= {case.id: split for case in cluster}
    return dealt


_STRING = r'"(?:[^"\\]|\\.)*+"'
_TOKEN = re.compile(
    rf'"split"\s*:\s*(?P<value>{_STRING}|\w+)|{_STRING}|(?://|#)[^\r\n]*|(?P<open>\{{)|(?P<close>\}})', re.S
)


class _Slot(NamedTuple):
    """Where a record's split stands. Where it has none, the empty span before its closing brace."""

    start: int
    end: int


def write_splits(path: Path, splits: Mapping[int, Split]) -> None:
    """`splits` are by a record's position in the file. The file changes at one stroke, or not at all."""
    path = path.resolve()
    data = read_bytes(path)
    encoding = encoding_of(data)
    text = _with_splits(data.decode(encoding, "surrogateescape"), splits)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".split-") as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(text.encode(encoding, "surrogateescape"))
        wanted = [row | {"split": splits[at]} if at in splits else row for at, row in enumerate(_rows(path))]
        if _rows(draft) != wanted:
            raise InputError(f"cannot set the splits in {path} safely; save it as UTF-8, one case to a line")
        shutil.copymode(path, draft)
        draft.replace(path)


def _with_splits(text: str, splits: Mapping[int, Split]) -> str:
    pieces, done = [], 0
    for position, (start, end) in enumerate(_slots(text)):
        if position in splits:
            key = ', "split": ' if start == end else ""
            pieces += [text[done:start], key, json.dumps(splits[position])]
            done = end
    return "".join([*pieces, text[done:]])


def _slots(text: str) -> Iterator[_Slot]:
    depth, slot = 0, None
    for token in _TOKEN.finditer(text):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if token.lastgroup == "value" and depth == 1:
            slot = _Slot(*token.span("value"))
        elif token.lastgroup == "close" and depth == 0:
            end = token.start()
            while text[end - 1].isspace():
                end -= 1
            yield slot or _Slot(end, end)
            slot = None


def _rows(path: Path) -> list[dict[str, object]]:
    faults: list[Fault] = []
    return [row for _, row in json_lines(path, faults)]
