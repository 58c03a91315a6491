"""Backbone passes for the photo stages, which run only for the shots that the store lacks."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hexalens.data.shots import Shot
from hexalens.params import Params
from hexalens.profiles import DINO
from hexalens.stages import files
from hexalens.stages.shards import shardable
from hexalens.store import Record, Shelf


def read_shots() -> list[Shot]:
    rows = pd.read_parquet(files.SHOTS)
    return [Shot.of(row) for row in rows.itertuples()]


def dino_arrays(photos: pd.DataFrame, name: str, params: Params) -> NDArray[Any]:
    """DINOv2-S's `feature` or `tokens` of some manifest rows."""
    if not (shots := [Shot.of(row) for row in photos.itertuples()]):
        return np.empty((0, 1), np.float32)
    return view_shelf(shots, DINO, params).stack([shot.key for shot in shots], name)


def view_shelf(
    shots: Sequence[Shot], view: str, params: Params, tokens: bool = False, method: str = ""
) -> Shelf:
    """The shelf that holds a view's pass over each shot, under the shot's key."""
    method = method or params.cams.method
    if view == DINO:  # One pass then serves every stage, whatever the method.
        method, tokens = "attention", True

    def compute(missing: list[Shot]) -> Iterable[list[Record]]:
        from hexalens.photo.extraction import extract_views

        return extract_views(missing, view, method, tokens, params.device)

    gpu = params.device != "cpu"
    shelf = Shelf(view, "photo.extraction", "view", view, method, tokens)
    shelf.fill({shot.key: shot for shot in shots}, shardable(compute, view, gpu=gpu))
    return shelf
