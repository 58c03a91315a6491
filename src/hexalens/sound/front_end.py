"""The rate, band and window that a model listens with, set from its training data.

Nothing here imports torch.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexalens.data.recordings import Recording
from hexalens.errors import HexalensError

BANDS = 64
COLUMNS = 64
"""A window is this many columns of a map; windows begin at a column's edge."""

_FRAME_SECONDS = 0.0029
_PERIODS = 24
"""A frame spans at least this many periods of the typical pitch, to tell wingbeats apart."""
_BLOCK_SECONDS = 30
_LOWEST_HERTZ = 50
_SURVEY_SLICES = 200


@dataclass(frozen=True)
class FrontEnd:
    """Plain numbers: `FrontEnd(**dataclasses.asdict(front_end))` survives JSON."""

    rate: int
    low: int
    """The band's edges in hertz."""
    high: int
    fft: int
    """Samples in a Fourier transform, of which `frame_length` are sound and the rest padding."""
    frame_length: int
    hop: int
    """Samples from one frame to the next."""
    frames: int
    """Frames in a window."""

    @property
    def frame_rate(self) -> float:
        return self.rate / self.hop

    @property
    def window_seconds(self) -> float:
        return self.frames / self.frame_rate

    @property
    def column_seconds(self) -> float:
        return self.window_seconds / COLUMNS

    @property
    def block_seconds(self) -> float:
        """How much of a long recording is held at once: a whole number of windows."""
        return max(round(_BLOCK_SECONDS / self.window_seconds), 4) * self.window_seconds

    def rate_warning(self, rate: int) -> str:
        if rate >= 2 * self.high:
            return ""
        return (
            f"a sample rate of {rate} Hz holds nothing above {rate // 2} Hz, "
            f"and the model listens up to {self.high} Hz"
        )

    @property
    def band_centres(self) -> NDArray[np.float64]:
        """(band,) hertz, rising: the frequency axis of spectrograms and maps."""
        return _mel_points(self.low, self.high)[1:-1]


def choose_front_end(recordings: Iterable[Recording], window_seconds: float = 2.5) -> FrontEnd:
    """A front end for these training recordings, which are read one at a time.

    The band holds nearly all of their songs, the rate is the lowest of theirs that holds the
    band, and the window is `window_seconds` or their median length if that is less. Values are
    rounded coarsely, so that a few more recordings seldom change them.
    """
    survey = np.array([(r.rate, r.seconds, *_song_band(r)) for r in recordings])
    if not len(survey):
        raise HexalensError("there is no training recording to set the sound front end from")
    rates, seconds, lows, pitches, highs = survey.T
    top = np.quantile(highs, 0.98, method="higher")
    rate = int(rates[rates >= 2 * top].min())
    low = round(_half_octave(np.quantile(lows, 0.1) / 2))
    high = round(min(_half_octave(top * 1.5), 0.46 * rate))
    low = min(low, high // 4)

    hop = max(round(rate * _FRAME_SECONDS), 1)
    frame_length = max(3 * hop, round(_PERIODS * rate / _half_octave(np.median(pitches))))
    narrowest = np.diff(_mel_points(low, high))[0]
    fft = 2 ** math.ceil(math.log2(max(frame_length, rate / (1.5 * narrowest))))
    frames_per_column = min(window_seconds, np.median(seconds)) * rate / hop / COLUMNS
    frames = COLUMNS * max(int(frames_per_column), 1)
    return FrontEnd(rate, low, high, fft, frame_length, hop, frames)


def _song_band(recording: Recording) -> NDArray[Any]:
    """The frequencies below which 5%, 50% and 95% of the power lies, after discounting rumble."""
    size = 2 ** math.ceil(math.log2(recording.rate / _LOWEST_HERTZ))
    samples = np.pad(recording.samples, (0, -len(recording.samples) % size))
    slices = samples.reshape(-1, size)
    loudest = slices[np.argsort(np.diff(slices).var(axis=1))[-_SURVEY_SLICES:]]
    centred = loudest - loudest.mean(axis=1, keepdims=True)
    power = (np.abs(np.fft.rfft(centred * np.hanning(size))) ** 2).mean(axis=0)
    hertz = np.fft.rfftfreq(size, 1 / recording.rate)
    below = np.cumsum(np.maximum(power - np.median(power), 0) * hertz)
    quantiles = hertz[np.searchsorted(below, below[-1] * np.array([0.05, 0.5, 0.95]))]
    return np.minimum(np.maximum(quantiles, 2 * _LOWEST_HERTZ), recording.rate / 2)


def _half_octave(hertz: Any) -> float:
    """The nearest of ..., 707, 1000, 1414, 2000, ..."""
    return 1000 * 2 ** (round(2 * math.log2(hertz / 1000)) / 2)


def _mel_points(low: float, high: float) -> NDArray[np.float64]:
    """The corners of the triangular filters, evenly spaced on the HTK mel scale."""
    return np.geomspace(low + 700, high + 700, BANDS + 2) - 700
