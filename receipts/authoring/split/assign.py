"""Deal clusters to the splits, by seed."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import get_args

from receipts.authoring.dice import Dice
from receipts.authoring.split.clusters import Cluster
from receipts.domain.case import Split
from receipts.domain.errors import InputError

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
        dealt = _deal(free, left, Dice("split", seed, attempt))
        miss = sum(size**2 for size in left.values())
        if miss < best[0]:
            best = miss, dealt
        if not miss:
            break
    return settled | best[1]


def _deal(clusters: Sequence[Cluster], room: dict[Split, int], dice: Dice) -> dict[str, Split]:
    """Large clusters first, each by lot among the splits that can hold it. It uses up `room`."""
    dealt: dict[str, Split] = {}
    for cluster in sorted(dice.shuffled(clusters), key=len, reverse=True):
        roomy = {split: size for split, size in room.items() if size >= len(cluster)}
        split = dice.weighted(roomy) if roomy else max(room, key=room.__getitem__)
        room[split] -= len(cluster)
        dealt |= {case.id: split for case in cluster}
    return dealt
