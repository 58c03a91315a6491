"""The photo half of a saved model: the training stages' steps, on a batch held in memory."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from safetensors.numpy import load_file as load_arrays
from safetensors.torch import load_file
from torch import Tensor

from hexalens.classify.svm import KernelSVM
from hexalens.device import Halving
from hexalens.fusion.answers import Sighting
from hexalens.model.manifest import NET_FILE, SVM_FILE, PhotoPart, backbone_file
from hexalens.photo.backbones import Pass, load_backbone
from hexalens.photo.cams import locate
from hexalens.photo.evidence import evidence_map
from hexalens.photo.extraction import to_records
from hexalens.photo.pixels import WHOLE, Box, squash
from hexalens.photo.regions import key_cells, pool, show_region, token_weights
from hexalens.photo.selection import fuse, selection_net
from hexalens.store import Record


class _Block(NamedTuple):
    """One view's part of the SVM's input, and where in each photo it came from."""

    feature: Tensor
    cells: Callable[[], Tensor]
    boxes: Sequence[Box]


def _pooled(tokens: Tensor, weights: Tensor) -> _Block:
    return _Block(pool(tokens, weights), lambda: tokens * weights[:, None], (WHOLE,) * len(tokens))


class PhotoModel:
    """`look` runs the backbones and gives a *sight* of each photo; the rest works from sights."""

    def __init__(self, folder: Path, part: PhotoPart, device: torch.device) -> None:
        self.head = part.head
        self.looking = looking = part.looking
        self.device = device
        self.backbones = {
            view: load_backbone(view, device, folder / backbone_file(view))
            for view in looking.backbones
        }
        self.net = selection_net(load_arrays(folder / NET_FILE)).to(device) if looking.net else None
        self.svm = KernelSVM(part.widths, load_file(folder / SVM_FILE)).to(device)
        self._looks = {
            explainable: Halving(partial(self._look, explainable=explainable))
            for explainable in (False, True)
        }

    def look(self, photos: list[Image.Image], explainable: bool) -> list[Record]:
        """Each photo's `features`, and its `tokens` where fusion takes them. An explainable sight
        also has each view's locator (`map VIEW`), the `fused` map, and each block's `cells N` and
        `box N`."""
        return self._looks[explainable](photos)

    def judge(self, sights: list[Record]) -> list[Sighting]:
        features = self._stack(sights, "features")
        logits, familiarity = self.svm(features).cpu().numpy(), self.svm.familiarity(features)
        tokens = [sight.get("tokens", np.empty(0)) for sight in sights]
        return list(map(Sighting, logits, familiarity.tolist(), tokens))

    def evidence(self, sights: list[Record], labels: list[str]) -> NDArray[np.float32]:
        """What speaks for the given class in each explainable sight, on a square grid."""
        features = self._stack(sights, "features")
        classes = np.array([self.head.classes.index(label) for label in labels])
        gradients = self.svm.gradients(features, self._tensor(classes))
        cells = [self._stack(sights, f"cells {n}") for n in range(len(gradients))]
        boxes = [self._stack(sights, f"box {n}") for n in range(len(gradients))]
        return evidence_map(cells, gradients, boxes).cpu().numpy()

    def _look(self, photos: list[Image.Image], explainable: bool) -> list[Record]:
        looking = self.looking
        pixels = [squash(photo) for photo in photos]
        passes, locators = {}, {}
        for view in looking.views:
            backbone = self.backbones[view]
            passes[view], locators[view] = locate(backbone, backbone.images(pixels), looking.method)
        fused = fuse(list(locators.values()), looking.shared, looking.disputed, self.net).half()

        def tokens(view: str) -> Tensor:
            return self.backbones[view].tokens(
                (passes.get(view) or self._pass(view, pixels)).hidden
            )

        whole = (WHOLE,) * len(photos)
        blocks = [self._block(view, passes[view], whole) for view in passes if looking.whole_photo]
        if looking.mode == "pool":
            weights = self._tensor(token_weights(fused.cpu().numpy(), looking.threshold))
            blocks += [_pooled(tokens(view), weights) for view in looking.region_views]
        else:
            regions = zip(photos, key_cells(fused.cpu().numpy(), looking.threshold), strict=True)
            shown, boxes = zip(*(show_region(*each, looking.mode) for each in regions), strict=True)
            for view in looking.region_views:
                blocks.append(self._block(view, self._pass(view, shown), boxes))

        sight = {"features": torch.cat([block.feature for block in blocks], dim=1)}
        if looking.token_view:
            sight["tokens"] = tokens(looking.token_view).half()
        if explainable:
            sight |= {"fused": fused, **{f"map {view}": m for view, m in locators.items()}}
            for n, block in enumerate(blocks):
                sight |= {f"cells {n}": block.cells().half(), f"box {n}": torch.tensor(block.boxes)}
        return to_records(sight)

    def _pass(self, view: str, pixels: Sequence[NDArray[np.uint8]]) -> Pass:
        backbone = self.backbones[view]
        return backbone.tail(backbone.trunk(backbone.images(pixels)))

    def _block(self, view: str, seen: Pass, boxes: Sequence[Box]) -> _Block:
        return _Block(seen.feature, partial(self.backbones[view].cells, seen), boxes)

    def _stack(self, sights: list[Record], name: str) -> Tensor:
        return self._tensor(np.stack([sight[name] for sight in sights]))

    def _tensor(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device)
