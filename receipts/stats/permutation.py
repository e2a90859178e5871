"""A permutation test of whether features predict a label, for cases that come in groups."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

PERMUTATIONS = 999
_FOLDS = 10


class Predictability(NamedTuple):
    accuracy: float
    p: float


def predictability(
    tables: Sequence[Floats], labels: Sequence[str], groups: Sequence[str], seed: int = 0
) -> list[Predictability]:
    """Return the cross-validated balanced accuracy and its p-value for each table of one row a case.

    No group is split between folds. The p-values are corrected across the tables by the maximum statistic
    (Westfall and Young, 1993).
    """
    random = np.random.default_rng(seed)
    names, coded = np.unique(labels, return_inverse=True)
    members = defaultdict(list)
    for row, group in enumerate(groups):
        members[group].append(row)
    blocks = list(members.values())
    folds = np.empty(len(labels), dtype=np.intp)
    for place, block in enumerate(random.permutation(len(blocks))):
        folds[blocks[block]] = place % _FOLDS
    drawn = coded[_shuffles(blocks, random)]
    accuracies = np.array([_accuracies(table, drawn, folds, len(names)) for table in tables])
    best = accuracies.max(axis=0)
    return [Predictability(float(each), float(np.mean(best >= each - 1e-9))) for each in accuracies[:, 0]]


def _shuffles(blocks: Sequence[list[int]], random: np.random.Generator) -> Integers:
    """Return a column of rows for each permutation, the first being no change.

    Groups of one size swap their labels whole, so that labels stay as alike within a group as they were.
    """
    by_size = defaultdict(list)
    for block in blocks:
        by_size[len(block)].append(block)
    rows = np.tile(np.arange(sum(map(len, blocks)))[:, None], PERMUTATIONS + 1)
    for alike in map(np.array, by_size.values()):
        for column in range(1, PERMUTATIONS + 1):
            rows[alike, column] = random.permuted(random.permutation(alike), axis=1)
    return rows


def _accuracies(table: Floats, labels: Integers, folds: Integers, classes: int) -> Floats:
    """Score each column of labels. A case is given the class whose mean lies furthest in its direction."""
    from scipy.sparse import csr_array

    # Sparse products suit bags of words, and start no threads.
    rows = csr_array(table)
    members = [(labels == each).astype(float) for each in range(classes)]
    totals = [rows.T @ each for each in members]
    predicted = np.empty_like(labels)
    for fold in np.unique(folds):
        held = folds == fold
        centre = table[~held].mean(axis=0)[:, None]
        leanings = []
        for member, total in zip(members, totals, strict=True):
            count = member[~held].sum(axis=0)
            direction = (total - rows[held].T @ member[held] - centre * count) / np.maximum(count, 1)
            leanings.append(rows[held] @ direction - np.einsum("ij,ij->j", centre, direction))
        predicted[held] = np.argmax(np.round(leanings, 9), axis=0)
    recalls = [
        ((predicted == each) & (labels == each)).sum(axis=0) / (labels == each).sum(axis=0)
        for each in range(classes)
    ]
    return np.asarray(np.mean(recalls, axis=0))
