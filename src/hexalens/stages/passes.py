"""Backbone passes for the photo stages, which run only for the shots that the store lacks."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from hexalens.params import DINO, Params
from hexalens.photo.shots import Shot
from hexalens.stages import files
from hexalens.store import Record, Shelf


def read_shots() -> list[Shot]:
    rows = pd.read_parquet(files.SHOTS)
    return [Shot(Path(row.path), row.digest, row.recipe) for row in rows.itertuples()]


def view_shelf(
    shots: Sequence[Shot], view: str, method: str, params: Params, tokens: bool = False
) -> Shelf:
    """The shelf that holds a view's pass over each shot, under the shot's key."""
    if view == DINO:  # One pass then serves `embed`, `cams` and pooling, whatever the method.
        method, tokens = "attention", True

    def compute(missing: list[Shot]) -> Iterable[list[Record]]:
        from hexalens.photo.extraction import extract_views

        return extract_views(missing, view, method, tokens, params.device)

    shelf = Shelf(view, "photo.extraction", "view", view, method, tokens)
    shelf.fill({shot.key: shot for shot in shots}, compute)
    return shelf
