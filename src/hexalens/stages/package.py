"""The model folder: weights, and last the manifest that makes it a model."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax

from hexalens.classify.calibration import candidate_floor
from hexalens.classify.novelty import known_threshold
from hexalens.data.media import digest_of, visible_files
from hexalens.fingerprints import fingerprint
from hexalens.model import manifest
from hexalens.model.manifest import Head, Looking, Manifest, PhotoPart, Preprocessing
from hexalens.params import Answers, Params
from hexalens.stages import files


def run(params: Params) -> None:
    folder = files.fresh(files.MODEL)
    train = pd.read_parquet(files.TRAIN).query("split == 'train'")
    photo = _package_photo(folder, params) if "photo" in set(train["modality"]) else None
    described = Manifest(
        code=fingerprint("model.predictor"),
        synthetic=bool(train["synthetic"].any()),
        classes=sorted(set(train["label"])),
        photo=photo,
        files={p.relative_to(folder).as_posix(): digest_of(p) for p in visible_files(folder)},
    )
    files.write_json(folder / manifest.FILE, described.model_dump())


def _package_photo(folder: Path, params: Params) -> PhotoPart:
    from hexalens.model.photo import NET_FILE, SVM_FILE, backbone_file
    from hexalens.photo.backbones import save_weights
    from hexalens.photo.pixels import SIDE

    backbones = {}
    for view in dict.fromkeys([*params.cams.views, *params.regions.views]):
        path = folder / backbone_file(view)
        path.parent.mkdir(parents=True, exist_ok=True)
        backbones[view] = Preprocessing(side=SIDE, **save_weights(view, path))
    shutil.copyfile(files.SVM / "svm.safetensors", folder / SVM_FILE)
    if params.select.net:
        shutil.copyfile(files.SELECT / "net.safetensors", folder / NET_FILE)

    looking = Looking(
        backbones=backbones,
        **params.cams.model_dump(),
        **params.select.model_dump(),
        mode=params.regions.mode,
        region_views=params.regions.views,
        threshold=params.regions.threshold,
        whole_photo=params.svm.whole_photo,
    )
    svm = files.read_json(files.SVM / "svm.json")
    head = _head(svm["classes"], files.SVM / "held-out.npz", params.answers)
    return PhotoPart(looking=looking, widths=svm["widths"], head=head)


def _head(classes: list[str], held_out: Path, answers: Answers) -> Head:
    with np.load(held_out) as held:
        rows = held["calibrates"]
        probabilities, truth = softmax(held["scores"][rows], axis=1), held["truth"][rows]
        familiarity = torch.from_numpy(held["familiarity"][rows])
    return Head(
        classes=classes,
        candidate_floor=candidate_floor(probabilities, truth, answers.coverage),
        known_threshold=known_threshold(familiarity, answers.accept),
    )
