"""Nyström features, which let a linear model stand in for a kernel machine."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


def choose_landmarks(labels: NDArray[Any], count: int, seed: int) -> NDArray[np.intp]:
    """All rows while they are few, which makes the kernel exact; else each class in turn."""
    shuffled = np.random.default_rng(seed).permutation(len(labels))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    turn = np.arange(len(labels)) - np.searchsorted(labels[by_class], labels[by_class])
    return np.sort(by_class[np.argsort(turn, kind="stable")[:count]])


def inverse_root(kernel: Tensor) -> Tensor:
    """Nyström's whitening, without the directions that duplicate landmarks leave empty."""
    values, vectors = torch.linalg.eigh(kernel.double())
    kept = values > 1e-4
    return (vectors[:, kept] / values[kept].sqrt()).float()
