"""Near-duplicate photos, found by the cosine of their embeddings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_BLOCK = 2048


def near_duplicates(embeddings: NDArray[Any], cosine: float) -> NDArray[np.intp]:
    """(pair, 2) row numbers. Rows are compared a block at a time, so memory stays flat."""
    unit = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)
    pairs = [np.empty((0, 2), np.intp)]
    for first in range(0, len(unit), _BLOCK):
        for second in range(first, len(unit), _BLOCK):
            alike = unit[first : first + _BLOCK] @ unit[second : second + _BLOCK].T >= cosine
            found = np.argwhere(alike) + np.array([first, second])
            pairs.append(found[found[:, 0] < found[:, 1]])
    return np.concatenate(pairs)
