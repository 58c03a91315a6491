"""Fitting the SVM: Nyström features, a linear SVM, and C chosen on out-of-fold scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.svm import LinearSVC
from torch import Tensor

from hexalens.classify.calibration import fit_temperature, log_loss
from hexalens.classify.folds import grouped_folds
from hexalens.classify.novelty import held_out_familiarity
from hexalens.classify.nystrom import choose_landmarks, inverse_root
from hexalens.classify.svm import KernelSVM, rbf, soften, to_sphere
from hexalens.progress import track

_STRETCHES = (0.5, 1, 2, 4)
"""Of the scores before `soften`. The least leaves them nearly as they are."""


@dataclass(frozen=True)
class FittedSVM:
    svm: KernelSVM
    cost: float
    """The chosen C."""
    out_of_fold: NDArray[np.float32]
    """(row, class) calibrated logits, each row from a model that never saw its group."""
    scorable: NDArray[np.bool_]
    """Rows that calibration used: originals whose class that model knew."""
    familiarity: Tensor
    """(row,) similarity to the nearest rows of other groups."""
    loss_by_cost: dict[float, float]


def fit_svm(
    blocks: Sequence[NDArray[Any]],
    labels: NDArray[Any],
    groups: NDArray[Any],
    original: NDArray[np.bool_],
    *,
    costs: Sequence[float],
    folds: int,
    landmarks: int,
    seed: int,
    doubted: NDArray[np.bool_] | None = None,
    compared: int | None = None,
) -> FittedSVM:
    """Fit on every row; choose C and calibrate on the `original` rows, out of fold.

    `doubted` rows are not fitted to. They still calibrate, since new files will have their like.
    Familiarity looks at the first `compared` blocks, or at all.
    blocks: one (row, feature) array per view; labels: class numbers, each one present
    """
    widths = [block.shape[1] for block in blocks]
    features = torch.from_numpy(np.concatenate(blocks, axis=1, dtype=np.float32))
    centre = features.mean(dim=0)
    points = to_sphere(features, centre, widths)
    chosen = choose_landmarks(labels, landmarks, seed)
    anchors = points[chosen]
    whitening = inverse_root(rbf(anchors @ anchors.T))
    mapped = (rbf(points @ anchors.T) @ whitening).numpy()

    classes = int(labels.max()) + 1
    trusted = np.ones(len(labels), bool) if doubted is None else ~doubted
    fold_of = grouped_folds(labels, groups, folds, seed)
    scores = {cost: np.zeros((len(labels), classes), np.float32) for cost in sorted(costs)}
    scorable = np.zeros(len(labels), bool)
    trials = [(fold, cost) for fold in np.unique(fold_of) for cost in scores]
    for fold, cost in track(trials, "Cross-validating the SVM"):
        held = fold_of == fold
        rest = trusted & ~held
        seen = np.unique(labels[rest])
        if len(seen) > 1:
            weights, bias = _fit_linear(mapped[rest], labels[rest], classes, cost, seed)
            scores[cost][held] = mapped[held] @ weights + bias
            scorable[held] = original[held] & np.isin(labels[held], seen)

    truth = labels[scorable]
    calibrations = {cost: _calibrate(s[scorable], truth) for cost, s in scores.items()}
    losses = {cost: each.loss for cost, each in calibrations.items() if len(truth)}
    cost = min(scores, key=lambda cost: losses.get(cost, abs(math.log(cost))))
    _, stretch, temperature = calibrations[cost]

    weights, bias = _fit_linear(mapped[trusted], labels[trusted], classes, cost, seed)
    state = {
        "centre": centre,
        "landmarks": features[chosen],
        "weights": whitening @ torch.from_numpy(weights) * stretch,
        "bias": torch.from_numpy(bias) * stretch,
        "temperature": torch.tensor(temperature),
        "compared": torch.tensor(compared or len(widths)),
    }
    svm = KernelSVM(widths, state)
    group_of = torch.from_numpy(np.unique(groups, return_inverse=True)[1])
    uncentred = svm.directions(features)
    return FittedSVM(
        svm=svm,
        cost=cost,
        out_of_fold=_softened(scores[cost], stretch) / np.float32(temperature),
        scorable=scorable,
        familiarity=held_out_familiarity(uncentred, group_of, uncentred[chosen], group_of[chosen]),
        loss_by_cost=losses,
    )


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


def _fit_linear(
    mapped: NDArray[Any], labels: NDArray[Any], classes: int, cost: float, seed: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Weights (feature, class) and bias. A class without rows scores -1, the margin's far side."""
    fitted = LinearSVC(C=cost, class_weight="balanced", dual=True, tol=1e-2, random_state=seed)
    fitted.fit(mapped, labels)
    sides = np.array([-1, 1]) if len(fitted.classes_) == 2 else 1
    weights = np.zeros((mapped.shape[1], classes), np.float32)
    bias = np.full(classes, -1, np.float32)
    weights[:, fitted.classes_] = fitted.coef_.T * sides
    bias[fitted.classes_] = fitted.intercept_ * sides
    return weights, bias
