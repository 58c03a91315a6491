"""Synthetic songs for the built-in sample, with the truth about where each one is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

RATE = 22_050
SECONDS = 2.0


@dataclass(frozen=True)
class Region:
    """A box in the spectrogram, in seconds and hertz."""

    start: float
    end: float
    low: float
    high: float


@dataclass(frozen=True)
class Song:
    samples: NDArray[np.float32]
    rate: int
    regions: tuple[Region, ...]


@dataclass(frozen=True)
class _Voice:
    pitch: float
    bandwidth: float
    pulses_per_second: float


_VOICES = (
    _Voice(3000, 700, 14),
    _Voice(8000, 2000, 30),
    _Voice(5000, 1200, 20),
    _Voice(5000, 1200, 20),  # Only a photo tells this species from the one before.
    _Voice(5000, 1200, 55),  # Only its rhythm does.
    _Voice(8000, 2000, 9),
)


def synthesize(species: int, rng: np.random.Generator) -> Song:
    """One phrase of pulses by species 0 to 5, somewhere in a stretch of background noise."""
    voice = _VOICES[species]
    pitch = voice.pitch * rng.uniform(0.96, 1.04)
    length = rng.uniform(0.9, 1.3)
    start = rng.uniform(0.05, SECONDS - length - 0.05)
    region = Region(start, start + length, pitch - voice.bandwidth / 2, pitch + voice.bandwidth / 2)

    time = np.arange(round(SECONDS * RATE)) / RATE
    hertz = np.fft.rfftfreq(len(time), 1 / RATE)
    carrier = _noise((hertz >= region.low) & (hertz <= region.high), rng)
    phase = (time - start) * voice.pulses_per_second * rng.uniform(0.93, 1.07)
    pulses = np.sin(np.pi * phase) ** 4 * ((time >= region.start) & (time <= region.end))
    background = _noise((1 + hertz / 500) ** -rng.uniform(0.3, 0.7), rng)
    samples = (carrier * pulses + background * rng.uniform(0.05, 0.2)) * rng.uniform(0.05, 0.15)
    return Song(samples.astype(np.float32), RATE, (region,))


def _noise(gains: NDArray[np.bool_ | np.floating], rng: np.random.Generator) -> NDArray[np.float64]:
    """Noise of unit power with the given gain at each frequency."""
    noise = np.fft.irfft(gains * np.exp(2j * np.pi * rng.random(len(gains))))
    return noise / noise.std()
