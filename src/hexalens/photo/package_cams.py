"""Score-, Ablation- and Eigen-CAM, from the grad-cam package."""

import contextlib
import io

import torch
from pytorch_grad_cam import AblationCAM, ScoreCAM
from pytorch_grad_cam.utils.svd_on_activations import get_2d_projection
from torch import Tensor, nn

from hexalens.photo.backbones import Backbone, Pass


def package_cam(backbone: Backbone, images: Tensor, seen: Pass, method: str) -> Tensor:
    """Maps of the backbone's top class, (batch, height, width) at its own grid."""
    grid = backbone.to_grid(seen.target)
    if method == "eigencam":
        return _eigen_cam(grid)
    # The package draws a bar of its own for every photo.
    with contextlib.redirect_stderr(io.StringIO()):
        if method == "ablationcam":
            maps = [_ablation_cam(backbone, hidden) for hidden in seen.hidden.split(1)]
        else:
            maps = [_score_cam(backbone, images[[i]], grid[[i]]) for i in range(len(grid))]
    return torch.cat(maps).to(images.device)


def _eigen_cam(grid: Tensor) -> Tensor:
    """A principal component has no sign of its own; take the one that agrees with the plain sum."""
    projection = torch.from_numpy(get_2d_projection(grid.cpu().numpy())).to(grid.device)
    agreement = (projection * grid.sum(dim=1)).sum(dim=(1, 2), keepdim=True)
    return torch.where(agreement < 0, -projection, projection).relu()


def _ablation_cam(backbone: Backbone, hidden: Tensor) -> Tensor:
    """Ablating a channel changes nothing before the target layer, so only the tail is run."""
    tail = _Tail(backbone, hidden)
    grid = backbone.to_grid(tail.intact).contiguous()
    return torch.from_numpy(AblationCAM(tail, [tail.target])(grid, targets=None))


def _score_cam(backbone: Backbone, image: Tensor, grid: Tensor) -> Tensor:
    """The package scores the channels. Its hooks would keep every masked copy's activations."""
    top = int(backbone(image).argmax())
    weights = ScoreCAM(backbone, target_layers=[]).get_cam_weights(
        image, None, [lambda logits: logits[top]], grid.cpu().numpy(), None
    )
    return (torch.from_numpy(weights)[:, :, None, None] * grid.cpu()).sum(dim=1).relu()


class _Tail(nn.Module):
    """From one photo's target layer, as a grid, to the backbone's logits."""

    def __init__(self, backbone: Backbone, hidden: Tensor) -> None:
        super().__init__()
        self.backbone = backbone
        self.target = nn.Identity()
        self.hidden = hidden
        self.intact = backbone.tail(hidden).target

    def forward(self, grids: Tensor) -> Tensor:
        targets = self.intact.repeat_interleave(len(grids), dim=0)
        self.backbone.to_grid(targets).copy_(self.target(grids))
        return self.backbone.classify(self.backbone.feature(self.hidden, targets))
