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
        cut = excerpt(front_end, clip.read())
        return {
            "windows": cut.windows,
            "starts": np.array(cut.starts),
            "columns": np.array([cut.columns]),
        }

    return prefetch(extract, clips, 16)


def to_excerpt(record: Record) -> Excerpt:
    return Excerpt(record["windows"], tuple(record["starts"].tolist()), record["columns"].item())
