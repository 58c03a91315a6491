"""A classifier's scores for each training and validation file, none from a model that saw it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hexalens.progress import say
from hexalens.stages import files

_FILE = "held-out.npz"


@dataclass(frozen=True)
class HeldOut:
    logits: NDArray[Any]
    familiarity: NDArray[Any]
    truth: NDArray[Any]
    """The classifier's output for each file's label, or -1 if it has none."""
    calibrates: NDArray[np.bool_]
    """The training files that cross-validation could score."""

    @classmethod
    def load(cls, folder: Path) -> "HeldOut":
        with np.load(folder / _FILE) as arrays:
            return cls(**arrays)


def save_held_out(
    folder: Path,
    rows: pd.DataFrame,
    classes: list[str],
    fitted: Any,
    validation: tuple[Any, Any],
) -> dict[str, float]:
    """Save the scores of the rows that are not augmented copies, and return their accuracies.

    fitted: a classifier's fit of the training rows; validation: logits and familiarity of the rest
    """
    train = (rows["split"] == "train").to_numpy()
    kept = rows["original"].to_numpy() if "original" in rows else np.ones(len(rows), bool)
    order = np.argsort(np.argsort(~train, kind="stable"))[kept]

    def joined(of_train: Any, of_validation: Any) -> NDArray[Any]:
        rest = np.reshape(of_validation, (-1, *of_train.shape[1:]))
        return np.concatenate([of_train, rest.astype(of_train.dtype)])[order]

    held = HeldOut(
        logits=joined(fitted.out_of_fold, validation[0]),
        familiarity=joined(fitted.familiarity.numpy(), validation[1]),
        truth=pd.Index(classes).get_indexer(rows["label"][kept]),
        calibrates=joined(fitted.scorable, np.zeros((~train).sum())),
    )
    np.savez(folder / _FILE, **asdict(held))
    right = held.logits.argmax(axis=1) == held.truth
    validates = (rows["split"] == "val").to_numpy()[kept]
    parts = {"out_of_fold_accuracy": held.calibrates, "val_accuracy": validates}
    return {name: round(float(right[part].mean()), 4) for name, part in parts.items() if part.any()}


def report_figures(path: Path, figures: dict[str, float]) -> None:
    files.write_json(path, figures)
    if figures:
        say(", ".join(f"{name} {value:g}" for name, value in figures.items()))
