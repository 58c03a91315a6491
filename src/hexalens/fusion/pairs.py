"""Which photo goes with which sound, inside one split."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MISSING = -1


def pair_up(
    photo_labels: NDArray[Any],
    sound_labels: NDArray[Any],
    partners: NDArray[Any],
    rng: np.random.Generator,
) -> NDArray[np.int64]:
    """(observation, 2) photo and sound numbers, in which every photo and sound occurs.

    `partners` gives each sound's real photo, or MISSING. The rest are paired at random within
    their species, reusing the scarcer modality; where a species lacks one, that side is MISSING.
    """
    real = np.flatnonzero(partners != MISSING)
    found = [np.stack([partners[real], real], axis=1)]
    for label in np.union1d(photo_labels, sound_labels):
        sides = np.flatnonzero(photo_labels == label), np.flatnonzero(sound_labels == label)
        free = np.setdiff1d(sides[0], partners), np.setdiff1d(sides[1], real)
        count = max(map(len, free))
        drawn = [_deal(a if len(a) else b, count, rng) for a, b in zip(free, sides, strict=True)]
        found.append(np.stack(drawn, axis=1))
    return np.concatenate(found).astype(np.int64)


def _deal(rows: NDArray[Any], count: int, rng: np.random.Generator) -> NDArray[Any]:
    return np.resize(rng.permutation(rows), count) if len(rows) else np.full(count, MISSING)
