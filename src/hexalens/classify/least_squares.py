"""A least-squares SVM on Nyström features, which both the photo and the sound classifier are.

Least squares has a closed form, made of sums that are kept by fold. So every fold and
every strength of the ridge together cost about as much as one fit.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from hexalens.progress import track

_CHUNK = 4096
_JITTER = 1e-4
"""Duplicate landmarks would otherwise leave their kernel matrix singular."""


def choose_landmarks(labels: NDArray[Any], count: int, seed: int) -> NDArray[np.intp]:
    """All rows while they are few, which makes the kernel exact; else each class in turn."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    turn = np.arange(len(labels)) - np.searchsorted(labels[by_class], labels[by_class])
    return np.sort(by_class[np.argsort(turn, kind="stable")[:count]])


class LeastSquares:
    """Weighted ridge regression from kernel values onto one-hot classes."""

    def __init__(
        self,
        kernel: Callable[[Tensor, Tensor], Tensor],
        points: Tensor,
        landmarks: Tensor,
        labels: Tensor,
        weights: Tensor,
        folds: Tensor,
    ) -> None:
        """points: (row, feature); labels, weights and folds: (row,)"""
        self._kernel, self._points, self._landmarks = kernel, points, landmarks
        identity = torch.eye(len(landmarks), dtype=torch.float64)
        among = kernel(landmarks.double(), landmarks.double())
        root = torch.linalg.cholesky(among + _JITTER * identity, upper=True)
        self._whitening = torch.linalg.solve_triangular(root, identity, upper=True).float()

        classes = int(labels.max()) + 1
        self._by_fold = {}
        for fold in track(folds.unique().tolist(), "Fitting"):
            gram, moments = torch.zeros(identity.shape), torch.zeros(len(identity), classes)
            for part, values in self.kernels(folds == fold):
                scale = weights[part, None].sqrt()
                mapped = (scale * values) @ self._whitening
                gram += mapped.T @ mapped
                moments += mapped.T @ (scale * functional.one_hot(labels[part], classes))
            self._by_fold[fold] = gram, moments

    def kernels(self, selected: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        """The selected rows' numbers and (row, landmark) similarities, a chunk at a time."""
        for part in selected.nonzero()[:, 0].split(_CHUNK):
            yield part, self._kernel(self._points[part], self._landmarks)

    def solve(self, ridges: Sequence[float], without: int | None = None) -> list[Tensor]:
        """(landmark, class) weights for each ridge, as if the fold `without` were not there."""
        gram, moments = (torch.zeros_like(s).double() for s in next(iter(self._by_fold.values())))
        for fold in self._by_fold.keys() - {without}:
            gram += self._by_fold[fold][0]
            moments += self._by_fold[fold][1]
        identity = torch.eye(len(self._landmarks))
        factors = (torch.linalg.cholesky(gram + ridge * identity) for ridge in ridges)
        return [self._whitening @ torch.cholesky_solve(moments, f).float() for f in factors]
