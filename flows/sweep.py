from pathlib import Path
from typing import Any

from prefect import flow

from hexalens.orchestration.grids import grid_points
from hexalens.orchestration.sweeps import run_trial, scratch_study, summarise_sweep
from hexalens.orchestration.training import own_turn


@flow
def sweep(grid: dict[str, list[Any]]) -> str:
    """Register a version for each combination. The study and its champion stay as they are.

    Args:
        grid: Values by key of params.yaml, such as {"svm.C": [0.3, 3], "profile": ["fast"]}
    """
    points = grid_points(Path(), grid)
    with own_turn(), scratch_study() as scratch:
        return summarise_sweep(points, [run_trial(scratch, point) for point in points])
