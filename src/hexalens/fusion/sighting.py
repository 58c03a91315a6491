"""What the photo half hands to fusion. A model of photos alone needs it without torch."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray


@dataclass(frozen=True)
class Sighting:
    """What the photo model makes of one photo."""

    logits: NDArray[Any]
    """Calibrated, for the classes that have photos, in rising order."""
    familiarity: float
    tokens: NDArray[Any]
    """(channel, 8, 8)"""
