"""Train, validation and test: stratified, leak-free, and stable as a study grows.

Files that belong together (one file's spans or boxes, a group, a site's day, a pair, near-copies)
form a cluster, which goes to one side. Stability takes a memory: the sides dealt out before.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hexalens.data.entries import SPLITS
from hexalens.data.media import draw

UNUSED = "unused"
"""The side of a new file that belongs with files on two sides: either would be a leak."""

_FIRST_NEEDS = (("train", 1), ("test", 1), ("train", 2), ("val", 1))
"""What a small class gets, in this order, before the shares count."""


def assign_splits(
    manifest: pd.DataFrame,
    duplicates: NDArray[np.intp],
    remembered: Mapping[str, str],
    shares: Mapping[str, float],
    seed: int,
) -> pd.DataFrame:
    """The manifest with every `split` filled in, a `cluster`, and `tied_to_train`.

    duplicates: (pair, 2) row numbers; remembered: side by file digest
    """
    rows = manifest.reset_index(drop=True)
    given = rows["split"].to_numpy(object)
    side = np.where(given != "", given, [remembered.get(digest, "") for digest in rows["digest"]])

    # Old files move only if they have since been tied to each other, and then towards train.
    old = side != ""
    for members in _members(clusters_of(rows, duplicates, among=old)):
        if len(set(side[members])) > 1:
            sides = set(given[members]) - {""} or set(side[members])
            side[members[given[members] == ""]] = min(sides, key=SPLITS.index)

    clusters = clusters_of(rows, duplicates, among=np.ones(len(rows), bool))
    open_clusters = []
    for members in _members(clusters):
        if sides := set(side[members]) - {""}:
            side[members[~old[members]]] = sides.pop() if len(sides) == 1 else UNUSED
        else:
            open_clusters.append(members)

    digests = rows["digest"].to_numpy(object)
    open_clusters.sort(key=lambda members: (-len(members), draw(seed, min(digests[members]))))
    _deal(open_clusters, list(zip(rows["modality"], rows["label"], strict=True)), side, shares)

    rows["split"] = side
    rows["cluster"] = rows.groupby([clusters, side])["digest"].transform("min")
    rows["tied_to_train"] = _tied_to_train(rows, duplicates)
    return rows


def _deal(
    clusters: list[NDArray[np.intp]],
    strata: list[tuple[str, str]],
    side: NDArray[Any],
    shares: Mapping[str, float],
) -> None:
    """Send each cluster to the side that its classes are shortest of."""
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for stratum, placed in zip(strata, side, strict=True):
        if placed in SPLITS:
            counts[stratum][placed] += 1
    sides = [name for name in SPLITS if shares[name] > 0]
    needs = [need for need in _FIRST_NEEDS if need[0] in sides]

    for members in clusters:
        sizes = Counter(strata[row] for row in members)
        unmet = (to for to, least in needs if any(counts[s][to] < least for s in sizes))
        shortfall = {
            to: sum(shares[to] * (counts[s].total() + n) - counts[s][to] for s, n in sizes.items())
            for to in sides
        }
        side[members] = chosen = next(unmet, max(sides, key=shortfall.__getitem__))
        for stratum, size in sizes.items():
            counts[stratum][chosen] += size


def clusters_of(
    rows: pd.DataFrame, duplicates: NDArray[np.intp], among: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """A cluster number for each row, following only ties between rows in `among`."""
    ties = [duplicates[among[duplicates].all(axis=1)]]
    for column in ("digest", "group", "visit", "pair"):
        tied = rows[among & (rows[column] != "")]
        first = tied.index.to_series().groupby(tied[column]).transform("first")
        ties.append(np.column_stack([tied.index, first]).astype(np.intp))
    one, other = np.concatenate(ties).T
    graph = coo_array((np.ones(len(one), bool), (one, other)), shape=(len(rows), len(rows)))
    return connected_components(graph, directed=False)[1]


def _members(clusters: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    order = np.argsort(clusters, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1)


def _tied_to_train(rows: pd.DataFrame, duplicates: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Rows that a given split keeps apart from their own file, group or near-copy in train."""
    train = (rows["split"] == "train").to_numpy()
    tied = np.zeros(len(rows), bool)
    for column in ("digest", "group", "visit"):
        tied |= rows[column].isin(set(rows[column][train]) - {""}).to_numpy()
    both_ways = np.concatenate([duplicates, duplicates[:, ::-1]])
    tied[both_ways[train[both_ways[:, 1]], 0]] = True
    return tied & ~train
