"""Whether answers given with a confidence of 0.8 are right 8 times in 10."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray
from PIL import Image
from scipy.stats import beta

from hexalens.evaluate.pictures import rendered

_BINS = 10
_TRIALS = 400


def bins(confidence: NDArray[Any], right: NDArray[Any]) -> pd.DataFrame:
    """Mean `confidence`, `right` answers and `files`, for each tenth of the scale that has any."""
    rows = pd.DataFrame({"confidence": confidence, "right": right}).groupby(_bin_of(confidence))
    return rows.agg({"confidence": "mean", "right": "sum"}).assign(files=rows.size())


def calibration_error(confidence: NDArray[Any], right: NDArray[Any]) -> float:
    """ECE: the gap between accuracy and confidence in each bin, weighted by its files."""
    return float(np.abs(np.bincount(_bin_of(confidence), right - confidence)).sum() / len(right))


def error_by_chance(confidence: NDArray[Any]) -> float:
    """The ECE that a perfectly calibrated model with these confidences exceeds one time in 20."""
    random = np.random.default_rng(0)
    outcomes = (random.random(len(confidence)) < confidence for _ in range(_TRIALS))
    return float(np.quantile([calibration_error(confidence, each) for each in outcomes], 0.95))


def reliability_plot(binned: pd.DataFrame, title: str) -> Image.Image:
    right, wrong = binned["right"], binned["files"] - binned["right"]
    accuracy = right / binned["files"]
    low, high = (beta.ppf(tail, right + 0.5, wrong + 0.5) for tail in (0.025, 0.975))
    figure = Figure(figsize=(3.8, 3.6), dpi=150, layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color="grey", linewidth=1)
    axes.vlines(binned["confidence"], low, high, color="seagreen", linewidth=1)
    axes.plot(binned["confidence"], accuracy, "o", color="seagreen")
    axes.set(title=title, xlabel="Confidence", ylabel="Accuracy, with its 95% interval")
    return rendered(figure)


def _bin_of(confidence: NDArray[Any]) -> NDArray[np.intp]:
    return np.minimum(confidence * _BINS, _BINS - 1).astype(np.intp)
