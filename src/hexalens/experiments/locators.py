"""An et al.'s tables on the locator maps: CAM methods, fusion rules, and augmentation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from hexalens.data.shots import Shot
from hexalens.evaluate.gallery import short_names
from hexalens.evaluate.intervals import Samples
from hexalens.evaluate.localisation import baselines, localisation
from hexalens.evaluate.sharpness import average_gradient, spatial_frequency
from hexalens.experiments.bench import Bench, shots_of
from hexalens.model.predictor import spread_over
from hexalens.params import CamMethod
from hexalens.photo.augmentation import AUGMENTATIONS, augment
from hexalens.photo.selection import GRID, fuse, selection_net
from hexalens.stages.boxed import SHAPE, boxed_photos, locator_scores
from hexalens.stages.passes import view_shelf
from hexalens.stages.select import net_weights

_GEOMETRIC = ("flip", "rotation", "scale")
_SMALL_VIEW = "resnet18.a1_in1k"
_ONE_FOR_SCORE_CAM_IN = 12
"""It takes a whole pass for each channel."""


def cam_methods(bench: Bench) -> Samples:
    cases, truths = bench.boxed()
    maps = {}
    for method in get_args(CamMethod):
        count = max(len(cases) // _ONE_FOR_SCORE_CAM_IN, 1) if method == "scorecam" else len(cases)
        located = _locators(bench, shots_of(cases[:count]), _SMALL_VIEW, method)
        maps[method] = [spread_over(heat, SHAPE) for heat in located.numpy()]
    maps |= baselines([SHAPE] * len(cases))
    return {name: localisation(heats, truths[: len(heats)]) for name, heats in maps.items()}


def selection(bench: Bench) -> Samples:
    """Each net is trained for its own rule."""
    params, shots = bench.params, shots_of(bench.photos())
    truths = boxed_photos(bench.side, bench.most)[1]
    views = [_locators(bench, shots, view) for view in params.cams.views]
    rules = {"Eq. 4": (params.select.shared, params.select.disputed), "the max rule": (1.0, 1.0)}
    samples = {}
    for rule, weights in rules.items():
        net = selection_net(net_weights(*weights, params))
        for name, through in ((f"the net with {rule}", net), (f"{rule} alone", None)):
            fused = fuse(views, *weights, through).numpy()
            samples[name] = {"SF": spatial_frequency(fused), "AG": average_gradient(fused)}
            if truths:
                samples[name] |= locator_scores(fused, truths)
    return samples


def stability(bench: Bench) -> Samples:
    """The share of a map's heat that moves, besides moving along with the photo."""
    params, shots = bench.params, shots_of(bench.photos())
    select, names = params.select, short_names(params.cams.views)
    net = selection_net(net_weights(select.shared, select.disputed, params)) if select.net else None

    def maps_of(taken: list[Shot]) -> dict[str, Any]:
        views = {name: _locators(bench, taken, view) for view, name in names.items()}
        fused = fuse(list(views.values()), select.shared, select.disputed, net)
        return {name: maps.numpy() for name, maps in ({"fused": fused} | views).items()}

    before, sizes = maps_of(shots), [shot.read().size for shot in shots]
    samples: dict[str, dict[str, list[float]]] = {name: {} for name in before}
    for method in AUGMENTATIONS:
        recipes = [f"{seed} {method}" for seed in range(len(shots))]
        changed = [replace(shot, recipe=r) for shot, r in zip(shots, recipes, strict=True)]
        moves = recipes if method in _GEOMETRIC else [""] * len(shots)
        for name, after in maps_of(changed).items():
            samples[name][method] = list(map(_moved, before[name], after, sizes, moves))
    return samples


def _moved(before: Any, after: Any, size: tuple[int, int], recipe: str) -> float:
    picture = Image.fromarray((255 * spread_over(before, size)).astype(np.uint8)).convert("RGB")
    expected = np.asarray(augment(picture, recipe))[..., 0]
    one, other = (spread_over(heat, GRID) + 1e-9 for heat in (expected, after))
    return float(np.abs(one / one.sum() - other / other.sum()).sum() / 2)


def _locators(bench: Bench, shots: Sequence[Shot], view: str, method: str = "") -> Tensor:
    shelf = view_shelf(shots, view, bench.params, method=method)
    return torch.from_numpy(shelf.stack([shot.key for shot in shots], "map"))
