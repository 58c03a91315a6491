"""Two models on the test inputs that they share."""

import math
from dataclasses import dataclass

import pandas as pd

from hexalens.data.classes import class_key


@dataclass(frozen=True)
class Paired:
    shared: int
    apart: int
    """Inputs that only one was tested on, or that they have under different labels."""
    difference: float
    """The second model's accuracy less the first's."""
    interval: tuple[float, float]
    by_class: dict[str, int]
    """Right answers gained, where they are not 0; most first."""


def pair_up_tests(first: pd.DataFrame, second: pd.DataFrame) -> Paired:
    """From two runs' test predictions for one kind of input."""
    one, other = _marked(first), _marked(second)
    shared = one.merge(other, on=["id", "class"], suffixes=("_first", ""))
    gain = shared["right"] - shared["right_first"]
    by_class = gain.groupby(shared["actual"]).sum().sort_values(ascending=False, kind="stable")
    return Paired(
        shared=len(shared),
        apart=len(one) + len(other) - 2 * len(shared),
        difference=float(gain.mean()),
        interval=paired_interval(int((gain > 0).sum()), int((gain < 0).sum()), len(shared)),
        by_class=by_class[by_class != 0].to_dict(),
    )


def paired_interval(gained: int, lost: int, inputs: int) -> tuple[float, float]:
    """Agresti and Min's 95% interval for a difference of two accuracies on the same inputs."""
    up, down, total = gained + 0.5, lost + 0.5, inputs + 2
    reach = 1.96 * math.sqrt(up + down - (up - down) ** 2 / total) / total
    return max((up - down) / total - reach, -1), min((up - down) / total + reach, 1)


def _marked(predictions: pd.DataFrame) -> pd.DataFrame:
    right = (predictions["actual"] == predictions["predicted"]).astype(int)
    marked = predictions.assign(right=right, **{"class": predictions["actual"].map(class_key)})
    return marked[["id", "class", "actual", "right"]].drop_duplicates(["id", "class"])
