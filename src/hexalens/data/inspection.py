"""Decoding each file once, so that a bad one is set aside before any network meets it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hexalens.data.photos import read_photo
from hexalens.data.prefetch import prefetch
from hexalens.data.recordings import read_recording
from hexalens.errors import InputError
from hexalens.store import Record

Clip = tuple[str, Path, float, float | None]
"""Modality, file, and the start and end in seconds."""


def inspect(clips: list[Clip]) -> Iterator[list[Record]]:
    """For each clip, the `reason` why it cannot be used (UTF-8; empty if it can) and its `rate`
    and `seconds`, which are 0 for a photo."""
    return prefetch(_inspect, clips, 64)


def _inspect(clip: Clip) -> Record:
    modality, path, start, end = clip
    reason, rate, seconds = "", 0, 0.0
    try:
        if modality == "photo":
            read_photo(path)
        else:
            recording = read_recording(path, start, end)
            rate, seconds = recording.rate, recording.seconds
    except InputError as error:
        reason = error.reason
    return {
        "reason": np.frombuffer(reason.encode(), np.uint8),
        "rate": np.array([rate]),
        "seconds": np.array([seconds]),
    }
