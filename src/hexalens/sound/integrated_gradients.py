"""Integrated Gradients (Sundararajan et al., 2017) of the sound classifier, from silence."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from hexalens.sound.classifier import SoundClassifier

STEPS = 16

_WINDOWS_AT_ONCE = 8


def integrated_gradients(
    classifier: SoundClassifier, spectrograms: Tensor, outputs: Tensor, steps: int = STEPS
) -> Tensor:
    """Each cell's part in the rise of a logit from silence to the spectrogram.

    The encoder's `measure` is homogeneous, so at `a * S` its value is `a * measure(S)` and its
    Jacobian is the one at `S`. The integral over `a` therefore passes only through the small
    head, and the spectrogram needs one forward and one backward pass however many the steps.

    spectrograms: (window, band, frame), as is the result; outputs: (window,) the logit to explain
    """
    alphas, weights = (values.to(spectrograms) for values in _quadrature(steps))
    parts = zip(spectrograms.split(_WINDOWS_AT_ONCE), outputs.split(_WINDOWS_AT_ONCE), strict=True)
    attributions = []
    for part, output in parts:
        with torch.enable_grad():
            inputs = part.detach().requires_grad_()
            measures = classifier.encoder.measure(inputs)
            path = (alphas[:, None, None] * measures.detach()).requires_grad_()
            logits = classifier.head(path)[:, torch.arange(len(part)), output]
            (slopes,) = torch.autograd.grad(weights @ logits.sum(dim=1), path)
            (gradients,) = torch.autograd.grad(measures, inputs, slopes.sum(dim=0))
        attributions.append(part * gradients)
    return torch.cat(attributions)


@lru_cache(maxsize=8)
def _quadrature(steps: int) -> tuple[Tensor, Tensor]:
    """Gauss-Legendre in the cube root of `a`: the logarithms change fastest near silence."""
    nodes, weights = np.polynomial.legendre.leggauss(steps)
    roots = (nodes + 1) / 2
    return torch.from_numpy(roots**3), torch.from_numpy(1.5 * roots**2 * weights)
