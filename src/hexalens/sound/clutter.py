"""Synthetic sounds that are no insect: hiss, hum, voices, knocks and chimes.

The classifier is fitted to give them no class, which is how it learns where songs end.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from hexalens.data.recordings import Recording
from hexalens.sound.front_end import FrontEnd
from hexalens.sound.mel import mel_spectrogram

Signal = NDArray[Any]


def clutter(front_end: FrontEnd, count: int, rng: Generator) -> Iterator[Tensor]:
    """Windows of (band, frame) power: none, one or two sources over a hiss."""
    moments = np.arange(front_end.frames * front_end.hop) / front_end.rate
    seconds = moments[:: front_end.hop]
    hisses, voices, chimes = (
        [_power(front_end, source(moments, rng)) for _ in range(takes)]
        for source, takes in ((_hiss, 12), (_voice, 40), (_chime, 12))
    )

    def one_of(takes: list[Signal], envelope: Signal | float = 1) -> Signal:
        take = np.roll(takes[rng.integers(len(takes))], rng.integers(front_end.frames), axis=1)
        power = take * _colour(front_end, rng)[:, None] * envelope
        return power / max(power.mean(axis=1).max(), 1e-20)

    for _ in range(count):
        power = one_of(hisses) * _between(1e-6, 0.1, rng)
        for _ in range(rng.choice(3, p=[0.1, 0.45, 0.45])):
            takes = (hisses, hisses, voices, chimes)[rng.integers(4)]
            envelope = (_steady, _swells, _knocks, _knocks)[rng.integers(4)](seconds, rng) ** 2
            framed = np.convolve(envelope, [0.15, 0.7, 0.15], "same")
            power += one_of(takes, framed) * _between(0.1, 1, rng)
        yield torch.from_numpy(power).float()


def _power(front_end: FrontEnd, samples: Signal) -> Signal:
    recording = Recording(samples.astype(np.float32), front_end.rate)
    return mel_spectrogram(front_end, recording)[:, : front_end.frames].numpy()


def _colour(front_end: FrontEnd, rng: Generator) -> Signal:
    """Large things sound low: the spectrum falls with frequency, past a few resonances."""
    octaves = np.log2(front_end.band_centres / front_end.low)
    corner = rng.uniform(0, octaves[-1])
    decibels = rng.uniform(-12, 2) * octaves + rng.uniform(-12, 0) * np.maximum(octaves - corner, 0)
    for knots in (5, 24):
        bumps = rng.normal(0, rng.uniform(0, 4), knots)
        decibels += np.interp(octaves, np.linspace(0, octaves[-1], knots), bumps)
    return 10 ** (decibels / 10)


def _hiss(moments: Signal, rng: Generator) -> Signal:
    return rng.standard_normal(len(moments), np.float32)


def _voice(moments: Signal, rng: Generator) -> Signal:
    """A train of pulses, and so every harmonic. With little glide it is a hum."""
    glide = _wander(moments, _between(1, 20, rng), rng) * _between(0.002, 0.3, rng)
    pitch = _between(50, 2500, rng) * 2**glide
    phase = np.pi * np.cumsum(pitch) * moments[1] + 0.1
    harmonics = max(int(0.45 / moments[1] / pitch.max()), 1)
    pulses = np.sin((2 * harmonics + 1) * phase) / np.sin(phase) - 1
    return pulses / pulses.std() + _hiss(moments, rng) * _between(0.01, 1, rng)


def _chime(moments: Signal, rng: Generator) -> Signal:
    spectrum = np.zeros(len(moments) // 2 + 1)
    modes = rng.integers(len(spectrum), size=rng.integers(6, 20))
    spectrum[modes] = rng.random(len(modes)) ** 2
    return np.fft.irfft(spectrum, len(moments), norm="forward")


def _steady(seconds: Signal, rng: Generator) -> Signal:
    return np.exp(_wander(seconds, _between(1, 100, rng), rng) * rng.uniform(0, 0.4))


def _swells(seconds: Signal, rng: Generator) -> Signal:
    slow = np.maximum(_wander(seconds, _between(1.5, 15, rng), rng) + rng.uniform(-0.5, 1), 0)
    return (slow + 1e-3) * _steady(seconds, rng)


def _knocks(seconds: Signal, rng: Generator) -> Signal:
    """Sudden starts at odd moments, each dying away."""
    since = seconds[:, None] - rng.uniform(0, 0.9 * seconds[-1], int(_between(1, 40, rng)))
    fading = np.exp(-np.clip(since / _between(0.005, 0.5, rng), 0, 15)) * (since >= 0)
    return fading @ rng.lognormal(0, 0.7, fading.shape[1]) * _steady(seconds, rng)


def _wander(seconds: Signal, turns_a_second: float, rng: Generator) -> Signal:
    knots = np.arange(0, seconds[-1] + 2 / turns_a_second, 1 / turns_a_second)
    return np.interp(seconds, knots - rng.random() * knots[1], rng.standard_normal(len(knots)))


def _between(low: float, high: float, rng: Generator) -> float:
    return float(low * (high / low) ** rng.random())
