"""Fitting the sound classifier, with its ridge chosen on out-of-fold scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexalens.classify.calibration import fit_temperature, log_loss
from hexalens.classify.folds import grouped_folds
from hexalens.classify.least_squares import LeastSquares, choose_landmarks
from hexalens.classify.novelty import familiarity
from hexalens.data.prefetch import batched
from hexalens.progress import track
from hexalens.sound.augment import augment
from hexalens.sound.classifier import SoundClassifier, gaussian_kernel, song_familiarity
from hexalens.sound.clutter import clutter
from hexalens.sound.encoder import BLOCKS, Encoder
from hexalens.sound.front_end import FrontEnd
from hexalens.sound.windows import Windows, pooling_weights, spectrograms, unpack

_RIDGES = (3e-4, 3e-3, 3e-2)
"""Against a weight of 1 for all the rows of a class."""
_CLUTTER_ROWS = 800
_CLUTTER_LANDMARKS = 100
_CLUTTER_WEIGHT = 0.2
"""Against all classes together. Little of it is hiss, which a background class may so keep."""


@dataclass(frozen=True)
class FittedSound:
    classifier: SoundClassifier
    ridge: float
    out_of_fold: NDArray[np.float32]
    """(recording, class) calibrated logits, each from a model that never saw its group."""
    scorable: NDArray[np.bool_]
    """Recordings that calibration used: those whose class that model knew."""
    familiarity: Tensor
    """(recording,) as if its group had not been trained on; NaN where it is not `scorable`."""


@dataclass(frozen=True)
class _Rows:
    """One row for each window of each copy of each recording.

    Rows of clutter follow, as if of one more recording.
    """

    features: Tensor
    recording: Tensor
    say: Tensor
    """The row's weight in its recording's answer; 0 in an augmented copy."""


def fit_sound(
    front_end: FrontEnd,
    windows: Sequence[Windows],
    labels: NDArray[Any],
    groups: NDArray[Any],
    content_ids: Sequence[str],
    *,
    copies: int = 6,
    folds: int = 10,
    landmarks: int = 1500,
    seed: int = 0,
) -> FittedSound:
    """Fit on every recording and `copies` augmented copies of it; calibrate out of fold.

    Each sequence has one entry per recording. `labels` are the study's class numbers; those
    that occur, in rising order, become the classifier's outputs.
    """
    classes, truth = np.unique(labels, return_inverse=True)
    rows = _encode(front_end, windows, content_ids, copies, seed)
    songs = len(rows.features) - _CLUTTER_ROWS
    centre, scale = _standardisation(rows.features[:songs])
    points = rows.features.sub_(centre).div_(scale)
    targets = torch.from_numpy(np.append(truth, len(classes)))[rows.recording]
    chosen = choose_landmarks(targets[:songs].numpy(), landmarks, seed)
    anchors = torch.cat([points[chosen], points[-_CLUTTER_LANDMARKS:]])
    # Each class weighs the same. Clutter is one more class, whose output is dropped.
    counts = targets.bincount().float()
    counts[-1] /= _CLUTTER_WEIGHT * len(classes)
    fold_of = grouped_folds(truth, groups, folds, seed)
    row_folds = torch.from_numpy(np.append(fold_of, -1))[rows.recording]
    machine = LeastSquares(
        gaussian_kernel, points, anchors, targets, 1 / counts[targets], row_folds
    )

    scores = {ridge: torch.zeros(len(truth), len(classes)) for ridge in _RIDGES}
    scorable = np.zeros(len(truth), bool)
    for fold in track(np.unique(fold_of), "Cross-validating the sound classifier"):
        held = fold_of == fold
        scorable[held] = np.isin(truth[held], truth[~held])
        solutions = [weights[:, :-1] for weights in machine.solve(_RIDGES, without=fold)]
        for part, kernel in machine.kernels((row_folds == fold) & (rows.say > 0)):
            for pooled, weights in zip(scores.values(), solutions, strict=True):
                pooled.index_add_(0, rows.recording[part], rows.say[part, None] * kernel @ weights)

    ridge, temperature = _calibrate(
        {r: s.numpy()[scorable] for r, s in scores.items()}, truth[scorable]
    )
    (weights,) = machine.solve([ridge])
    familiar = song_familiarity(_held_out_nearness(machine, rows, groups, chosen), scores[ridge])
    state = {
        "classes": torch.from_numpy(classes).long(),
        "centre": centre,
        "scale": scale,
        "landmarks": anchors,
        "songs": torch.tensor(len(chosen)),
        "weights": weights[:, :-1],
        "temperature": torch.tensor(temperature),
    }
    return FittedSound(
        classifier=SoundClassifier(front_end, state),
        ridge=ridge,
        out_of_fold=(scores[ridge] / temperature).numpy(),
        scorable=scorable,
        familiarity=torch.where(torch.from_numpy(scorable), familiar, torch.nan),
    )


def _encode(
    front_end: FrontEnd,
    windows: Sequence[Windows],
    content_ids: Sequence[str],
    copies: int,
    seed: int,
) -> _Rows:
    encoder = Encoder(front_end.frames)
    features, recording, say = [], [], []
    for number, content_id in enumerate(track(content_ids, "Encoding sounds")):
        power = unpack(windows[number])
        for copy in range(1 + copies):
            features.append(encoder(spectrograms(augment(power, content_id, copy))))
            say.append(torch.zeros(len(power)) if copy else pooling_weights(power))
            recording += [number] * len(power)
    for batch in batched(clutter(front_end, _CLUTTER_ROWS, np.random.default_rng(seed)), 16):
        features.append(encoder(spectrograms(torch.stack(batch))))
    say.append(torch.zeros(_CLUTTER_ROWS))
    recording += [len(content_ids)] * _CLUTTER_ROWS
    return _Rows(torch.cat(features), torch.tensor(recording), torch.cat(say))


def _standardisation(features: Tensor) -> tuple[Tensor, Tensor]:
    """The centre and scale that give each block an equal share of a total variance of 1."""
    widths = torch.tensor(BLOCKS)
    shares = (len(BLOCKS) * widths).repeat_interleave(widths)
    return features.mean(dim=0), features.std(dim=0, correction=0).clamp_min(0.05) * shares.sqrt()


def _calibrate(scores: dict[float, NDArray[Any]], truth: NDArray[Any]) -> tuple[float, float]:
    """The ridge and temperature of least loss; with nothing to score, ones that usually do well."""
    if not len(truth):
        return 3e-3, 0.2
    fitted = [(ridge, fit_temperature(s, truth)) for ridge, s in scores.items()]
    return min(fitted, key=lambda pair: log_loss(scores[pair[0]] / pair[1], truth))


def _held_out_nearness(
    machine: LeastSquares, rows: _Rows, groups: NDArray[Any], chosen: NDArray[np.intp]
) -> Tensor:
    group_of = torch.from_numpy(np.append(np.unique(groups, return_inverse=True)[1], -1))
    group_of = group_of[rows.recording]
    pooled = torch.zeros(len(groups))
    for part, kernel in machine.kernels(rows.say > 0):
        own = group_of[part, None] == group_of[chosen]
        others = kernel[:, : len(chosen)].masked_fill(own, -torch.inf)
        pooled.index_add_(0, rows.recording[part], rows.say[part] * familiarity(others))
    return pooled
