"""Training the selection net on synthetic maps: noisy views in, Eq. 4 of the clean ones out."""

import torch
from torch import Tensor
from torch.nn import functional

from hexalens.photo.backbones import create_model
from hexalens.photo.maps import normalise, resize
from hexalens.photo.selection import GRID, SelectionNet, select_attention
from hexalens.progress import track

FIRST_LAYER_FROM = "resnet50.a1_in1k"

_BATCH = 4
_COARSE_GRIDS = (7, 14, 16)


def synthetic_views(batch: int, views: int, random: torch.Generator) -> tuple[Tensor, Tensor]:
    """Noisy and clean maps, (batch, view, *GRID): one blob for all views, and one for each."""

    def uniform(low: float, high: float, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(shape, generator=random)

    common = uniform(0.2, 0.8, batch, 1, 2) + uniform(-0.05, 0.05, batch, views, 2)
    common_size = uniform(0.07, 0.22, batch, 1, 2) * uniform(0.8, 1.25, batch, views, 2)
    own, own_size = uniform(0, 1, batch, views, 2), uniform(0.04, 0.14, batch, views, 2)
    strength = uniform(0, 0.9, batch, views, 1, 1)

    def scene(shift: Tensor) -> Tensor:
        return _blob(common + shift, common_size) + strength * _blob(own + shift, own_size)

    noisy = []
    for view, shifted in enumerate(scene(uniform(-0.04, 0.04, batch, views, 2)).unbind(1)):
        side = _COARSE_GRIDS[view % len(_COARSE_GRIDS)]
        coarse = resize(shifted, (side, side)) + uniform(-0.12, 0.12, batch, side, side)
        noisy.append(resize(coarse.relu(), GRID))
    return normalise(torch.stack(noisy, dim=1)), normalise(scene(torch.zeros(2)))


def _blob(centre: Tensor, size: Tensor) -> Tensor:
    down, across = (
        torch.exp(-0.5 * ((torch.linspace(0, 1, n) - centre[..., [i]]) / size[..., [i]]) ** 2)
        for i, n in enumerate(GRID)
    )
    return down[..., :, None] * across[..., None, :]


def train_selection_net(
    views: int, shared: float, disputed: float, seed: int, device: torch.device, steps: int = 250
) -> SelectionNet:
    first_layer = create_model(FIRST_LAYER_FROM, pretrained=True).conv1.weight
    random = torch.manual_seed(seed)
    net = SelectionNet()
    net.conv1.weight.copy_(first_layer.detach())
    net.to(device)
    optimiser = torch.optim.Adam([p for p in net.parameters() if p.requires_grad])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=steps)
    for _ in track(range(steps), "Training the selection net"):
        noisy, clean = (maps.to(device) for maps in synthetic_views(_BATCH, views, random))
        wanted = select_attention(clean, shared, disputed)
        optimiser.zero_grad()
        functional.mse_loss(net(noisy, shared, disputed), wanted).backward()
        optimiser.step()
        schedule.step()
    return net.eval().requires_grad_(False)
