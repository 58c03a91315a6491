"""The audit's findings: copies, conflicting labels, suspect labels and small classes.

Each is a row about the manifest row `at`, and for copies also about the row `other`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hexalens.data.conflicts import OUTVOTED

CONFLICT = "copy with another label"
LEAK = "copy in train"
COPY = "copy"
SUSPECT = "suspect label"
SMALL = "class too small to score"

FEWEST_TO_SCORE = 5
_ODDS = 4
"""A label is suspect where another class is this many times as probable."""


def copy_findings(rows: pd.DataFrame, copies: pd.DataFrame) -> pd.DataFrame:
    """For each file its closest copy of each kind. A pair is listed once, closest pairs first."""
    side, label = rows["split"].replace(OUTVOTED, "train").to_numpy(), rows["label"].to_numpy()
    one, other = copies["one"].to_numpy(), copies["other"].to_numpy()
    turned = (side[other] == "train") & (side[one] != "train")
    at, other = np.where(turned, one, other), np.where(turned, other, one)
    leaks = (side[other] == "train") & (side[at] != "train")
    conflicts = label[at] != label[other]
    kinds = {CONFLICT: conflicts, LEAK: leaks, COPY: ~conflicts & ~leaks}
    pairs = pd.DataFrame({"at": at, "other": other, "score": copies["cosine"].clip(upper=1)})
    return pd.concat(
        _highest_first(pairs[chosen]).drop_duplicates("at").assign(finding=kind)
        for kind, chosen in kinds.items()
    )


def suspect_findings(
    at: NDArray[Any], probabilities: NDArray[Any], truth: NDArray[Any], classes: Sequence[str]
) -> pd.DataFrame:
    """From a classifier that did not see these rows. A ratio also ranks a look-alike's mistakes."""
    own, best = probabilities[np.arange(len(truth)), truth], probabilities.max(axis=1)
    suggested = np.array(classes)[probabilities.argmax(axis=1)]
    found = pd.DataFrame({"at": at, "suggested_label": suggested, "score": 1 - own / best})
    return _highest_first(found[best >= _ODDS * own]).assign(finding=SUSPECT)


def small_classes(rows: pd.DataFrame, tested: pd.DataFrame) -> pd.DataFrame:
    """Each `modality` and `label` with few `test` files or none in `train`."""
    key = ["modality", "label"]
    sides = {"all": rows, "train": rows[rows["split"] == "train"], "test": tested}
    counts = pd.DataFrame({name: part.groupby(key).size() for name, part in sides.items()})
    counts = counts.fillna(0).astype(int).reset_index()
    return counts[(counts["test"] < FEWEST_TO_SCORE) | (counts["train"] == 0)]


def _highest_first(found: pd.DataFrame) -> pd.DataFrame:
    return found.sort_values("score", ascending=False, kind="stable")
