"""Five ways in which another recording of the same song would differ.

Each takes and returns one window's (band, frame) power.
"""

import hashlib

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor


def augment(power: Tensor, content_id: str, copy: int) -> Tensor:
    """Copy number `copy` of one recording's (window, band, frame) power; 0 is the original.

    The recipe depends on the id and the number alone.
    """
    if not copy:
        return power
    digest = hashlib.sha256(f"{content_id}:{copy}".encode()).digest()
    rng = np.random.default_rng(int.from_bytes(digest))
    copies = []
    for window in power:
        for change, chance in _CHANCES.items():
            if rng.random() < chance:
                window = change(window, rng)
        copies.append(window)
    return torch.stack(copies)


def shift(power: Tensor, rng: Generator) -> Tensor:
    """Sing at another moment and up to a band higher or lower."""
    bands, frames = power.shape
    source = (torch.arange(bands) + int(rng.integers(-1, 2))).clamp(0, bands - 1)
    return power[source].roll(int(rng.integers(1, frames)), dims=1)


def gain(power: Tensor, rng: Generator) -> Tensor:
    """Another distance and microphone. The gain varies over the band: the level is normalised."""
    decibels = np.interp(np.linspace(0, 3, len(power)), range(4), rng.uniform(-6, 6, 4))
    return power * torch.from_numpy(10 ** (decibels / 10)).float()[:, None]


def mix(power: Tensor, rng: Generator) -> Tensor:
    """A second, more distant singer: the song itself, so no other group's sound leaks in."""
    return power + shift(power, rng) * 10 ** rng.uniform(-2, -0.7)


def noise(power: Tensor, rng: Generator) -> Tensor:
    """Noise of a random colour, 10 to 35 dB under the loudest band."""
    colour = np.logspace(0, rng.uniform(-2, 2), len(power))[:, None]
    hiss = rng.standard_gamma(3, power.shape, np.float32) / 3 * colour / colour.max()
    return power + torch.from_numpy(hiss).float() * power.mean(1).max() * 10 ** rng.uniform(
        -3.5, -1
    )


def mask(power: Tensor, rng: Generator) -> Tensor:
    """Fade up to a sixteenth of the bands and an eighth of the time."""
    masked = power.clone()
    for axis, share in enumerate((16, 8)):
        width = int(rng.integers(1, power.shape[axis] // share + 1))
        masked.narrow(axis, int(rng.integers(power.shape[axis] - width + 1)), width).mul_(0.1)
    return masked


_CHANCES = {shift: 1.0, mix: 0.3, gain: 0.8, noise: 0.5, mask: 0.2}
