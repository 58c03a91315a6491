"""How the net's residual corrects the floor, and how much of it validation supports."""

import torch
from torch import Tensor
from torch.nn import functional

_WEIGHTS = (0.25, 0.5, 1.0)
_FEWEST_PAIRS = 20
_STANDARD_ERRORS = 2


def corrected(floor: Tensor, residual: Tensor, paired: Tensor) -> Tensor:
    """(row, class) log-probabilities after the residual.

    It only moves probability among the `paired` classes, a (class,) mask. The others were never
    the answer in its training, so it would learn to rule them out.
    """
    before = floor.log_softmax(dim=1)
    after = before + residual
    growth = after[:, paired].logsumexp(1, True) - before[:, paired].logsumexp(1, True)
    return torch.where(paired, after - growth, before)


def supported_weight(
    floor: Tensor, residual: Tensor, paired: Tensor, labels: Tensor, independent: int
) -> tuple[float, float]:
    """The best weight that clearly beats the floor on validation pairs, and its gain in log loss.

    Clearly means by two standard errors, with no fewer right answers.
    `independent` is how many of the pairs share neither a photo nor a recording.
    """
    if independent < _FEWEST_PAIRS:
        return 0.0, 0.0
    floor_loss = functional.cross_entropy(floor, labels, reduction="none")
    gains = {0.0: 0.0}
    for weight in _WEIGHTS:
        log_p = corrected(floor, weight * residual, paired)
        gain = floor_loss - functional.nll_loss(log_p, labels, reduction="none")
        clear = gain.mean() > _STANDARD_ERRORS * gain.std() / independent**0.5 + 1e-3
        if clear and (log_p.argmax(1) == labels).sum() >= (floor.argmax(1) == labels).sum():
            gains[weight] = float(gain.mean())
    return max(gains.items(), key=lambda item: item[1])
