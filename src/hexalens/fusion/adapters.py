"""From each modality's cached features to its grid of 512 channels."""

import torch
from torch import Tensor, nn

from hexalens.sound.encoder import BLOCKS
from hexalens.sound.front_end import BANDS, COLUMNS

CHANNELS = 512
PHOTO_GRID = (8, 8)
SOUND_GRID = (8, 4)
"""Frequency by time."""


class PhotoAdapter(nn.Module):
    """A of Algorithm 1: (photo, token channel, 8, 8) -> (photo, 512, 8, 8)"""

    def __init__(self, token_channels: int) -> None:
        super().__init__()
        self.norm = nn.GroupNorm(1, token_channels, affine=False)
        self.project = nn.Conv2d(token_channels, CHANNELS, 1)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.project(self.norm(tokens)).relu()


class Tok2Grid(nn.Module):
    """T of Algorithm 1, (window, 512, 8, 4): a token for each patch of the spectrogram.

    A patch is too coarse to show a fast pulse, so each token also gets the encoder's features.
    """

    def __init__(self) -> None:
        super().__init__()
        patch = (BANDS // SOUND_GRID[0], COLUMNS // SOUND_GRID[1])
        self.patches = nn.Conv2d(2, CHANNELS, patch, stride=patch)
        self.rhythm = nn.Linear(sum(BLOCKS), CHANNELS)
        self.pitch = nn.Parameter(torch.zeros(CHANNELS, SOUND_GRID[0], 1))

    def forward(self, sketches: Tensor, features: Tensor) -> Tensor:
        """sketches: as `sketch` gives them; features: (window, feature), the classifier's own"""
        planes = 4 * torch.stack([sketches, sketches.square()], dim=1)
        return (self.patches(planes) + self.rhythm(features)[..., None, None] + self.pitch).relu()


def sketch(spectrograms: Tensor) -> Tensor:
    """(window, band, column) amplitudes in [0, 1]."""
    sketches = torch.linalg.vector_norm(spectrograms.unflatten(2, (COLUMNS, -1)), dim=3)
    return sketches / sketches.amax(dim=(1, 2), keepdim=True).clamp_min(1e-20)
