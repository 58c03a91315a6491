"""The mel windows of a study's recordings: from the store, and in the shards that DVC versions."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from safetensors import safe_open

from hexalens.data.clips import Clip
from hexalens.sound.front_end import FrontEnd
from hexalens.stages import files
from hexalens.stages.shards import shardable
from hexalens.store import Record, Shelf

FRONT_END = "front-end.json"


def excerpt_shelf(rows: Iterable[Any], front_end: FrontEnd) -> Shelf:
    """The shelf that holds each manifest row's excerpt, under the row's id."""

    def compute(missing: list[Clip]) -> Iterable[list[Record]]:
        from hexalens.sound.extraction import extract_excerpts

        return extract_excerpts(missing, front_end)

    shelf = Shelf("Spectrograms", "sound.extraction", front_end)
    shelf.fill({row.id: Clip.of(row) for row in rows}, shardable(compute, shelf.title, gpu=False))
    return shelf


def shard_of(row_id: str) -> Path:
    """Set by content, so that a new recording changes one shard in DVC's cache and no other."""
    return files.SPECTROGRAMS / f"shard-{int(row_id[:2], 16) % 64:02}.safetensors"


class StoredWindows(Sequence[Any]):
    """Each row's windows, read from its shard when they are asked for."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = list(ids)

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, row: Any) -> Any:
        with safe_open(shard_of(self._ids[row]), "numpy") as shard:
            return shard.get_tensor(self._ids[row])
