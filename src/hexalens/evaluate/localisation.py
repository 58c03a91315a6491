"""How well heatmaps fall on the insects, and two maps to compare with that ignore the photo."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hexalens.photo.pixels import Box
from hexalens.photo.regions import bounding_box, key_cells

_HOT = 0.3

Heat = NDArray[Any]


class Truth(NamedTuple):
    boxes: Sequence[Box]
    mask: NDArray[np.bool_] | None = None
    """Of the maps' shape."""


def localisation(maps: Sequence[Heat], truths: Sequence[Truth]) -> dict[str, list[float]]:
    """Each photo's scores. Sharpening raises the heat in the boxes, so read it with the IoU."""
    scores: dict[str, list[float]] = {"heat_in_boxes": [], "box_iou": [], "peak_in_boxes": []}
    in_masks, finds = [], []
    for heat, (boxes, mask) in zip(maps, truths, strict=True):
        inside = _covered(boxes, heat.shape)
        found = _covered([bounding_box(key_cells(heat, _HOT))], heat.shape)
        scores["heat_in_boxes"].append(_share(heat, inside))
        scores["box_iou"].append(_iou(found, inside))
        scores["peak_in_boxes"].append(float(inside[heat == heat.max()].mean()))
        in_masks.append(np.nan if mask is None else _share(heat, mask))
        hit = any(_iou(found, _covered([box], heat.shape)) >= 0.5 for box in boxes)
        finds.append((heat[found].mean(), hit, len(boxes)))
    scores["ap50"] = _pseudo_values(np.array(finds))
    return scores if np.isnan(in_masks).all() else scores | {"heat_in_masks": in_masks}


def average_precision(finds: NDArray[Any]) -> float:
    """Pascal VOC's, over all recalls.

    finds: (photo, 3) the confidence of its one box, whether that hit, and how many there are to hit
    """
    hits = finds[np.argsort(-finds[:, 0], kind="stable"), 1]
    precision = hits.cumsum() / np.arange(1, len(hits) + 1)
    best_from_here = np.maximum.accumulate(precision[::-1])[::-1]
    return float((best_from_here * hits).sum() / max(finds[:, 2].sum(), 1))


def _pseudo_values(finds: NDArray[Any]) -> list[float]:
    """AP is no mean over photos. These have it as their mean, and the jackknife's error."""
    without = np.array([average_precision(np.delete(finds, n, 0)) for n in range(len(finds))])
    return (average_precision(finds) + (len(finds) - 1) * (without.mean() - without)).tolist()


def baselines(shapes: Sequence[tuple[int, ...]]) -> dict[str, list[Heat]]:
    return {
        "centre blob": [centre_blob(shape) for shape in shapes],
        "random": [random_map(shape, seed) for seed, shape in enumerate(shapes)],
    }


def centre_blob(shape: tuple[int, ...]) -> Heat:
    down, across = _centres(shape)
    return np.exp(-((down - 0.5) ** 2 + (across - 0.5) ** 2) / (2 * 0.2**2))


def random_map(shape: tuple[int, ...], seed: int) -> Heat:
    """As coarse as a CNN's, since a network is more upset by speckle than by any patch."""
    coarse = np.random.default_rng(seed).random((7, 7), np.float32)
    return np.asarray(
        Image.fromarray(coarse).resize((shape[1], shape[0]), Image.Resampling.BILINEAR)
    )


def _share(heat: Heat, area: NDArray[np.bool_]) -> float:
    return float(heat[area].sum() / max(heat.sum(), 1e-7))


def _iou(one: NDArray[np.bool_], other: NDArray[np.bool_]) -> float:
    return float((one & other).sum() / (one | other).sum())


def _covered(boxes: Sequence[Box], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    down, across = _centres(shape)
    covered = np.zeros(shape, bool)
    for left, top, right, bottom in boxes:
        covered |= (left <= across) & (across < right) & (top <= down) & (down < bottom)
    return covered


def _centres(shape: tuple[int, ...]) -> tuple[Heat, Heat]:
    height, width = shape
    return (np.arange(height)[:, None] + 0.5) / height, (np.arange(width) + 0.5) / width
