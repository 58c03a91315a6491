"""What a model says of a photo, a recording or both."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Answer:
    label: str
    """The most probable class, also when `known` is false."""
    confidence: float
    """Its calibrated probability."""
    known: bool
    """False when the input is unlike the training data, and the answer is not to be trusted."""
    candidates: tuple[str, ...]
    """The classes that cannot be ruled out, most probable first."""
    probabilities: dict[str, float] = field(repr=False)
    photo_map: NDArray[np.float32] | None = field(default=None, repr=False)
    """The evidence for `label`, from 0 to 1, over the whole upright photo."""
    sound_map: NDArray[np.float32] | None = field(default=None, repr=False)
