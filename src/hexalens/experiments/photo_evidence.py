"""Whether the photo's evidence lies on the insect, moves the answer, and hangs on the weights."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from safetensors.torch import load_file, save_file
from scipy.stats import spearmanr

from hexalens.data.prefetch import batched, prefetch
from hexalens.data.shots import Shot
from hexalens.evaluate.faithfulness import deletion_and_insertion, hidden_parts
from hexalens.evaluate.intervals import Samples
from hexalens.evaluate.localisation import Heat, baselines, localisation
from hexalens.experiments.bench import Bench, shots_of
from hexalens.model.manifest import SVM_FILE, TUNED, PhotoPart, backbone_file
from hexalens.model.photo import PhotoModel
from hexalens.model.predictor import Observation, spread_over
from hexalens.photo.backbones import create_model
from hexalens.progress import track
from hexalens.stages.boxed import SHAPE, photo_maps
from hexalens.stages.cases import answer_cases, sights_of
from hexalens.stages.package import photo_part
from hexalens.store import key_of

_BLUR = 0.08
"""The radius with which a hidden part is blurred, as a share of the photo's longer side."""


def heatmaps(bench: Bench) -> Samples:
    cases, truths = bench.boxed()
    return {n: localisation(maps, truths) for n, maps in photo_maps(bench.model, cases).items()}


@dataclass(frozen=True, kw_only=True)
class _Veiled(Shot):
    hidden: NDArray[np.bool_] = field(repr=False)

    @property
    def key(self) -> str:
        return f"{super().key} {_BLUR} {key_of(self.hidden)}"

    def read(self) -> Image.Image:
        photo = super().read()
        blurred = photo.filter(ImageFilter.GaussianBlur(_BLUR * max(photo.size)))
        veil = Image.fromarray(self.hidden).convert("L").resize(photo.size)
        return Image.composite(blurred, photo, veil)


def deletion(bench: Bench) -> Samples:
    """Each veiled photo goes through the whole served model, its crop included."""
    model, cases = bench.model, bench.photos()
    labels = [answer.label for _, answer in answer_cases(model, cases, maps=True)]
    samples = {}
    for name, maps in photo_maps(model, cases).items():
        veiled, asked = [], []
        for shot, heat, label in zip(shots_of(cases), maps, labels, strict=True):
            for hidden in hidden_parts(heat):
                veiled.append(_Veiled(**vars(shot), hidden=hidden))
                asked.append(label)
        seen = map(Observation, sights_of(model, veiled, False, f"Photos veiled by {name}"))
        answers = [a for batch in batched(seen, 32) for a in model.answer(batch, maps=False)]
        pairs = zip(answers, asked, strict=True)
        samples[name] = deletion_and_insertion([a.probabilities[label] for a, label in pairs])
    return samples


def sanity(bench: Bench) -> Samples:
    """Adebayo et al. (2018): a map that survives random weights explains nothing of them."""
    cases = bench.photos()
    answers = [answer for _, answer in answer_cases(bench.model, cases, maps=True)]
    real = [spread_over(np.asarray(answer.photo_map), SHAPE) for answer in answers]

    def maps_from(folder: Path, part: PhotoPart) -> list[Heat]:
        twin = PhotoModel(lambda: folder, part, bench.params.device)
        batches = track(prefetch(Shot.read, shots_of(cases), 8), "Explaining", len(cases), size=len)
        sights = [sight for photos in batches for sight in twin.look(photos, explainable=True)]
        return [spread_over(h, SHAPE) for h in twin.evidence(sights, [a.label for a in answers])]

    with tempfile.TemporaryDirectory() as scratch:
        part = photo_part(folder := Path(scratch), bench.params, token_view=None)
        torch.manual_seed(bench.params.seed)
        state = load_file(folder / SVM_FILE)
        state["weights"] = state["weights"].std() * torch.randn_like(state["weights"])
        _replace(folder / SVM_FILE, state)
        maps = {"random SVM": maps_from(folder, part)}
        for view in part.looking.backbones:
            untrained = create_model(view.removesuffix(TUNED), pretrained=False)
            _replace(folder / backbone_file(view), untrained.state_dict())
        maps["random SVM and backbones"] = maps_from(folder, part)
    return {
        name: {"rank_correlation": list(map(_rank_correlation, heats, real))}
        for name, heats in (maps | baselines([SHAPE] * len(cases))).items()
    }


def _replace(path: Path, state: dict[str, torch.Tensor]) -> None:
    """As a new file, since the old one may be mapped into memory."""
    path.unlink()
    save_file(state, path)


def _rank_correlation(one: Heat, other: Heat) -> float:
    flat = not np.ptp(one) or not np.ptp(other)
    return 0.0 if flat else float(spearmanr(one.ravel(), other.ravel()).statistic)
