"""The photo classifier, and its out-of-fold scores."""

from pathlib import Path

import numpy as np
import pandas as pd

from hexalens.data.conflicts import OUTVOTED
from hexalens.params import Params
from hexalens.stages import files
from hexalens.stages.held_out import report_figures, save_held_out


def run(params: Params) -> None:
    rows = pd.read_parquet(files.SHOT_LABELS)
    files.fresh(files.SVM, unused=rows.empty)
    report_figures(files.SVM_METRICS, _fit(rows, params) if len(rows) else {})


def _fit(rows: pd.DataFrame, params: Params) -> dict[str, float]:
    from safetensors.torch import save_file

    from hexalens.classify.training import fit_svm, joined_rows

    fair = rows["original"].to_numpy()
    if params.finetune.view:
        # A fold is no test of the photos that the backbone has learnt.
        fair = fair & ~np.load(files.FINETUNE / "learnt.npy")
    paths = files.feature_blocks(params)
    blocks = [np.load(path, mmap_mode="r") for path in paths]

    doubted = (rows["split"] == OUTVOTED).to_numpy()
    rows = rows.replace({"split": {OUTVOTED: "train"}})
    train = (rows["split"] == "train").to_numpy()
    classes, labels = np.unique(rows["label"][train].to_numpy(str), return_inverse=True)
    fitted = fit_svm(
        [block[train] for block in blocks],
        labels,
        rows["cluster"][train].to_numpy(str),
        fair[train],
        costs=params.svm.C,
        folds=params.svm.folds,
        landmarks=params.svm.landmarks,
        seed=params.seed,
        doubted=doubted[train],
        compared=_compared(paths, params),
    )
    save_file(fitted.svm.state_dict(), files.SVM / "svm.safetensors")
    files.write_json(files.SVM / "widths.json", fitted.svm.widths)

    rest = joined_rows(blocks, ~train)
    validation = fitted.svm(rest).numpy(), fitted.svm.familiarity(rest).numpy()
    return {"C": fitted.cost} | save_held_out(files.SVM, rows, classes.tolist(), fitted, validation)


def _compared(paths: list[Path], params: Params) -> int:
    """Pooled tokens and covariances are much alike for any insect, and would let strangers pass."""
    if params.regions.mode == "pool" and params.svm.whole_photo:
        return len(params.cams.views)
    return sum(path.name == files.FEATURES for path in paths)
