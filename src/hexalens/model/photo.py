"""The photo half of a saved model, run by PyTorch."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from safetensors.torch import load_file
from torch import Tensor

from hexalens.classify.svm import KernelSVM
from hexalens.device import Halving, pick_device, pixel_batch, to_records
from hexalens.fusion.sighting import Sighting
from hexalens.model.manifest import SVM_FILE, PhotoPart
from hexalens.photo.evidence import evidence_map
from hexalens.photo.pixels import squash
from hexalens.store import Record

if TYPE_CHECKING:
    from hexalens.model.seeing import Seeing


class PhotoModel:
    """`look` runs the backbones and gives a *sight* of each photo; the rest works from sights."""

    def __init__(self, folder: Callable[[], Path], part: PhotoPart, device: str) -> None:
        """`folder` is asked again when the backbones are first needed, which may be never."""
        self._folder = folder
        self.head, self.looking = part.head, part.looking
        self.device = pick_device(device)
        self.svm = KernelSVM(part.widths, load_file(folder() / SVM_FILE)).to(self.device)
        self._looks = {
            explainable: Halving(partial(self._look, explainable=explainable))
            for explainable in (False, True)
        }

    @cached_property
    def seeing(self) -> "Seeing":
        from hexalens.model.seeing import Seeing

        return Seeing(self._folder(), self.looking, self.device)

    def look(self, photos: list[Image.Image], explainable: bool) -> list[Record]:
        return self._looks[explainable](photos)

    def judge(self, sights: list[Record]) -> list[Sighting]:
        features = self._stack(sights, "features")
        logits, familiarity = self.svm(features).cpu().numpy(), self.svm.familiarity(features)
        tokens = [sight.get("tokens", np.empty(0)) for sight in sights]
        return list(map(Sighting, logits, familiarity.tolist(), tokens))

    def evidence(self, sights: list[Record], labels: list[str]) -> NDArray[np.float32]:
        """What speaks for the given class in each explainable sight, on a square grid."""
        classes = torch.tensor([self.head.classes.index(label) for label in labels])
        batch = {name: self._stack(sights, name) for name in sights[0]}
        return explain(self.svm, batch, classes.to(self.device)).cpu().numpy()

    def _look(self, photos: list[Image.Image], explainable: bool) -> list[Record]:
        pixels = pixel_batch([squash(photo) for photo in photos], self.device)
        return to_records(self.seeing(pixels, photos, explainable))

    def _stack(self, sights: list[Record], name: str) -> Tensor:
        return torch.from_numpy(np.stack([sight[name] for sight in sights])).to(self.device)


def explain(svm: KernelSVM, sights: Mapping[str, Tensor], classes: Tensor) -> Tensor:
    """The SVM's gradient has a closed form, so this takes no backward pass.

    A covariance has no cells of its own, and no part in the map.
    """
    gradients = svm.gradients(sights["features"], classes)
    blocks = [n for n in range(len(gradients)) if f"cells {n}" in sights]
    cells, boxes = [sights[f"cells {n}"] for n in blocks], [sights.get(f"box {n}") for n in blocks]
    return evidence_map(cells, gradients[: len(blocks)], boxes)
