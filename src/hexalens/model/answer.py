"""What a model says of a photo, a recording or both."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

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
    coverage: float | None = None
    """The share of inputs whose candidates hold their class. None: too few files could tell."""
    warning: str = ""
    photo_map: NDArray[np.float32] | None = field(default=None, repr=False)
    """The evidence for `label`, from 0 to 1, over the whole upright photo or its box."""
    sound_map: NDArray[np.float32] | None = field(default=None, repr=False)
    """The same over the recording: a row for each of `sound_hertz`, and columns that divide
    `sound_seconds` evenly."""
    sound_hertz: NDArray[np.float64] | None = field(default=None, repr=False)
    sound_seconds: float | None = field(default=None, repr=False)
    photo_label: str | None = None
    """The answer from the photo alone."""
    sound_label: str | None = None
    photo_share: float = 0.0
    """The photo's part of the evidence for `label`."""

    @property
    def sound_share(self) -> float:
        return 1 - self.photo_share

    @property
    def disagree(self) -> bool:
        """Whether the photo and the sound, each taken alone, name different species."""
        return len({self.photo_label, self.sound_label} - {None}) > 1


def decide(
    classes: Sequence[str],
    probabilities: NDArray[Any],
    floor: float,
    known: bool,
    checklist: Collection[str],
) -> Answer:
    """The candidates are the best class and all whose probability reaches `floor`.

    Only classes on the checklist count, if there are any. An input for which none of them would
    have been a candidate is not known.
    """
    order = np.argsort(-probabilities, kind="stable")
    ranked = {classes[number]: float(probabilities[number]) for number in order}
    listed = {name: max(p, 1e-30) for name, p in ranked.items() if name in checklist}
    if 0 < len(listed) < len(ranked):
        total = sum(listed.values())
        known = known and max(listed.values()) >= min(max(floor, 0.05), max(ranked.values()))
        ranked = {name: p / total for name, p in listed.items()}
    label = next(iter(ranked))
    candidates = tuple(name for name, p in ranked.items() if p >= floor or name == label)
    return Answer(label, ranked[label], known, candidates, ranked)
