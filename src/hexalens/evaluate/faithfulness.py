"""Whether a map shows what the model goes by: deletion and insertion (Petsiuk et al., 2018)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexalens.evaluate.localisation import Heat, random_map

SHARES = (0.1, 0.3, 0.5)
"""Past the hottest half there is little left to tell one map from another."""


def hidden_parts(heat: Heat) -> Iterator[NDArray[np.bool_]]:
    """What to hide: the hottest of each of `SHARES` for deletion, then the rest for insertion."""
    ties = random_map((heat.size // heat.shape[-1], heat.shape[-1]), seed=2**31)
    rank = np.argsort(np.lexsort((ties.ravel(), -heat.ravel()))).reshape(heat.shape)
    hottest = [rank < share * heat.size for share in SHARES]
    yield from hottest
    yield from (~part for part in hottest)


def deletion_and_insertion(probabilities: Any) -> dict[str, NDArray[Any]]:
    """From the answer's probability under each of `hidden_parts`, one file after another.

    A faithful map has a low deletion score and a high insertion score.
    """
    deletion, insertion = np.reshape(probabilities, (-1, 2, len(SHARES))).mean(axis=2).T
    return {"deletion": deletion, "insertion": insertion, "gap": insertion - deletion}
