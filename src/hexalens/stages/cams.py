"""One view's description and locator map of each shot."""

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
    files.save_view(folder, shelf.stacks(keys, ["feature", "covariance", "map"]))
