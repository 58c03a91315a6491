"""The key region of a photo, and the three ways to show it to the classifier."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hexalens.photo.pixels import SIDE, TOKEN_GRID, WHOLE, Box, squash

_MARGIN = 0.1
"""Around the key region, as a share of its size: legs and antennae draw little attention."""

_SMALLEST_CROP = 0.25
"""As a share of each side of the photo."""


def key_cells(fused: Any, threshold: float) -> Any:
    """Where each fused map reaches `threshold` of its peak. Never empty: a flat map keeps all.

    Like `token_weights` and `pool` it takes arrays, or the tensors of a model that is exported.
    """
    peak = fused.max if isinstance(fused, np.ndarray) else fused.amax
    return fused >= threshold * peak((-2, -1))[..., None, None]


def bounding_box(cells: NDArray[np.bool_]) -> Box:
    rows, columns = np.nonzero(cells)
    height, width = cells.shape
    left, right = columns.min() / width, (columns.max() + 1) / width
    return left, rows.min() / height, right, (rows.max() + 1) / height


def crop_box(cells: NDArray[np.bool_], size: tuple[int, int]) -> Box:
    """A box around the cells that is square, as far as a photo of that `size` allows."""
    start, end = np.reshape(bounding_box(cells), (2, 2))
    side = (np.maximum((end - start) * (1 + 2 * _MARGIN), _SMALLEST_CROP) * size).max()
    half = np.minimum(side / np.array(size), 1) / 2
    centre = np.clip((start + end) / 2, half, 1 - half)
    left, top, right, bottom = np.clip([*(centre - half), *(centre + half)], 0, 1).tolist()
    return left, top, right, bottom


def show_region(
    photo: Image.Image, cells: NDArray[np.bool_], mode: str
) -> tuple[NDArray[np.uint8], Box]:
    """The key region as a network's input, and the part of the photo which that spans.

    `crop` is cut from the photo at its own size. Otherwise the rest goes black, as published.
    """
    if mode == "crop":
        box = crop_box(cells, photo.size)
        return squash(photo, box), box
    kept = np.asarray(Image.fromarray(cells).resize((SIDE, SIDE), Image.Resampling.NEAREST))
    return squash(photo) * kept[..., None], WHOLE


def token_weights(fused: Any, threshold: float) -> Any:
    """Each token's share of the heat in the key region: (..., TOKEN_GRID, TOKEN_GRID)."""
    heat = (fused + 1e-6) * key_cells(fused, threshold)
    cell = fused.shape[-1] // TOKEN_GRID
    coarse = heat.reshape(*fused.shape[:-2], TOKEN_GRID, cell, TOKEN_GRID, cell).sum((-3, -1))
    return coarse / coarse.sum((-2, -1))[..., None, None]


def pool(tokens: Any, weights: Any) -> Any:
    """The weighted mean of (..., channel, height, width) tokens."""
    return (tokens * weights[..., None, :, :]).sum((-2, -1))
