"""What tells one take from every other, whatever its format, sample rate and level."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexalens.data.duplicates import near_duplicates
from hexalens.data.recordings import Recording

SIGNED_SECONDS = 10.0

_SAME_TAKE = 0.55
"""Different takes of InsectSet32 stay under a cosine of 0.3."""
_BEYOND_CHANCE = 8
"""In standard deviations. A recording of under 0.7 s has too few signs to reach it."""
_FRAMES_A_SECOND = 25
_EDGES = (300, 1000, 2200, 3700, 6000, 10_000)
_FRAMES = int(SIGNED_SECONDS * _FRAMES_A_SECOND)
WIDTH = (_FRAMES - 1) * (len(_EDGES) - 1)


def signature(recording: Recording) -> NDArray[np.float16]:
    """Whether each of a few bands gains on the others or loses, from one frame to the next.

    Signs give the chance flutter of the background as much say as the song, which two takes of
    one singer share. Silence, and what lies past the end, is 0.
    """
    size = recording.rate // _FRAMES_A_SECOND
    starts = np.arange(_FRAMES) * recording.rate // _FRAMES_A_SECOND
    starts = starts[starts + size <= len(recording.samples)]
    frames = recording.samples[starts[:, None] + np.arange(size)] * np.hanning(size)
    power = np.abs(np.fft.rfft(frames)) ** 2
    band_of = np.digitize(np.fft.rfftfreq(size, 1 / recording.rate), _EDGES)
    bands = power @ (band_of[:, None] == np.arange(1, len(_EDGES)))
    changes = np.diff(np.log(bands + 1e-30), axis=0)
    signs = np.sign(changes - np.median(changes, axis=1, keepdims=True)).ravel()
    return np.pad(signs, (0, WIDTH - len(signs))).astype(np.float16)


def same_takes(signatures: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """As `near_duplicates`."""
    signs = np.count_nonzero(signatures, axis=1)
    long_enough = (signs >= _BEYOND_CHANCE**2)[:, None]
    pairs, cosines = near_duplicates(signatures * long_enough, _SAME_TAKE)
    sure = cosines * np.sqrt(signs[pairs].min(axis=1)) >= _BEYOND_CHANCE
    return pairs[sure], cosines[sure]
