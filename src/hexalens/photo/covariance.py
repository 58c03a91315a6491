"""How the patches that a ViT attends to vary together, as a vector of fixed length.

The class token says what kind of animal it is. Close species differ in their parts, which the
square root of the patches' covariance keeps (Li et al., 2018).
"""

import hashlib
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

WIDTH = 2048
_ROUNDS = 4
_FAINTEST = 0.04
"""Directions with less than this standard deviation, of 1 in all, are not lifted in full."""


def covariance(patches: Tensor, attention: Tensor) -> Tensor:
    """patches: (batch, patch, channel); attention: (batch, patch) -> (batch, WIDTH)"""
    weights = (attention / attention.sum(dim=1, keepdim=True))[..., None]
    centred = patches - (patches * weights).sum(dim=1, keepdim=True)
    return shorten(root(functional.normalize(centred, dim=2) * weights.sqrt()))


def root(rows: Tensor) -> Tensor:
    """The square root of `rows.T @ rows` to about a tenth. `rows` are at most 1 long in all.

    Scaled Newton-Schulz rounds take every singular value towards 1 by products alone, which ONNX
    can run. Each round is scaled for the range that the last one left.
    """
    level, least = rows, _FAINTEST
    for _ in range(_ROUNDS):
        scale = (3 / (1 + least + least**2)) ** 0.5
        level = 1.5 * scale * level - 0.5 * scale**3 * (level @ level.transpose(1, 2)) @ level
        least = 1.5 * scale * least - 0.5 * (scale * least) ** 3
    return rows.transpose(1, 2) @ level


def shorten(matrices: Tensor) -> Tensor:
    """Sums of entries under fixed random signs, which keep inner products on average."""
    signs = torch.from_numpy(_signs(int(matrices.shape[1]) ** 2)).to(matrices.device)
    signed = functional.pad(matrices.flatten(1) * signs, (0, -len(signs) % WIDTH))
    return signed.reshape(len(signed), -1, WIDTH).sum(dim=1)


@cache
def _signs(count: int) -> NDArray[np.int8]:
    """From a hash, since saved models need the same ones whatever the libraries' versions."""
    return np.frombuffer(hashlib.shake_128(b"covariance").digest(count), np.int8) >> 7 | 1
