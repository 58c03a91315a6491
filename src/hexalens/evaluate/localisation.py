"""How well heatmaps fall on the insects, beside a blob that ignores the photo."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexalens.photo.pixels import Box
from hexalens.photo.regions import bounding_box, key_cells

_HOT = 0.3


def score_maps(maps: Sequence[NDArray[Any]], boxes: Sequence[Sequence[Box]]) -> dict[str, float]:
    """Mean heat in the boxes and box IoU. Sharpening raises the first, so read them together."""
    scores: dict[str, float] = {"files": len(maps)}
    blobs = [centre_blob(heat.shape) for heat in maps]
    for prefix, heats in (("", maps), ("centre_blob_", blobs)):
        for measure in (heat_in_boxes, box_iou):
            mean = np.mean([measure(*each) for each in zip(heats, boxes, strict=True)])
            scores[prefix + measure.__name__] = round(float(mean), 4)
    return scores


def heat_in_boxes(heat: NDArray[Any], boxes: Sequence[Box]) -> float:
    return float(heat[_covered(boxes, heat.shape)].sum() / max(heat.sum(), 1e-7))


def box_iou(heat: NDArray[Any], boxes: Sequence[Box]) -> float:
    """Of the box around all heat of 0.3 or more, with the area that the true boxes cover."""
    found = _covered([bounding_box(key_cells(heat, _HOT))], heat.shape)
    true = _covered(boxes, heat.shape)
    return float((found & true).sum() / (found | true).sum())


def centre_blob(shape: tuple[int, ...]) -> NDArray[np.float64]:
    down, across = _centres(shape)
    return np.exp(-((down - 0.5) ** 2 + (across - 0.5) ** 2) / (2 * 0.2**2))


def _covered(boxes: Sequence[Box], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    down, across = _centres(shape)
    covered = np.zeros(shape, bool)
    for left, top, right, bottom in boxes:
        covered |= (left <= across) & (across < right) & (top <= down) & (down < bottom)
    return covered


def _centres(shape: tuple[int, ...]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    height, width = shape
    return (np.arange(height)[:, None] + 0.5) / height, (np.arange(width) + 0.5) / width
