"""Grad-CAM and Grad-CAM++, batched, with no backward pass through the trunk.

Activations and gradients are (batch, channel, height, width); maps are (batch, height, width).
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from hexalens.photo.maps import normalise

if TYPE_CHECKING:
    from hexalens.photo.backbones import Backbone, Pass


def grad_cam(activations: Tensor, gradients: Tensor) -> Tensor:
    """Weight each channel by its mean gradient (Selvaraju et al., Eq. 1 and 2)."""
    return _weighted(activations, gradients.mean(dim=(2, 3), keepdim=True))


def grad_cam_plus_plus(activations: Tensor, gradients: Tensor) -> Tensor:
    """Weight each channel by its positive gradients (Chattopadhay et al., Eq. 19)."""
    squared = gradients**2
    total = activations.sum(dim=(2, 3), keepdim=True)
    alpha = squared / (2 * squared + total * squared * gradients + 1e-6)
    weights = torch.where(gradients > 0, alpha * gradients, 0).sum(dim=(2, 3), keepdim=True)
    return _weighted(activations, weights)


def _weighted(activations: Tensor, weights: Tensor) -> Tensor:
    return (weights * activations).sum(dim=1).relu()


GRADIENT_CAMS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "gradcam": grad_cam,
    "gradcam++": grad_cam_plus_plus,
}


def locate(backbone: "Backbone", images: Tensor, method: str) -> tuple["Pass", Tensor]:
    """One pass over `images`, and the locator maps in [0, 1] at the backbone's own grid.

    A locator explains the backbone's own top class, or is the class token's attention where
    there is no head. It never sees a study's labels.
    """
    hidden = backbone.trunk(images)
    if backbone.has_head and method in GRADIENT_CAMS:
        with torch.enable_grad():
            seen = backbone.tail(hidden.detach().requires_grad_())
            top = backbone.classify(seen.feature).amax(dim=1)
            (gradients,) = torch.autograd.grad(top.sum(), seen.target)
        seen = seen.detach()
        maps = GRADIENT_CAMS[method](backbone.to_grid(seen.target), backbone.to_grid(gradients))
        return seen, normalise(maps)

    seen = backbone.tail(hidden)
    if backbone.has_head:
        from hexalens.photo.package_cams import package_cam

        return seen, normalise(package_cam(backbone, images, seen, method))
    return seen, normalise(backbone.class_attention(seen))
