"""Near-copies, found by the cosine of photos' embeddings or of recordings' signatures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexalens.progress import track

_BLOCK = 256
_CLOSEST = 32


def near_duplicates(vectors: NDArray[Any], cosine: float) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """(pair, 2) row numbers, and each pair's cosine. Memory grows only in step with the rows.

    A trap may take the same picture thousands of times. So a row is paired with its closest
    earlier copies, and beyond those with just enough to keep all copies connected.
    """
    unit = vectors.astype(np.float32)
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), 1e-12)
    family = np.arange(len(unit))
    pairs, cosines = [np.empty((0, 2), np.intp)], [np.empty(0, np.float32)]
    for first in track(range(0, len(unit), _BLOCK), "Looking for copies"):
        block = unit[first : first + _BLOCK] @ unit[: first + _BLOCK].T
        for row, alike in enumerate(block, start=first):
            if not len(copies := np.flatnonzero(alike[:row] >= cosine)):
                continue
            families, one_of_each = np.unique(family[copies], return_index=True)
            if len(families) > 1:
                family[np.isin(family, families)] = families[0]
            family[row] = families[0]
            closest = np.argpartition(-alike[copies], min(_CLOSEST, len(copies)) - 1)[:_CLOSEST]
            kept = copies[np.union1d(closest, one_of_each)]
            pairs.append(np.column_stack([kept, np.full(len(kept), row)]))
            cosines.append(alike[kept])
    return np.concatenate(pairs), np.concatenate(cosines)
