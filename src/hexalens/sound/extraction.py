"""Excerpts of many recordings, as records for the store."""

from collections.abc import Iterator, Sequence

import numpy as np

from hexalens.data.clips import Clip
from hexalens.data.prefetch import prefetch
from hexalens.sound.front_end import FrontEnd
from hexalens.sound.windows import Excerpt, excerpt
from hexalens.store import Record


def extract_excerpts(clips: Sequence[Clip], front_end: FrontEnd) -> Iterator[list[Record]]:
    def extract(clip: Clip) -> Record:
        cut = excerpt(front_end, clip.blocks(front_end.block_seconds))
        return {name: np.asarray(value) for name, value in vars(cut).items()}

    return prefetch(extract, clips, 16)


def to_excerpt(record: Record) -> Excerpt:
    sizes = (record[name].item() for name in ("columns", "seconds", "rate"))
    return Excerpt(record["windows"], tuple(record["starts"].tolist()), *sizes)
