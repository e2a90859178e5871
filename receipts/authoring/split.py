"""Cut a corpus into `fit`, `search` and `measure`, keeping related cases together."""

import json
import math
import re
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import get_args

from scipy.cluster.hierarchy import DisjointSet

from receipts.audit.overlap.counts import Index, read_together
from receipts.authoring.seeded_random import SeededRandom
from receipts.domain.corpus import Case, Corpus, Split
from receipts.domain.errors import InputError
from receipts.files.output import replacing
from receipts.files.text import encoding_of, json_lines, read_bytes

Cluster = tuple[Case, ...]

SPLITS: tuple[Split, ...] = get_args(Split)
_DEALS = 20
_STRING = r'"(?:[^"\\]|\\.)*+"'
_TOKEN = re.compile(
    rf'"split"\s*:\s*(?P<value>{_STRING}|\w+)|{_STRING}|(?://|#)[^\r\n]*|(?P<open>\{{)|(?P<close>\}})', re.S
)


def clusters_of(corpus: Corpus) -> list[Cluster]:
    """Return the sets of cases joined, however indirectly, by a group, a source, a request or a trial."""
    [rows], _ = read_together(corpus)
    index = Index(rows)
    joined = DisjointSet(case.id for case in corpus.cases)
    first_with: dict[Hashable, str] = {}
    for case, row in zip(corpus.cases, rows, strict=True):
        sources = (("source", name) for name in (*case.evidence, *case.later_source_ids))
        group = [("group", case.group)] if case.group else []
        ties: list[Hashable] = [("request", row.request), *index.same_trials(row.trial), *group, *sources]
        for tie in ties:
            joined.merge(case.id, first_with.setdefault(tie, case.id))
    return [tuple(corpus.cases_by_id[name] for name in ids) for ids in sorted(map(sorted, joined.subsets()))]


def target_sizes(shares: Sequence[float], n: int) -> dict[Split, int]:
    """Return sizes that add up to `n`, from shares given as fractions or percentages."""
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
    """Return each case's split. Unless `reassign`, a case keeps its split, and its cluster joins it."""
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
    deals = (_deal(free, dict(room), SeededRandom("split", seed, attempt)) for attempt in range(_DEALS))
    return settled | min(deals, key=lambda deal: deal[0])[1]


def _deal(
    clusters: Sequence[Cluster], room: dict[Split, int], dice: SeededRandom
) -> tuple[int, dict[str, Split]]:
    """Give each cluster, largest first, to a random split with room. Return the squared error and splits."""
    dealt: dict[str, Split] = {}
    for cluster in sorted(dice.shuffled(clusters), key=len, reverse=True):
        roomy = {split: size for split, size in room.items() if size >= len(cluster)}
        split = dice.weighted(roomy) if roomy else max(room, key=room.__getitem__)
        room[split] -= len(cluster)
        dealt |= {case.id: split for case in cluster}
    return sum(size**2 for size in room.values()), dealt


def write_splits(path: Path, splits: Mapping[int, Split], encoding: str | None) -> None:
    """Set the splits of the records at these positions in a file of cases, and change no other byte."""
    codec = encoding_of(data := read_bytes(path), encoding)
    text = _with_splits(data.decode(codec, "surrogateescape"), splits)
    rows = (row for _, row in json_lines(path, [], encoding))
    wanted = [row | {"split": splits[at]} if at in splits else row for at, row in enumerate(rows)]
    with replacing(path) as draft:
        draft.write_bytes(text.encode(codec, "surrogateescape"))
        if [row for _, row in json_lines(draft, [], encoding)] != wanted:
            raise InputError(f"cannot set the splits in {path} safely; save it as UTF-8, one case to a line")


def _with_splits(text: str, splits: Mapping[int, Split]) -> str:
    """Replace the value of each record's `split`, or add the key before the record's closing brace."""
    pieces, done, depth, position, value = [], 0, 0, 0, None
    for token in _TOKEN.finditer(text):
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if token.lastgroup == "value" and depth == 1:
            value = token.span("value")
        elif token.lastgroup == "close" and depth == 0:
            if position in splits:
                before = text[done : value[0]] if value else text[done : token.start()].rstrip()
                pieces += [before, "" if value else ', "split": ', json.dumps(splits[position])]
                done = value[1] if value else done + len(before)
            position, value = position + 1, None
    return "".join([*pieces, text[done:]])
