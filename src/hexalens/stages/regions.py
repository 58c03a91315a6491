"""Features of each shot's key region, for each of `regions.views`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hexalens.data.shots import KeyRegion, Shot
from hexalens.params import Params
from hexalens.photo.regions import key_cells, pool, token_weights
from hexalens.stages import files
from hexalens.stages.passes import read_shots, view_shelf
from hexalens.stages.shards import shardable
from hexalens.store import Record, Shelf, key_of


def run(params: Params) -> None:
    shots = read_shots()
    folder = files.fresh(files.REGIONS, unused=not shots)
    if not shots:
        return
    fused = np.load(files.SELECT / files.MAPS)
    for view in params.regions.views:
        described = describe_regions(shots, fused, view, params.regions.mode, params)
        files.save_view(folder / view, described)


def describe_regions(
    shots: list[Shot], fused: NDArray[Any], view: str, mode: str, params: Params
) -> Record:
    if mode == "pool":
        return {"feature": _pooled(shots, fused, view, params)}
    return _shown(shots, fused, view, mode, params)


def _pooled(shots: list[Shot], fused: NDArray[Any], view: str, params: Params) -> NDArray[Any]:
    shelf = view_shelf(shots, view, params, tokens=True)
    records = shelf.read(shot.key for shot in shots)
    return np.stack(
        [
            pool(record["tokens"].astype(np.float32), token_weights(row, params.regions.threshold))
            for record, row in zip(records, fused.astype(np.float32), strict=True)
        ]
    )


def _shown(shots: list[Shot], fused: NDArray[Any], view: str, mode: str, params: Params) -> Record:
    def compute(missing: list[KeyRegion]) -> Iterable[list[Record]]:
        from hexalens.photo.extraction import extract_regions

        return extract_regions(missing, view, mode, params.device)

    regions = [
        KeyRegion(**vars(shot), cells=cells)
        for shot, cells in zip(shots, key_cells(fused, params.regions.threshold), strict=True)
    ]
    keys = [f"{region.key} {key_of(region.cells)}" for region in regions]
    shelf = Shelf(f"{view} on key regions", "photo.extraction", "region", view, mode)
    spread = shardable(compute, shelf.title, gpu=params.device != "cpu")
    shelf.fill(dict(zip(keys, regions, strict=True)), spread)
    return shelf.stacks(keys, ["feature", "covariance"])
