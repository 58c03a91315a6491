"""The net on a split that it does not learn from: losses, the residual's weight, example maps."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexalens.fusion.batches import Rows
from hexalens.fusion.eam import correlation
from hexalens.fusion.net import FusionNet
from hexalens.fusion.objective import run_batch
from hexalens.fusion.pairs import MISSING
from hexalens.fusion.residual import supported_weight
from hexalens.fusion.settings import FusionSettings

_BATCH = 32
_EXAMPLES = 4


@dataclass(frozen=True)
class Validation:
    figures: dict[str, float]
    """Each loss, each decoder's `correlation`, and `stopping`; empty for an empty split."""
    residual_weight: float


@torch.no_grad()
def validate(net: FusionNet, rows: Rows, confusion: Tensor, settings: FusionSettings) -> Validation:
    """`stopping` is the loss of what is used: the decoders, and the residual as far as it is kept.

    The branches' heads overfit long before the decoders do, so they have no part in it.
    """
    observations = _observations(rows, settings)
    figures, pairs = [], []
    for first in range(0, len(observations), _BATCH):
        batch = rows.batch(observations[first : first + _BATCH])
        outcome = run_batch(net, batch, confusion, settings)
        figures.append(outcome.losses | _correlations(outcome.maps))
        if outcome.residual is not None:
            pairs.append((batch.floor.sum(0), outcome.residual, batch.sound_labels[: batch.pairs]))
    means, weight, gain = mean_figures(figures), 0.0, 0.0
    if pairs:
        floor, residual, labels = (torch.cat(values) for values in zip(*pairs, strict=True))
        both = observations[(observations != MISSING).all(axis=1)]
        independent = min(len(np.unique(side)) for side in both.T)
        weight, gain = supported_weight(floor, residual, net.paired, labels, independent)
    if means:
        means["stopping"] = means.get("L_decode_v", 0) + means.get("L_decode_a", 0) - gain
    return Validation(means, weight)


@torch.no_grad()
def example_maps(
    net: FusionNet, rows: Rows, confusion: Tensor, settings: FusionSettings
) -> dict[str, NDArray[np.float32]]:
    """(example, 64, 64) maps by name: of the same few pairs, or of single files if none pair."""
    observations = _observations(rows, settings)
    both = (observations != MISSING).all(axis=1)
    alone = [observations[side == MISSING][:_EXAMPLES] for side in observations.T]
    chosen = observations[both][:_EXAMPLES] if both.any() else np.concatenate(alone)
    maps = run_batch(net, rows.batch(chosen), confusion, settings).maps
    return {name: values.clamp(0, 1).cpu().numpy() for name, values in maps.items()}


def mean_figures(batches: Iterable[dict[str, Tensor]]) -> dict[str, float]:
    """Each figure's mean over the batches that have it."""
    gathered = defaultdict(list)
    for figures in batches:
        for name, value in figures.items():
            gathered[name].append(value)
    return {name: float(torch.stack(values).mean()) for name, values in gathered.items()}


def _correlations(maps: dict[str, Tensor]) -> dict[str, Tensor]:
    return {
        f"correlation_{name}": correlation(
            maps[f"H_{name}_decoded"].relu(), maps[f"H_{name}"]
        ).mean()
        for name in "va"
        if f"H_{name}" in maps
    }


def _observations(rows: Rows, settings: FusionSettings) -> NDArray[np.int64]:
    """The same ones every time."""
    return rows.observations(np.random.default_rng(settings.seed))[: settings.rows_per_epoch]
