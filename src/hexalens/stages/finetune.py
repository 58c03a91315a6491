"""A backbone trained on the labels, and its feature of each shot."""

import numpy as np
import pandas as pd

from hexalens.classify.folds import grouped_folds
from hexalens.params import Params
from hexalens.stages import files
from hexalens.stages.passes import read_shots

_ONE_SPARED_IN = 10
"""Training photos that the backbone never sees, so that the SVM can be calibrated on them."""


def run(params: Params) -> None:
    rows, view = pd.read_parquet(files.SHOT_LABELS), params.finetune.view
    for folder in (files.FINETUNE, files.FINETUNE_CURVES.parent):
        files.fresh(folder, unused=rows.empty or not view)
    if len(rows) and view:
        _train(rows, view, params)


def _train(rows: pd.DataFrame, view: str, params: Params) -> None:
    from hexalens.device import pick_device
    from hexalens.photo.backbones import create_model, save_weights
    from hexalens.photo.finetuning import Tunable, finetune

    shots, classes = np.array(read_shots()), sorted(set(rows["label"][rows["split"] == "train"]))
    labels = pd.Index(classes).get_indexer(rows["label"])
    learnt = (rows["split"] == "train").to_numpy(copy=True)
    clusters = rows["cluster"][learnt].to_numpy(str)
    learnt[learnt] = grouped_folds(labels[learnt], clusters, _ONE_SPARED_IN, params.seed) > 0
    val = (rows["split"] == "val").to_numpy()

    net = Tunable(create_model(view, pretrained=True), len(classes)).to(pick_device(params.device))
    curves = finetune(
        net,
        (shots[learnt].tolist(), labels[learnt]),
        (shots[val].tolist(), labels[val]),
        params.finetune,
        params.seed,
        files.FINETUNE_CHECKPOINT,
    )
    np.save(files.FINETUNE / files.FEATURES, net.features(shots.tolist()).cpu().numpy())
    np.save(files.FINETUNE / "learnt.npy", learnt)
    save_weights(net.model, files.FINETUNE / "weights.safetensors")
    named = [{f"finetune/{name}": value for name, value in epoch.items()} for epoch in curves]
    files.write_json(files.FINETUNE_CURVES, named)
    files.FINETUNE_CHECKPOINT.unlink()
