"""The model folder: weights, and last the manifest that makes it a model."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax

from hexalens.classify.calibration import candidate_floor, claimed_coverage
from hexalens.classify.novelty import known_threshold
from hexalens.data.classes import class_key
from hexalens.data.media import digest_of, visible_files
from hexalens.fingerprints import fingerprint
from hexalens.model import manifest, predictor
from hexalens.model.manifest import (
    TUNED,
    Head,
    Looking,
    Manifest,
    PhotoPart,
    Preprocessing,
    SoundPart,
)
from hexalens.params import Answers, Params
from hexalens.profiles import DINO
from hexalens.stages import files
from hexalens.stages.excerpts import FRONT_END
from hexalens.stages.held_out import HeldOut


def run(params: Params) -> None:
    folder = files.fresh(files.MODEL)
    classes = files.read_json(files.CLASSES)
    rows = pd.concat([pd.read_parquet(files.PHOTOS), pd.read_parquet(files.SOUNDS)])
    fusion_votes = classes["sound"] and files.read_json(files.EAM / "net.json")["residual_weight"]
    photo = None
    if classes["photo"]:
        from hexalens.stages.exports import exported

        photo = exported(photo_part(folder, params, DINO if fusion_votes else None))
    sound = _sound_part(classes, params) if classes["sound"] else None
    trained_on = sorted(set(rows["digest"][rows["split"] != "val"]))
    (folder / manifest.TRAINED_ON).write_text("\n".join(trained_on) + "\n")
    described = Manifest(
        code=fingerprint(predictor.__name__.removeprefix("hexalens.")),
        synthetic=bool(rows["synthetic"].any()),
        classes=classes["all"],
        photo=photo,
        sound=sound,
        files={p.relative_to(folder).as_posix(): digest_of(p) for p in visible_files(folder)},
    )
    files.write_json(folder / manifest.FILE, described.model_dump())


def photo_part(folder: Path, params: Params, token_view: str | None) -> PhotoPart:
    """Write the photo half to `folder`, as PyTorch runs it."""
    from hexalens.photo.backbones import create_model, save_weights, scaling_of
    from hexalens.photo.pixels import SIDE

    tuned = params.finetune.view and params.finetune.view + TUNED
    views = filter(None, [*params.cams.views, *params.regions.views, tuned, token_view])
    backbones = {}
    for view in dict.fromkeys(views):
        path = _place(folder / manifest.backbone_file(view))
        if view == tuned:
            shutil.copyfile(files.FINETUNE / "weights.safetensors", path)
        else:
            save_weights(create_model(view, pretrained=True), path)
        backbones[view] = Preprocessing(side=SIDE, **scaling_of(view.removesuffix(TUNED)))
    shutil.copyfile(files.SVM / "svm.safetensors", folder / manifest.SVM_FILE)
    if params.select.net:
        shutil.copyfile(files.SELECT / "net.safetensors", folder / manifest.NET_FILE)
    looking = Looking(
        backbones=backbones,
        **params.cams.model_dump(),
        **params.select.model_dump(),
        mode=params.regions.mode,
        region_views=params.regions.views,
        threshold=params.regions.threshold,
        whole_photo=params.svm.whole_photo,
        tuned_view=tuned,
        token_view=token_view,
    )
    return PhotoPart(
        looking=looking,
        widths=files.read_json(files.SVM / "widths.json"),
        runtime="torch",
        head=_head(
            files.read_json(files.CLASSES)["photo"], HeldOut.load(files.SVM), params.answers
        ),
    )


def _sound_part(classes: dict[str, list[str]], params: Params) -> SoundPart:
    shutil.copyfile(
        files.SOUND / "classifier.safetensors", _place(files.MODEL / manifest.SOUND_FILE)
    )
    shutil.copyfile(files.EAM / "net.safetensors", files.MODEL / manifest.FUSION_FILE)
    floor, coverage = _pair_candidates(classes, params) if classes["photo"] else (0, None)
    quiet = class_key(params.data.background or "")
    return SoundPart(
        front_end=files.read_json(files.SOUND / FRONT_END),
        head=_head(classes["sound"], HeldOut.load(files.SOUND), params.answers),
        fusion=files.read_json(files.EAM / "net.json")["config"],
        background=next((name for name in classes["sound"] if class_key(name) == quiet), None),
        pair_candidate_floor=floor,
        pair_coverage=coverage,
    )


def _head(classes: list[str], held: HeldOut, answers: Answers) -> Head:
    rows = held.calibrates
    probabilities = softmax(held.logits[rows], axis=1)
    return Head(
        classes=classes,
        candidate_floor=candidate_floor(probabilities, held.truth[rows], answers.coverage),
        coverage=claimed_coverage(int(rows.sum()), answers.coverage),
        known_threshold=known_threshold(torch.from_numpy(held.familiarity[rows]), answers.accept),
    )


def _pair_candidates(classes: dict[str, list[str]], params: Params) -> tuple[float, float | None]:
    """The floor and the coverage, from out-of-fold scores of files paired within their species."""
    from hexalens.fusion.batches import Scores
    from hexalens.fusion.floor import weighed
    from hexalens.fusion.net import FusionConfig
    from hexalens.fusion.pairs import MISSING, pair_up

    config = FusionConfig.from_json(files.read_json(files.EAM / "net.json")["config"])
    labels, evidence = [], []
    for folder, witness in ((files.SVM, config.photo), (files.SOUND, config.sound)):
        assert witness
        held = HeldOut.load(folder)
        rows = held.calibrates
        labels.append(np.array(witness.classes)[held.truth[rows]])
        scores = Scores(labels[-1], held.logits[rows], held.familiarity[rows])
        evidence.append(scores.evidence(witness, len(classes["all"])))
    unpaired = np.full(len(labels[1]), MISSING)
    pairs = pair_up(labels[0], labels[1], unpaired, np.random.default_rng(0))
    photos, sounds = torch.from_numpy(pairs[(pairs != MISSING).all(axis=1)]).T
    product = weighed(evidence[0][photos], evidence[1][sounds]).sum(dim=0).softmax(dim=1)
    wanted, independent = params.answers.coverage, min(len(photos.unique()), len(sounds.unique()))
    floor = candidate_floor(product.numpy(), labels[1][sounds.numpy()], wanted)
    return floor, claimed_coverage(independent, wanted)


def _place(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
