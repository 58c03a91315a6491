"""The evidence map: Grad-CAM of the species score that answered, through the SVM."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from hexalens.photo.maps import normalise, resize
from hexalens.photo.selection import GRID

_COARSEST_PATCHES = 14
"""A ViT's grid is at least this fine. A CNN's cells are too large to follow an outline."""
_TEMPERATURE = 0.2
_SPREAD = 0.7
_KNEE = 1.8
"""In multiples of a map's mean."""


def evidence_map(
    cells: Sequence[Tensor], gradients: Sequence[Tensor], boxes: Sequence[Tensor | None]
) -> Tensor:
    """The mean of each block's Grad-CAM, spread over what looks alike: (batch, *GRID), from 0 to 1.

    A feature is a weighted mean of its last layer's cells, so the gradient with respect to the
    feature is Grad-CAM's channel weights. For each block of the SVM's input:
    cells: (batch, channel, height, width); gradients: (batch, channel); boxes: (batch, 4) or None
    """
    maps = [
        normalise(_place(torch.einsum("bchw,bc->bhw", block.float(), weights).relu(), box))
        for block, weights, box in zip(cells, gradients, boxes, strict=True)
    ]
    heat = normalise(torch.stack(maps).mean(dim=0))
    whole = (block for block, box in zip(cells, boxes, strict=True) if box is None)
    if patches := [block for block in whole if block.shape[-1] >= _COARSEST_PATCHES]:
        heat = _SPREAD * _spread(heat, patches[0].float()) + (1 - _SPREAD) * heat
    return _contrast(normalise(heat))


def _spread(heat: Tensor, patches: Tensor) -> Tensor:
    """Each patch gets the mean heat of those like it.

    A transformer describes a patch by what it belongs to, so this takes in the whole insect and
    leaves the leaf behind it.
    """
    coarse = functional.interpolate(heat[:, None], patches.shape[-2:], mode="bilinear")
    points = functional.normalize(patches.flatten(2), dim=1)
    likeness = (points.transpose(1, 2) @ points / _TEMPERATURE).softmax(dim=2)
    shared = likeness @ coarse.flatten(1)[..., None]
    return normalise(resize(shared.view_as(coarse)[:, 0], GRID))


def _contrast(heat: Tensor) -> Tensor:
    """An S-curve that clears the haze which averaging leaves. It keeps the order of the cells."""
    knee = _KNEE * heat.mean(dim=(1, 2), keepdim=True) + 1e-6
    return normalise(heat**3 / (heat**3 + knee**3))


def _place(maps: Tensor, boxes: Tensor | None) -> Tensor:
    """Each map of a part of its photo, in its place on a map of the whole."""
    if boxes is None:
        return resize(maps, GRID)
    whole = maps.new_zeros(len(maps), *GRID)
    corners = (boxes.cpu() * torch.tensor(GRID[::-1] * 2)).round().int().tolist()
    for row, (left, top, right, bottom) in enumerate(corners):
        whole[row, top:bottom, left:right] = resize(maps[row], (bottom - top, right - left))
    return whole
