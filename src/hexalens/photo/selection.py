"""Attention selection (An et al., Eq. 3 and 4): several views' maps become one."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hexalens.photo.maps import normalise, resize

GRID = (56, 56)


def select_attention(views: Tensor, shared: float, disputed: float) -> Tensor:
    """Eq. 4: `w0 * intersection + w1 * (union - intersection)`, with min and max for the sets.

    views: (batch, view, ...). With both weights at 1 this is IFCNN's max rule.
    """
    intersection, union = views.amin(dim=1), views.amax(dim=1)
    return shared * intersection + disputed * (union - intersection)


def eigen(features: Tensor) -> Tensor:
    """Keep only the first principal component of the channels. Its sign cancels out.

    features: (batch, channel, height, width)
    """
    cells = features.flatten(2)
    mean = cells.mean(dim=2, keepdim=True)
    centred = cells - mean
    with torch.no_grad():
        first = torch.linalg.eigh(centred @ centred.mT).eigenvectors[:, :, -1:]
    return (mean + first @ (first.mT @ centred)).view_as(features)


class SelectionNet(nn.Module):
    """IFCNN's four convolutions, with Eq. 4 and Eigen in place of its fusion rule."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, padding=3, padding_mode="replicate", bias=False)
        self.conv1.requires_grad_(False)
        self.conv2 = _convolution(64, 64)
        self.conv3 = _convolution(64, 32)
        self.conv4 = nn.Conv2d(32, 3, 1)

    def forward(self, views: Tensor, shared: float, disputed: float) -> Tensor:
        """(batch, view, height, width) to (batch, height, width)."""
        images = views.flatten(0, 1)[:, None].expand(-1, 3, -1, -1)
        features = self.conv2(self.conv1(images)).unflatten(0, views.shape[:2])
        selected = eigen(select_attention(features, shared, disputed))
        return self.conv4(self.conv3(selected)).mean(dim=1)


def selection_net(weights: Mapping[str, NDArray[Any]]) -> SelectionNet:
    """A trained net, frozen."""
    net = SelectionNet()
    net.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    return net.eval().requires_grad_(False)


def _convolution(channels_in: int, channels_out: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(channels_in, channels_out, 3, padding=1, padding_mode="replicate", bias=False),
        nn.BatchNorm2d(channels_out),
        nn.ReLU(),
    )


def fuse(
    maps: Sequence[Tensor], shared: float, disputed: float, net: SelectionNet | None = None
) -> Tensor:
    """One map in [0, 1] on `GRID` from each view's (batch, height, width), whatever their grids."""
    views = normalise(torch.stack([resize(view, GRID) for view in maps], dim=1))
    return normalise((net or select_attention)(views, shared, disputed))
