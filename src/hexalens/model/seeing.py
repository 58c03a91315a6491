"""The photo half's networks: the training stages' steps, on a batch held in memory."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from PIL import Image
from safetensors.numpy import load_file as load_arrays
from torch import Tensor, nn

from hexalens.device import pixel_batch
from hexalens.model.manifest import NET_FILE, TUNED, Looking, backbone_file
from hexalens.photo.backbones import Pass, load_backbone
from hexalens.photo.cams import locate
from hexalens.photo.pixels import Box
from hexalens.photo.regions import key_cells, pool, show_region, token_weights
from hexalens.photo.selection import fuse, selection_net


class _Block(NamedTuple):
    """One view's part of the SVM's input, and where in each photo it came from, if not all."""

    described: dict[str, Tensor]
    cells: Callable[[], Tensor]
    boxes: Sequence[Box] | None = None


class Seeing(nn.Module):
    def __init__(self, folder: Path, looking: Looking, device: torch.device) -> None:
        super().__init__()
        self.looking, self.device = looking, device
        self.backbones = {
            view: load_backbone(view.removesuffix(TUNED), device, folder / backbone_file(view))
            for view in looking.backbones
        }
        self.parts = nn.ModuleList(self.backbones.values())
        self.net = selection_net(load_arrays(folder / NET_FILE)).to(device) if looking.net else None

    def forward(
        self, pixels: Tensor, photos: Sequence[Image.Image], explainable: bool
    ) -> dict[str, Tensor]:
        """Each photo's `features`, and its `tokens` where fusion takes them. If `explainable`,
        also each view's locator (`map VIEW`), the `fused` map, and each block's `cells N`, with
        its `box N` if it is of a crop.

        pixels: the photos, squashed; `photos` themselves are only needed to crop or mask
        """
        looking = self.looking
        passes, locators = {}, {}
        for view in looking.views:
            backbone = self.backbones[view]
            passes[view], locators[view] = locate(backbone, backbone.scale(pixels), looking.method)
        # Rounded as the `select` stage stores it.
        fused = fuse(list(locators.values()), looking.shared, looking.disputed, self.net).half()

        def tokens(view: str) -> Tensor:
            seen = passes.get(view) or self._pass(view, pixels)
            return self.backbones[view].tokens(seen.hidden)

        blocks = [self._block(view, passes[view]) for view in passes if looking.whole_photo]
        if looking.mode == "pool":
            weights = token_weights(fused.float(), looking.threshold)
            blocks += [_pooled(tokens(view), weights) for view in looking.region_views]
        else:
            regions = zip(photos, key_cells(fused.cpu().numpy(), looking.threshold), strict=True)
            shown, boxes = zip(*(show_region(*each, looking.mode) for each in regions), strict=True)
            for view in looking.region_views:
                seen = self._pass(view, pixel_batch(shown, self.device))
                blocks.append(self._block(view, seen, boxes))
        if looking.tuned_view:
            seen = self._pass(looking.tuned_view, pixels)
            cells = partial(self.backbones[looking.tuned_view].cells, seen)
            blocks.append(_Block({"feature": seen.feature}, cells))

        parts = [block.described.get(n) for n in ("feature", "covariance") for block in blocks]
        sight = {"features": torch.cat([p.float() for p in parts if p is not None], dim=1)}
        if looking.token_view:
            sight["tokens"] = tokens(looking.token_view).half()
        if explainable:
            sight |= {"fused": fused, **{f"map {view}": m for view, m in locators.items()}}
            for n, block in enumerate(blocks):
                sight[f"cells {n}"] = block.cells().half()
                if block.boxes:
                    sight[f"box {n}"] = torch.tensor(block.boxes)
        return sight

    def _pass(self, view: str, pixels: Tensor) -> Pass:
        backbone = self.backbones[view]
        return backbone.tail(backbone.trunk(backbone.scale(pixels)))

    def _block(self, view: str, seen: Pass, boxes: Sequence[Box] | None = None) -> _Block:
        backbone = self.backbones[view]
        return _Block(backbone.describe(seen), partial(backbone.cells, seen), boxes)


def _pooled(tokens: Tensor, weights: Tensor) -> _Block:
    return _Block({"feature": pool(tokens, weights)}, lambda: tokens * weights[:, None])
