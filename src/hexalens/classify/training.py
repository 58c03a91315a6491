"""Fitting the photo classifier, with C chosen on out-of-fold scores."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexalens.classify.calibration import fit_temperature, log_loss
from hexalens.classify.folds import grouped_folds
from hexalens.classify.least_squares import LeastSquares, choose_landmarks
from hexalens.classify.novelty import held_out_familiarity
from hexalens.classify.svm import KernelSVM, rbf, soften, to_sphere
from hexalens.progress import track

_CHUNK = 4096
_STRETCHES = (1, 2, 4, 8)
"""Of the scores before `soften`. The least leaves them nearly as they are."""


@dataclass(frozen=True)
class FittedSVM:
    svm: KernelSVM
    cost: float
    """The chosen C."""
    out_of_fold: NDArray[np.float32]
    """(row, class) calibrated logits, each row from a model that never saw its group."""
    scorable: NDArray[np.bool_]
    """Rows that calibration used: fair ones whose class that model knew."""
    familiarity: Tensor
    """(row,) similarity to the nearest rows of other groups."""
    loss_by_cost: dict[float, float]


def fit_svm(
    blocks: Sequence[NDArray[Any]],
    labels: NDArray[Any],
    groups: NDArray[Any],
    fair: NDArray[np.bool_],
    *,
    costs: Sequence[float],
    folds: int,
    landmarks: int,
    seed: int,
    doubted: NDArray[np.bool_] | None = None,
    compared: int | None = None,
) -> FittedSVM:
    """Fit on every row; choose C and calibrate on the `fair` rows, out of fold.

    `doubted` rows are not fitted to. They still calibrate, since new files will have their like.
    Familiarity looks at the first `compared` blocks, or at all.
    blocks: one (row, feature) array per view; labels: class numbers, each one present
    """
    widths = [block.shape[1] for block in blocks]
    centre = torch.from_numpy(np.concatenate([b.mean(axis=0, dtype=np.float64) for b in blocks]))
    points = _by_chunks(lambda features: to_sphere(features, centre.float(), widths), blocks)
    chosen = choose_landmarks(labels, landmarks, seed)
    trusted = np.ones(len(labels), bool) if doubted is None else ~doubted
    sizes = np.bincount(labels, trusted).clip(1)
    weights = torch.from_numpy(trusted * sizes.mean() / sizes[labels]).float()
    fold_of = grouped_folds(labels, groups, folds, seed)
    machine = LeastSquares(
        lambda rows, anchors: rbf(rows @ anchors.T),
        points,
        points[chosen],
        torch.tensor(labels),
        weights,
        torch.from_numpy(fold_of),
    )

    scores = {cost: np.zeros((len(labels), len(sizes)), np.float32) for cost in sorted(costs)}
    scorable = np.zeros(len(labels), bool)
    for fold in track(np.unique(fold_of), "Cross-validating the SVM"):
        held = fold_of == fold
        if len(seen := np.unique(labels[trusted & ~held])) < 2:
            continue
        scorable[held] = fair[held] & np.isin(labels[held], seen)
        solutions = machine.solve([_ridge(cost) for cost in scores], without=fold)
        for part, kernel in machine.kernels(torch.from_numpy(held)):
            for of_cost, solution in zip(scores.values(), solutions, strict=True):
                of_cost[part.numpy()] = kernel @ solution

    truth = labels[scorable]
    calibrations = {cost: _calibrate(s[scorable], truth) for cost, s in scores.items()}
    losses = {cost: each.loss for cost, each in calibrations.items() if len(truth)}
    cost = min(scores, key=lambda cost: losses.get(cost, abs(math.log(cost))))
    _, stretch, temperature = calibrations[cost]

    [solution] = machine.solve([_ridge(cost)])
    del machine, points
    state = {
        "centre": centre,
        "landmarks": joined_rows(blocks, chosen),
        "weights": solution * stretch,
        "temperature": torch.tensor(temperature),
        "compared": torch.tensor(compared or len(widths)),
    }
    svm = KernelSVM(widths, state)
    group_of = torch.from_numpy(np.unique(groups, return_inverse=True)[1])
    uncentred = _by_chunks(svm.directions, blocks)
    return FittedSVM(
        svm=svm,
        cost=cost,
        out_of_fold=_softened(scores[cost], stretch) / np.float32(temperature),
        scorable=scorable,
        familiarity=held_out_familiarity(uncentred, group_of, uncentred[chosen], group_of[chosen]),
        loss_by_cost=losses,
    )


def joined_rows(blocks: Sequence[NDArray[Any]], rows: Any) -> Tensor:
    """Some rows of all blocks, as the SVM takes them."""
    return torch.from_numpy(np.concatenate([b[rows] for b in blocks], axis=1, dtype=np.float32))


def _by_chunks(change: Callable[[Tensor], Tensor], blocks: Sequence[NDArray[Any]]) -> Tensor:
    """`change` of all rows, without its intermediate results at that size."""
    changed = torch.empty(len(blocks[0]), change(joined_rows(blocks, [0])).shape[1])
    for first in range(0, len(changed), _CHUNK):
        part = slice(first, first + _CHUNK)
        changed[part] = change(joined_rows(blocks, part))
    return changed


class _Calibration(NamedTuple):
    loss: float
    stretch: float
    temperature: float


def _calibrate(scores: NDArray[Any], truth: NDArray[Any]) -> _Calibration:
    if not len(truth):
        return _Calibration(0, 1, 1)
    tried = []
    for stretch in _STRETCHES:
        temperature = fit_temperature(softened := _softened(scores, stretch), truth)
        tried.append(_Calibration(log_loss(softened / temperature, truth), stretch, temperature))
    return min(tried)


def _softened(scores: NDArray[Any], stretch: float) -> NDArray[np.float32]:
    return soften(torch.from_numpy(scores) * stretch).numpy()


def _ridge(cost: float) -> float:
    """Makes the objective an SVM's: `|w|^2 / 2 + C * loss`."""
    return 1 / (2 * cost)
