"""The evidence map: Grad-CAM of the species score that answered, through the SVM."""

from collections.abc import Sequence

import torch
from torch import Tensor

from hexalens.photo.maps import normalise, resize
from hexalens.photo.selection import GRID


def evidence_map(
    cells: Sequence[Tensor], gradients: Sequence[Tensor], boxes: Sequence[Tensor | None]
) -> Tensor:
    """The mean of each block's Grad-CAM, (batch, *GRID), from 0 to 1.

    A feature is a weighted mean of its last layer's cells, so the gradient with respect to the
    feature is Grad-CAM's channel weights. For each block of the SVM's input:
    cells: (batch, channel, height, width); gradients: (batch, channel); boxes: (batch, 4) or None
    """
    maps = [
        normalise(_place(torch.einsum("bchw,bc->bhw", block.float(), weights).relu(), box))
        for block, weights, box in zip(cells, gradients, boxes, strict=True)
    ]
    return normalise(torch.stack(maps).mean(dim=0))


def _place(maps: Tensor, boxes: Tensor | None) -> Tensor:
    """Each map of a part of its photo, in its place on a map of the whole."""
    if boxes is None:
        return resize(maps, GRID)
    whole = maps.new_zeros(len(maps), *GRID)
    corners = (boxes.cpu() * torch.tensor(GRID[::-1] * 2)).round().int().tolist()
    for row, (left, top, right, bottom) in enumerate(corners):
        whole[row, top:bottom, left:right] = resize(maps[row], (bottom - top, right - left))
    return whole
