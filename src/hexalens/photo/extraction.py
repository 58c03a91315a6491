"""Backbone passes over many shots, in batches, as records for the store."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from hexalens.data.prefetch import prefetch
from hexalens.data.shots import KeyRegion, Shot
from hexalens.device import Halving, batch_size, pick_device, to_records
from hexalens.photo.augmentation import augment
from hexalens.photo.backbones import load_backbone
from hexalens.photo.cams import locate
from hexalens.photo.pixels import WHOLE, Box, squash
from hexalens.photo.regions import show_region
from hexalens.store import Record

Pixels = NDArray[np.uint8]

_backbone = lru_cache(maxsize=1)(load_backbone)
"""A Ray worker gets one shard after another."""


def extract_views(
    shots: Sequence[Shot], view: str, method: str, tokens: bool, device_name: str
) -> Iterator[list[Record]]:
    """Each shot's description, its locator `map` and, if wanted, its `tokens`, from one pass."""
    device = pick_device(device_name)
    backbone = _backbone(view, device)

    def step(pixels: list[Pixels]) -> list[Record]:
        seen, maps = locate(backbone, backbone.images(pixels), method)
        extra = {"tokens": backbone.tokens(seen.hidden).half()} if tokens else {}
        return to_records({**backbone.describe(seen), "map": maps, **extra})

    return _run(step, shot_pixels, shots, device)


def extract_regions(
    shots: Sequence[KeyRegion], view: str, mode: str, device_name: str
) -> Iterator[list[Record]]:
    """The description of each shot's key cells, cropped or masked."""
    device = pick_device(device_name)
    backbone = _backbone(view, device)

    def step(pixels: list[Pixels]) -> list[Record]:
        hidden = backbone.trunk(backbone.images(pixels))
        return to_records(backbone.describe(backbone.tail(hidden)))

    return _run(step, lambda shot: show_region(_read(shot), shot.cells, mode)[0], shots, device)


def shot_pixels(shot: Shot, box: Box = WHOLE) -> Pixels:
    return squash(_read(shot), box)


def _read(shot: Shot) -> Image.Image:
    return augment(shot.read(), shot.recipe)


def _run(
    step: Callable[[list[Pixels]], list[Record]],
    load: Callable[[Any], Pixels],
    items: Sequence[Any],
    device: torch.device,
) -> Iterator[list[Record]]:
    return map(Halving(step), prefetch(load, items, batch_size(device)))
