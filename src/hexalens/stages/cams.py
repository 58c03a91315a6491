"""One view's description and locator map of each shot."""

import numpy as np

from hexalens.params import Params
from hexalens.stages import files
from hexalens.stages.passes import read_shots, view_shelf


def run(params: Params, view: str) -> None:
    shots = read_shots()
    folder = files.fresh(files.CAMS / view, unused=not shots)
    if not shots:
        return
    shelf = view_shelf(shots, view, params)
    keys = [shot.key for shot in shots]
    for name, array in shelf.stacks(keys, ["feature", "covariance", "map"]).items():
        np.save(folder / f"{name}s.npy", array)
