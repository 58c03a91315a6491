"""What tells one take from every other, whatever its format, sample rate and level."""

import numpy as np
from numpy.typing import NDArray

from hexalens.data.recordings import Recording

SIGNED_SECONDS = 10.0
SAME_TAKE = 0.8
"""The cosine from which two signatures are of one recording."""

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
