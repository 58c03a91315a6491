"""The Explainable Analysis Module (Liu et al., Algorithm 1), piece by piece.

Grids are (batch, 512, height, width) and maps are (batch, 64, 64). `objective.py` joins the
pieces in the algorithm's order.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hexalens.fusion.adapters import CHANNELS
from hexalens.photo.maps import normalise, resize

MAP_SIZE = (64, 64)


def resize_norm(maps: Tensor) -> Tensor:
    """ResizeNorm(., 64 x 64)"""
    return normalise(resize(maps, MAP_SIZE))


class Decoder(nn.Module):
    """A deconvolution branch: Conv1x1 (512 to 128), then three Deconv (128 to 64 to 32 to 1).

    It learns to reproduce a saliency map without a backward pass.
    """

    def __init__(self) -> None:
        super().__init__()
        self.reduce = nn.Conv2d(CHANNELS, 128, 1)
        self.upsample = nn.Sequential(
            nn.ConvTranspose2d(128, 64, 4, stride=2, padding=1),
            nn.GELU(),
            nn.ConvTranspose2d(64, 32, 4, stride=2, padding=1),
            nn.GELU(),
            nn.ConvTranspose2d(32, 1, 4, stride=2, padding=1),
        )

    def forward(self, grids: Tensor) -> Tensor:
        """8x8 gives 64x64; 8x4 gives 64x32, which is stretched."""
        return resize(self.upsample(self.reduce(grids))[:, 0], MAP_SIZE)


def correlation(first: Tensor, second: Tensor) -> Tensor:
    """(batch,) Pearson's r between maps."""
    x, y = (maps.flatten(1) - maps.flatten(1).mean(1, True) for maps in (first, second))
    return functional.cosine_similarity(x, y, dim=1, eps=1e-4)


def reproduction_loss(decoded: Tensor, exact: Tensor) -> Tensor:
    """Correlation teaches a decoder the shape; squared error fixes the scale that it leaves."""
    return (1 - correlation(decoded, exact)).mean() + functional.mse_loss(decoded, exact)


class Gate(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Conv2d(2, 16, 1), nn.GELU(), nn.Conv2d(16, 1, 1))

    def forward(self, visual: Tensor, acoustic: Tensor) -> tuple[Tensor, Tensor]:
        """G from U = [H_v, H_a], and H^c = G * H_v + (1 - G) * H_a"""
        gate = self.layers(torch.stack([visual, acoustic], dim=1))[:, 0].sigmoid()
        return gate, gate * visual + (1 - gate) * acoustic


class ClassMasks(nn.Module):
    """Pi_c: for each class, ones on `budget` of the 512 channels.

    Without a budget R_gate would be least for a mask of all ones.
    """

    def __init__(self, classes: int, budget: int) -> None:
        super().__init__()
        self.budget = budget
        self.preferences = nn.Parameter(0.01 * torch.randn(classes, CHANNELS))

    def forward(self, labels: Tensor) -> Tensor:
        """(batch, 512). The gradient is that of a softmax, so channels compete for the budget."""
        preferences = self.preferences[labels]
        hard = torch.zeros_like(preferences).scatter(1, preferences.topk(self.budget).indices, 1)
        soft = self.budget * preferences.softmax(dim=1)
        return hard + (soft - soft.detach())


def alignment_loss(fused: Tensor, marginal: Tensor, temperature: float) -> Tensor:
    """L_align = KL(softmax(H^c) || softmax(M^c)), for each map.

    A softmax over values in [0, 1] is nearly flat, hence the temperature.
    """
    log_h, log_m = ((maps.flatten(1) / temperature).log_softmax(1) for maps in (fused, marginal))
    return (log_h.exp() * (log_h - log_m)).sum(dim=1)


def total_variation(fused: Tensor) -> Tensor:
    """L_tv = |grad H^c|_1, per pixel."""
    return fused.diff(dim=1).abs().mean() + fused.diff(dim=2).abs().mean()


def gating_loss(features: Tensor, masks: Tensor) -> Tensor:
    """R_gate = |F - Pi_c * F|^2, with F at unit length so that shrinking it gains nothing."""
    unit = functional.normalize(features, dim=1)
    return (unit - masks * unit).square().sum(dim=1).mean()
