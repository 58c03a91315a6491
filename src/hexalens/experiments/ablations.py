"""Liu et al.'s ablations: the fusion net trained anew without each of its parts."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from hexalens.data.shots import Shot
from hexalens.evaluate.intervals import Samples
from hexalens.experiments.bench import Bench, UnsuitedError
from hexalens.fusion.answers import fuse, pair_grids, testimony
from hexalens.fusion.net import FusionNet
from hexalens.fusion.settings import FusionSettings
from hexalens.fusion.sighting import Sighting
from hexalens.fusion.training import Trainer
from hexalens.model.manifest import model_digest
from hexalens.sound.classifier import Hearing
from hexalens.stages import files
from hexalens.stages.cases import excerpts_of, sights_of
from hexalens.stages.eam import trainer_for
from hexalens.stages.passes import dino_arrays
from hexalens.store import Record, Shelf, key_of

_VARIANTS: dict[str, dict[str, int]] = {
    "whole": {},
    "without sampling attention": {"top_k": 0, "mu2": 0},
    "without the contrastive loss": {"contrastive": 0},
    "without L_tv": {"mu1": 0},
    "without L_align": {"mu2": 0},
    "without R_gate": {"mu3": 0},
}
_OF_VALIDATION = ("L_tv", "L_align", "R_gate", "correlation_v", "correlation_a")


class _Pair(NamedTuple):
    seen: Sighting
    heard: Hearing
    label: int


def ablations(bench: Bench) -> Samples:
    """An item is a seed, so the intervals leave out the luck of the pairs."""
    params, pairs = bench.params, _pairs(bench)
    settings = FusionSettings(**params.eam.model_dump())
    runs = {
        (name, seed): replace(settings, **changes, seed=params.seed + seed)
        for seed in range(bench.seeds)
        for name, changes in _VARIANTS.items()
    }

    def compute(missing: list[FusionSettings]) -> Iterator[list[Record]]:
        trainer = trainer_for(params)
        return ([_trial(trainer, each, pairs)] for each in missing)

    asked = key_of(*(array for p in pairs for array in (p.seen.logits, p.heard.logits)))
    shelf = Shelf("Ablations", "experiments.ablations", model_digest(files.MODEL), asked)
    shelf.fill({repr(run): run for run in runs.values()}, compute)
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for (name, _), record in zip(runs, shelf.read(map(repr, runs.values())), strict=True):
        for measure, value in sorted(record.items()):
            samples[name][measure].append(value.item())
    product = _scored(np.array([_product(bench, pair) for pair in pairs]), pairs)
    return {**samples, "the plain product": {m: [v] * bench.seeds for m, v in product.items()}}


def _pairs(bench: Bench) -> list[_Pair]:
    """Each photo with each recording of its species, or a seeded draw of those."""
    model, photos, sounds = bench.model, bench.rows("photo"), bench.rows("sound")
    shared = list(set(model.photo.head.classes) & set(model.sound.head.classes))
    both = photos[photos["label"].isin(shared)][["id", "label"]].merge(sounds, on="label")
    if both.empty:
        raise UnsuitedError(f"no species has both a photo and a sound in {bench.side}")
    both = both.sample(frac=1, random_state=0).head(bench.most)
    photos, sounds = (
        photos[photos["id"].isin(both["id_x"])],
        sounds[sounds["id"].isin(both["id_y"])],
    )
    sights = list(sights_of(model, [Shot.of(row) for row in photos.itertuples()], False))
    tokens = dino_arrays(photos, "tokens", bench.params)
    judged = [replace(s, tokens=t) for s, t in zip(model.photo.judge(sights), tokens, strict=True)]
    seen = dict(zip(photos["id"], judged, strict=True))
    hearings = map(model.sound.judge, excerpts_of(model, list(sounds.itertuples())))
    heard = dict(zip(sounds["id"], hearings, strict=True))
    return [
        _Pair(seen[r.id_x], heard[r.id_y], model.classes.index(r.label)) for r in both.itertuples()
    ]


def _trial(trainer: Trainer, settings: FusionSettings, pairs: list[_Pair]) -> Record:
    with tempfile.TemporaryDirectory() as scratch:
        trained = trainer.train(settings, Path(scratch, "checkpoint"))
    net, best = trained.net.to(trainer.device), trained.curves[trained.best_epoch]
    figures = {name: best[f"val/{name}"] for name in _OF_VALIDATION if f"val/{name}" in best}
    figures["residual_weight"] = float(net.residual_weight)

    def fused() -> dict[str, float]:
        return _scored(np.array([fuse(net, p.seen, p.heard).probabilities for p in pairs]), pairs)

    figures |= fused()
    net.residual_weight.fill_(1)
    figures |= {f"{name}_with_all_the_residual": value for name, value in fused().items()}
    right = [_net_alone(net, pair) == pair.label for pair in pairs]
    figures["accuracy_of_the_net_alone"] = float(np.mean(right))
    return {name: np.array(value) for name, value in figures.items()}


@torch.no_grad()
def _net_alone(net: FusionNet, pair: _Pair) -> int:
    """Its two heads and its residual, without the SVMs. This is nearest to the paper's model."""
    photo, sound = pair_grids(net, pair.seen, pair.heard)
    heads = net.photo.head(photo.mean(dim=(2, 3))) + net.sound.head(sound.mean(dim=(2, 3)))
    return int((heads + net.residual(net.attention(photo, sound)[0])).argmax())


def _product(bench: Bench, pair: _Pair) -> torch.Tensor:
    """The floor without its weights for reliability."""
    return (
        torch.cat([e.log_ratios for e in testimony(bench.model.sound.net, *pair[:2])])
        .sum(0)
        .softmax(0)
    )


def _scored(probabilities: np.ndarray, pairs: list[_Pair]) -> dict[str, float]:
    labels = [pair.label for pair in pairs]
    of_label = probabilities[np.arange(len(pairs)), labels]
    return {
        "accuracy": float(np.mean(probabilities.argmax(axis=1) == labels)),
        "log_loss": float(-np.log(of_label.clip(1e-9)).mean()),
    }
