"""Scores to probabilities and candidate sets, both fitted on out-of-fold scores."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

_TEMPERATURES = (0.02, 50.0)
_FEWEST_MISSES = 5


def log_loss(scores: NDArray[Any], labels: NDArray[Any]) -> float:
    """Cross-entropy against Platt's soft targets, which stop few rows from claiming certainty.

    scores: (row, class); labels: (row,) class numbers
    """
    log_p = log_softmax(scores, axis=1)
    doubt = 1 / (len(labels) + 2)
    right = log_p[np.arange(len(labels)), labels]
    return float(-((1 - doubt) * right + doubt * log_p.mean(axis=1)).mean())


def fit_temperature(scores: NDArray[Any], labels: NDArray[Any]) -> float:
    """The divisor that makes `softmax(scores / temperature)` most likely; 1 with no rows."""
    if not len(labels):
        return 1.0
    best = minimize_scalar(
        lambda log_t: log_loss(scores / math.exp(log_t), labels), bounds=np.log(_TEMPERATURES)
    )
    return math.exp(best.x)


def candidate_floor(probabilities: NDArray[Any], labels: NDArray[Any], coverage: float) -> float:
    """The probability that a class needs to be a candidate (split conformal prediction).

    The true class reaches it for at least `coverage` of new files. Where the rows are too few
    to promise that, it is 0 and every class is a candidate.
    """
    of_true_class = np.sort(probabilities[np.arange(len(labels)), labels])
    may_miss = math.floor(round((len(labels) + 1) * (1 - coverage), 9))
    return float(of_true_class[may_miss - 1]) if may_miss else 0.0


def claimed_coverage(rows: int, coverage: float) -> float | None:
    """None where so few rows set the floor that one study's true coverage may be far off."""
    return coverage if round(rows * (1 - coverage), 9) >= _FEWEST_MISSES else None
