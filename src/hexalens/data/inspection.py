"""Decoding each file once, so that a bad one is set aside before any network meets it."""

from collections.abc import Iterator

import numpy as np

from hexalens.data.clips import Clip
from hexalens.data.media import require_unchanged
from hexalens.data.prefetch import prefetch
from hexalens.data.shots import Shot
from hexalens.data.signatures import SIGNED_SECONDS, signature
from hexalens.errors import InputError
from hexalens.store import Record


def inspect(items: list[Shot | Clip]) -> Iterator[list[Record]]:
    """For each, the `reason` why it cannot be used (UTF-8; empty if it can).

    A usable clip also has its `signature`.
    """
    return prefetch(_inspect, items, 64)


def _inspect(item: Shot | Clip) -> Record:
    found: Record = {}
    reason = ""
    try:
        if isinstance(item, Shot):
            item.read()
        else:
            for block in item.blocks(SIGNED_SECONDS):
                found = found or {"signature": signature(block)}
    except InputError as error:
        reason = error.reason
    require_unchanged(item.path, item.digest)
    return found | {"reason": np.frombuffer(reason.encode(), np.uint8)}
