"""An et al.'s two measures of a fused map, on their scale of 0 to 255. Both reward noise.

Maps are (map, height, width), from 0 to 1.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def spatial_frequency(maps: NDArray[Any]) -> NDArray[Any]:
    """SF = sqrt(RF^2 + CF^2), from the RMS differences along rows and columns."""
    return 255 * np.sqrt(sum((np.diff(maps, axis=axis) ** 2).mean(axis=(1, 2)) for axis in (1, 2)))


def average_gradient(maps: NDArray[Any]) -> NDArray[Any]:
    """AG = mean of sqrt((Fx^2 + Fy^2) / 2)"""
    down, across = np.diff(maps, axis=1)[:, :, :-1], np.diff(maps, axis=2)[:, :-1]
    return 255 * np.sqrt((down**2 + across**2) / 2).mean(axis=(1, 2))
