"""The views' locator maps, fused into one for each shot."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from hexalens.params import Params
from hexalens.stages import files
from hexalens.stages.passes import read_shots
from hexalens.store import Record, Shelf, key_of


def run(params: Params) -> None:
    shots = read_shots()
    folder = files.fresh(files.SELECT, unused=not shots)
    if not shots:
        return
    select = params.select
    weights = net_weights(select.shared, select.disputed, params) if select.net else None
    if weights:
        save_file(weights, folder / "net.safetensors")

    def compute(missing: list[Any]) -> Iterable[list[Record]]:
        from hexalens.photo.selection_runs import fuse_rows

        return fuse_rows(missing, select.shared, select.disputed, weights, params.device)

    views = [np.load(files.CAMS / view / files.MAPS) for view in params.cams.views]
    rows = list(zip(*views, strict=True))
    keys = [key_of(*row) for row in rows]
    net = weights and key_of(*(weights[name] for name in sorted(weights)))
    shelf = Shelf(
        "Attention selection", "photo.selection_runs", select.shared, select.disputed, net
    )
    shelf.fill(dict(zip(keys, rows, strict=True)), compute)
    np.save(folder / files.MAPS, shelf.stack(keys, "map"))


def net_weights(shared: float, disputed: float, params: Params) -> Record:
    """The net learns from synthetic maps, so one serves every study with these settings."""
    settings = (len(params.cams.views), shared, disputed, params.seed)

    def compute(_: list[None]) -> Iterable[list[Record]]:
        from hexalens.photo.selection_runs import trained_net

        yield [trained_net(*settings, params.device)]

    shelf = Shelf("Selection net", "photo.selection_runs", *settings)
    shelf.fill({"weights": None}, compute)
    [weights] = shelf.read(["weights"])
    return weights
