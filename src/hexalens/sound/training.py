"""Fitting the sound classifier: a least-squares SVM on Nyström features.

Least squares has a closed form, and leaving a fold out is a subtraction. So every fold and
every strength of the ridge together cost about as much as one fit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from hexalens.classify.calibration import fit_temperature, log_loss
from hexalens.classify.folds import grouped_folds
from hexalens.classify.novelty import familiarity
from hexalens.classify.nystrom import choose_landmarks, inverse_root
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
_CHUNK = 4096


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
    machine = _LeastSquares(points, targets, anchors)

    fold_of = grouped_folds(truth, groups, folds, seed)
    scores = {ridge: torch.zeros(len(truth), len(classes)) for ridge in _RIDGES}
    scorable = np.zeros(len(truth), bool)
    for fold in track(np.unique(fold_of), "Cross-validating the sound classifier"):
        held = fold_of == fold
        scorable[held] = np.isin(truth[held], truth[~held])
        held_rows = torch.from_numpy(np.append(held, False))[rows.recording]
        solutions = machine.solve(_RIDGES, without=held_rows)
        for part, kernel in machine.kernels(held_rows & (rows.say > 0)):
            for pooled, weights in zip(scores.values(), solutions, strict=True):
                pooled.index_add_(0, rows.recording[part], rows.say[part, None] * kernel @ weights)

    ridge, temperature = _calibrate(
        {r: s.numpy()[scorable] for r, s in scores.items()}, truth[scorable]
    )
    (weights,) = machine.solve([ridge], without=torch.zeros(len(points), dtype=torch.bool))
    familiar = song_familiarity(_held_out_nearness(machine, rows, groups, chosen), scores[ridge])
    state = {
        "classes": torch.from_numpy(classes).long(),
        "centre": centre,
        "scale": scale,
        "landmarks": machine.landmarks,
        "songs": torch.tensor(len(chosen)),
        "weights": weights,
        "temperature": torch.tensor(temperature),
    }
    return FittedSound(
        classifier=SoundClassifier(front_end, state),
        ridge=ridge,
        out_of_fold=(scores[ridge] / temperature).numpy(),
        scorable=scorable,
        familiarity=torch.where(torch.from_numpy(scorable), familiar, torch.nan),
    )


class _LeastSquares:
    """Ridge regression onto one-hot classes, each class weighing the same.

    The last class is clutter and has no output: its target is 0 for every other.
    """

    def __init__(self, points: Tensor, targets: Tensor, landmarks: Tensor) -> None:
        self.points, self.targets, self.landmarks = points, targets, landmarks
        self.counts = targets.bincount().float()
        self.counts[-1] /= _CLUTTER_WEIGHT * (len(self.counts) - 1)
        self.whitening = inverse_root(gaussian_kernel(landmarks.double(), landmarks.double()))
        self.gram, self.moments = self._normal_equations(torch.ones(len(points), dtype=torch.bool))

    def kernels(self, selected: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """The selected rows' numbers and (row, landmark) similarities, a chunk at a time."""
        for part in selected.nonzero()[:, 0].split(_CHUNK):
            yield part, gaussian_kernel(self.points[part], self.landmarks)

    def solve(self, ridges: Sequence[float], without: Tensor) -> list[Tensor]:
        """(landmark, class) weights for each ridge, as if the rows `without` were not there."""
        gram, moments = self._normal_equations(without)
        gram, moments = self.gram - gram, self.moments - moments
        identity = torch.eye(len(gram))
        factors = (torch.linalg.cholesky(gram + ridge * identity) for ridge in ridges)
        return [self.whitening @ torch.cholesky_solve(moments, f).float() for f in factors]

    def _normal_equations(self, selected: Tensor) -> tuple[Tensor, Tensor]:
        width = self.whitening.shape[1]
        gram = torch.zeros(width, width, dtype=torch.float64)
        moments = torch.zeros(width, len(self.counts), dtype=torch.float64)
        for part, kernel in self.kernels(selected):
            root = self.counts[self.targets[part], None].rsqrt()
            mapped = root * kernel @ self.whitening
            gram += mapped.T @ mapped
            moments += mapped.T @ (root * functional.one_hot(self.targets[part], len(self.counts)))
        return gram, moments[:, :-1]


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
    machine: _LeastSquares, rows: _Rows, groups: NDArray[Any], chosen: NDArray[np.intp]
) -> Tensor:
    group_of = torch.from_numpy(np.append(np.unique(groups, return_inverse=True)[1], -1))
    group_of = group_of[rows.recording]
    pooled = torch.zeros(len(groups))
    for part, kernel in machine.kernels(rows.say > 0):
        own = group_of[part, None] == group_of[chosen]
        others = kernel[:, : len(chosen)].masked_fill(own, -torch.inf)
        pooled.index_add_(0, rows.recording[part], rows.say[part] * familiarity(others))
    return pooled
