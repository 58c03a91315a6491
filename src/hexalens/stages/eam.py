"""The dual-branch net and its Explainable Analysis Module, trained from cached arrays."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from hexalens.data.pairs import real_pairs
from hexalens.fusion.settings import FusionSettings
from hexalens.params import Params
from hexalens.sound.front_end import FrontEnd
from hexalens.stages import files
from hexalens.stages.excerpts import FRONT_END, StoredWindows
from hexalens.stages.held_out import HeldOut, report_figures

if TYPE_CHECKING:
    from hexalens.fusion.batches import Split
    from hexalens.fusion.training import Trainer


def run(params: Params) -> None:
    classes = files.read_json(files.CLASSES)
    for folder in (files.EAM, files.CURVES.parent):
        files.fresh(folder, unused=not classes["sound"])
    report_figures(files.EAM_METRICS, _train(params) if classes["sound"] else {})


def trainer_for(params: Params) -> "Trainer":
    from safetensors.torch import load_file

    from hexalens.device import pick_device
    from hexalens.fusion.training import Trainer
    from hexalens.sound.classifier import SoundClassifier

    classes = files.read_json(files.CLASSES)
    front_end = FrontEnd(**files.read_json(files.SOUND / FRONT_END))
    return Trainer(
        SoundClassifier(front_end, load_file(files.SOUND / "classifier.safetensors")),
        _split("train", classes),
        _split("val", classes),
        len(classes["all"]),
        pick_device(params.device),
    )


def _train(params: Params) -> dict[str, float]:
    from safetensors.torch import save_file

    from hexalens.evaluate.eam_maps import draw_eam_maps

    settings = FusionSettings(**params.eam.model_dump(), seed=params.seed)
    trained = trainer_for(params).train(settings, files.EAM_CHECKPOINT)
    weights = {name: tensor.contiguous() for name, tensor in trained.net.state_dict().items()}
    save_file(weights, files.EAM / "net.safetensors")
    residual = float(trained.net.residual_weight)
    described = {"config": asdict(trained.net.config), "residual_weight": residual}
    files.write_json(files.EAM / "net.json", described)
    files.write_json(files.CURVES, trained.curves)
    synthetic = pd.read_parquet(files.SOUNDS)["synthetic"].any()
    draw_eam_maps(trained.examples, synthetic).savefig(files.CURVES.with_name("maps.png"))
    files.EAM_CHECKPOINT.unlink()

    best = trained.curves[trained.best_epoch]
    figures = {n.replace("/", "_"): round(v, 4) for n, v in best.items() if "correlation" in n}
    return {"epochs": len(trained.curves), "residual_weight": residual, **figures}


def _split(name: str, classes: dict[str, list[str]]) -> "Split":
    """One side's files, without those of a class that their classifier was not trained on."""
    from hexalens.fusion.batches import Scores, Split

    def side(modality: str) -> tuple[pd.DataFrame, Scores]:
        table, folder = files.TRAINED[modality]
        rows, held = pd.read_parquet(table), HeldOut.load(folder)
        chosen = (rows["split"] == name).to_numpy() & (held.truth >= 0)
        labels = pd.Index(classes["all"]).get_indexer(rows["label"][chosen])
        return rows[chosen], Scores(labels, held.logits[chosen], held.familiarity[chosen])

    sounds, heard = side("sound")
    if not classes["photo"]:
        return Split(StoredWindows(sounds["id"]), heard)
    photos, seen = side("photo")
    tokens = np.load(files.TOKENS, mmap_mode="r")[photos.index]
    return Split(StoredWindows(sounds["id"]), heard, tokens, seen, real_pairs(photos, sounds))
