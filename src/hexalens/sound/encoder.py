"""The sound encoder: a window's spectrum, and the rhythm and shape of its pulses.

It has two steps. `measure` does the work on the spectrogram and is positively homogeneous,
`measure(a * S) == a * measure(S)`, which integrated gradients relies on. `compress` is
everything that is not, and handles only a few hundred numbers.
"""

import numpy as np
import torch
from torch import Tensor, nn

from hexalens.sound.front_end import BANDS

_VIEWS = ((1, 48), (4, 24), (8, 10))
"""Rhythm is measured in this many parts of the band, at this many pulse rates in each."""

_SCALES = 7
"""The shape of pulses is measured over 1, 2, 4, ... frames."""

BLOCKS = (BANDS, *(parts * rates for parts, rates in _VIEWS), 3 * _SCALES)
"""The widths of the blocks of features: spectrum, each view of the rhythm, and pulse shape."""

# Floors under the logarithms, against a loudest band of 1. What is far below one hardly counts.
_SPECTRUM_FLOOR = 0.03
_ENVELOPE_FLOOR = 0.1
_DEPTH_FLOOR = 0.003
_SHAPE_FLOOR = 0.001


class Encoder(nn.Module):
    """Fixed and differentiable; a few recordings per species are too few to learn one from."""

    filters: Tensor

    def __init__(self, frames: int) -> None:
        super().__init__()
        filters = torch.cat([_rate_filters(frames, rates) for _, rates in _VIEWS], dim=1)
        self.register_buffer("filters", filters, persistent=False)

    def forward(self, spectrograms: Tensor) -> Tensor:
        """(window, band, frame) amplitudes -> (window, feature)"""
        return self.compress(self.measure(spectrograms))

    def measure(self, spectrograms: Tensor) -> Tensor:
        """Each band's RMS, each part's mean and modulation spectrum, and the pulses' shape."""
        power = spectrograms.square()
        measures = [_root(power.mean(dim=2))]
        all_filters = self.filters.split([rates for _, rates in _VIEWS], dim=1)
        for (parts, _), filters in zip(_VIEWS, all_filters, strict=True):
            envelopes = _root(power.unflatten(1, (parts, -1)).mean(dim=2))
            spectrum = torch.view_as_real(torch.fft.rfft(envelopes, norm="forward"))
            modulation = _root(spectrum.square().sum(dim=-1) @ filters)
            measures.append(torch.cat([spectrum[..., 0, :1], modulation], dim=2).flatten(1))
        return torch.cat([*measures, _pulse_shape(_root(power.mean(dim=1)))], dim=1)

    def compress(self, measures: Tensor) -> Tensor:
        """Logarithms of the spectrum, of the depth of modulation, and of the shape's ratios."""
        widths = [BANDS, *(parts * (1 + rates) for parts, rates in _VIEWS), 2 * BLOCKS[-1]]
        spectrum, *rhythms, shape = measures.split(widths, dim=-1)
        features = [(spectrum / _SPECTRUM_FLOOR).log1p()]
        for (parts, _), flat in zip(_VIEWS, rhythms, strict=True):
            rhythm = flat.unflatten(-1, (parts, -1))
            depth = rhythm[..., 1:] / (rhythm[..., :1] + _ENVELOPE_FLOOR)
            features.append((depth.flatten(-2) / _DEPTH_FLOOR).log1p())
        numerators, denominators = (shape + _SHAPE_FLOOR).chunk(2, dim=-1)
        return torch.cat([*features, (numerators / denominators).log()], dim=-1)


def _pulse_shape(envelopes: Tensor) -> Tensor:
    """What a modulation spectrum misses, as three numerators and then their denominators.

    At each scale: rises against falls, peaks against troughs, and the RMS of the changes against
    their mean size, which is high for sparse clicks. envelopes: (window, frame)
    """
    smooth = envelopes - envelopes.mean(dim=1, keepdim=True)
    levels, changes = [], []
    for scale in range(_SCALES):
        earlier = smooth.roll(2**scale, dims=1)
        levels.append(smooth)
        changes.append(smooth - earlier)
        smooth = (smooth + earlier) / 2
    level, change = torch.stack(levels, dim=1), torch.stack(changes, dim=1)
    signals = (change.relu(), level.relu(), change, (-change).relu(), (-level).relu())
    sizes = _root(torch.cat(signals, dim=1).square().mean(dim=2))
    return torch.cat([sizes, change.abs().mean(dim=2)], dim=1)


def _root(power: Tensor) -> Tensor:
    """A square root whose gradient at silence is 0."""
    return power.clamp_min(1e-30).sqrt()


def _rate_filters(frames: int, count: int) -> Tensor:
    """(Fourier bin, rate) triangles, evenly spaced at slow rates and by ratio at fast ones."""
    bins = np.arange(frames // 2 + 1)[:, None]
    corners = np.geomspace(2 + 5, frames // 2 + 5, count + 2) - 5
    centres, gaps = corners[1:-1], np.maximum(np.diff(corners), 1)
    filters = np.maximum(
        1 - np.maximum((centres - bins) / gaps[:-1], (bins - centres) / gaps[1:]), 0
    )
    return torch.from_numpy(filters / filters.sum(axis=0)).float()
