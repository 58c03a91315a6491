"""Cutting a spectrogram into windows, keeping those that hold the song, and weighting them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexalens.data.recordings import Recording
from hexalens.sound.front_end import COLUMNS, FrontEnd
from hexalens.sound.mel import mel_spectrogram

MAX_WINDOWS = 8

Windows = NDArray[np.uint8]
"""(window, band, frame) in steps of 0.375 dB, with 255 the loudest cell and 0 silence."""

_STEP_DB = 0.375
_QUIETEST = 0.1
"""Windows with less than this share of the loudest one's power are left out."""


@dataclass(frozen=True)
class Excerpt:
    """The part of a recording that decides its answer."""

    windows: Windows
    """All that training needs of a recording."""
    starts: tuple[int, ...]
    """The column at which each window begins."""
    columns: int
    """Columns in the whole recording."""
    seconds: float
    rate: int
    """The recording's own length and sample rate."""


class Window(NamedTuple):
    start: int
    """Its first column."""
    power: Tensor
    """(band, frame)"""
    level: float


def cut_windows(front_end: FrontEnd, recording: Recording) -> tuple[list[Window], int]:
    """A recording's half-overlapping windows, and its length in columns.

    A recording shorter than a window is repeated to fill one.
    """
    power = mel_spectrogram(front_end, recording)
    step = front_end.frames // COLUMNS
    columns = max(power.shape[1] // step, 1)
    if columns < COLUMNS:
        power = power[:, torch.arange(front_end.frames) % min(columns * step, power.shape[1])]

    candidates = power.unfold(1, front_end.frames, step).transpose(0, 1)
    last = len(candidates) - 1
    starts = np.linspace(0, last, -(-last // (COLUMNS // 2)) + 1).round().astype(int).tolist()
    # With half the emphasis taken back, hiss at the top of the band does not outshout a low song.
    means = torch.stack([candidates[start].mean(dim=1) for start in starts]).numpy()
    levels = (means / front_end.band_centres).max(axis=1).tolist()
    windows = [Window(s, candidates[s], level) for s, level in zip(starts, levels, strict=True)]
    return windows, columns


def excerpt(front_end: FrontEnd, blocks: Iterable[Recording]) -> Excerpt:
    """The loudest few windows of a recording that comes in blocks, in order of time.

    However long the silence around a song, it gets no say.
    """
    loudest: list[Window] = []
    columns, seconds = 0, 0.0
    for block in blocks:
        windows, length = cut_windows(front_end, block)
        windows = [window._replace(start=columns + window.start) for window in windows]
        chosen = sorted([*loudest, *windows], key=lambda window: -window.level)[:MAX_WINDOWS]
        loudest = [window._replace(power=window.power.clone()) for window in chosen]
        columns, seconds = columns + length, seconds + block.seconds
    kept = sorted(window for window in loudest if window.level >= _QUIETEST * loudest[0].level)
    packed = _pack(torch.stack([window.power for window in kept]))
    return Excerpt(packed, tuple(window.start for window in kept), columns, seconds, block.rate)


def unpack(windows: Windows) -> Tensor:
    """(window, band, frame) power."""
    table = (10 ** ((np.arange(256) - 255) * _STEP_DB / 10)).astype(np.float32)
    table[0] = 0
    return torch.from_numpy(table[windows])


def spectrograms(power: Tensor) -> Tensor:
    """S, the classifier's input: amplitudes, each window's loudest band at an RMS of 1."""
    return (power / _level(power)[..., None, None].clamp_min(1e-20)).sqrt()


def pooling_weights(power: Tensor) -> Tensor:
    """(window,) each one's say in the recording's answer: its share of their amplitude."""
    amplitudes = _level(power).clamp_min(1e-20).sqrt()
    return amplitudes / amplitudes.sum()


def loudest_first(power: Tensor) -> Tensor:
    return power[_level(power).argsort(descending=True, stable=True)]


def to_timeline(maps: Tensor, source: Excerpt) -> Tensor:
    """Lay (window, band, column) maps along the recording, as (band, column).

    Overlaps are averaged, and what no window covers is 0.
    """
    places = (torch.tensor(source.starts)[:, None] + torch.arange(COLUMNS)) % source.columns
    places = places.flatten().to(maps.device)
    total = maps.new_zeros(maps.shape[1], source.columns)
    total.index_add_(1, places, maps.transpose(0, 1).flatten(1))
    return total / places.bincount(minlength=source.columns).clamp_min(1)


def _level(power: Tensor) -> Tensor:
    return power.mean(dim=-1).amax(dim=-1)


def _pack(power: Tensor) -> Windows:
    decibels = 10 * (power / power.max().clamp_min(1e-20)).log10()
    return (255 + decibels / _STEP_DB).round().clamp(0, 255).byte().contiguous().numpy()
