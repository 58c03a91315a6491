"""The points of a sweep."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from hexalens.errors import HexalensError
from hexalens.params import changed_params
from hexalens.stages import files

MOST_POINTS = 200


def grid_points(study: Path, grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Every combination of values, each checked against the study's settings."""
    if not 0 < (count := math.prod(map(len, grid.values()))) <= MOST_POINTS:
        raise HexalensError(f"the grid has {count} points; a sweep takes 1 to {MOST_POINTS}")
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    for point in points:
        changed_params(study / files.PARAMS, point)
    return points
