"""The photo classifier, and its out-of-fold scores. The first stage that reads a label."""

import numpy as np
import pandas as pd

from hexalens.params import Params
from hexalens.progress import say
from hexalens.stages import files


def run(params: Params) -> None:
    folder = files.fresh(files.SVM)
    rows = pd.read_parquet(files.SHOT_LABELS)
    if rows.empty:
        files.write_json(files.SVM_METRICS, {})
        return

    import torch
    from safetensors.torch import save_file

    from hexalens.classify.training import fit_svm

    whole = params.cams.views if params.svm.whole_photo else []
    paths = [files.CAMS / view / "features.npy" for view in whole]
    paths += [files.REGIONS / f"{view}.npy" for view in params.regions.views]
    blocks = [np.load(path, mmap_mode="r") for path in paths]

    train = (rows["split"] == "train").to_numpy()
    classes, labels = np.unique(rows["label"][train].to_numpy(str), return_inverse=True)
    fitted = fit_svm(
        [block[train] for block in blocks],
        labels,
        rows["cluster"][train].to_numpy(str),
        rows["original"][train].to_numpy(),
        costs=params.svm.C,
        folds=params.svm.folds,
        landmarks=params.svm.landmarks,
        seed=params.seed,
    )
    save_file(fitted.svm.state_dict(), folder / "svm.safetensors")
    files.write_json(
        folder / "svm.json", {"classes": classes.tolist(), "widths": fitted.svm.widths}
    )

    # One row a shot, none scored by a model that trained on it.
    validation = torch.from_numpy(np.concatenate([block[~train] for block in blocks], axis=1))
    scores = np.empty((len(rows), len(classes)), np.float32)
    scores[train], scores[~train] = fitted.out_of_fold, fitted.svm(validation).numpy()
    familiarity = np.empty(len(rows), np.float32)
    familiarity[train], familiarity[~train] = fitted.familiarity, fitted.svm.familiarity(validation)
    scorable = np.zeros(len(rows), bool)
    scorable[train] = fitted.scorable
    truth = pd.Index(classes).get_indexer(rows["label"])
    np.savez(
        folder / "held-out.npz",
        scores=scores,
        familiarity=familiarity,
        truth=truth,
        calibrates=scorable,
    )

    right = scores.argmax(axis=1) == truth
    metrics = {"C": fitted.cost}
    for name, part in (("out_of_fold_accuracy", scorable), ("val_accuracy", ~train)):
        if part.any():
            metrics[name] = round(float(right[part].mean()), 4)
    say(", ".join(f"{name} {value:g}" for name, value in metrics.items()))
    files.write_json(files.SVM_METRICS, metrics)
