"""Decoding each file once, so that a bad one is set aside before any network meets it."""

from collections.abc import Iterator

import numpy as np

from hexalens.data.clips import Clip
from hexalens.data.media import require_unchanged
from hexalens.data.photos import read_photo
from hexalens.data.prefetch import prefetch
from hexalens.data.recordings import read_recording
from hexalens.errors import InputError
from hexalens.store import Record


def inspect(clips: list[tuple[str, Clip]]) -> Iterator[list[Record]]:
    """For each modality and clip, the `reason` why it cannot be used (UTF-8; empty if it can)."""
    return prefetch(_inspect, clips, 64)


def _inspect(item: tuple[str, Clip]) -> Record:
    modality, clip = item
    reason = ""
    try:
        if modality == "photo":
            read_photo(clip.path)
        else:
            read_recording(clip.path, clip.start, clip.end)
    except InputError as error:
        reason = error.reason
    require_unchanged(clip.path, clip.digest)
    return {"reason": np.frombuffer(reason.encode(), np.uint8)}
