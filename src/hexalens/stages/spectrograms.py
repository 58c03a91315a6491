"""The front end, set from the training recordings, and every recording's mel windows."""

from dataclasses import asdict
from itertools import chain

import numpy as np
import pandas as pd
from safetensors.numpy import save_file

from hexalens.data.classes import class_key
from hexalens.data.clips import Clip
from hexalens.data.prefetch import prefetch
from hexalens.data.recordings import Recording
from hexalens.params import Params
from hexalens.progress import say, track
from hexalens.sound.front_end import choose_front_end
from hexalens.stages import files
from hexalens.stages.excerpts import FRONT_END, excerpt_shelf, shard_of

_SURVEYED_PER_CLASS = 12
"""The front end must hold every class's song, however common some classes are."""
_SURVEYED_SECONDS = 120


def run(params: Params) -> None:
    sounds = pd.read_parquet(files.SOUNDS)
    folder = files.fresh(files.SPECTROGRAMS, unused=sounds.empty)
    if sounds.empty:
        return
    train = sounds[sounds["split"] == "train"]
    songs = train[train["label"].map(class_key) != class_key(params.data.background or "")]
    surveyed = songs.groupby("label").head(_SURVEYED_PER_CLASS)
    recordings = chain.from_iterable(prefetch(_loudest, map(Clip.of, surveyed.itertuples()), 2))
    front_end = choose_front_end(
        track(recordings, "Listening", len(surveyed)), params.spectrograms.window_seconds
    )
    say(
        f"Front end: {front_end.low} to {front_end.high} Hz at a rate of {front_end.rate} Hz, "
        f"in windows of {front_end.window_seconds:.2f} s"
    )
    files.write_json(folder / FRONT_END, asdict(front_end))

    shelf = excerpt_shelf(sounds.itertuples(), front_end)
    for shard, ids in sounds["id"].groupby(sounds["id"].map(shard_of)):
        save_file({i: r["windows"] for i, r in zip(ids, shelf.read(ids), strict=True)}, shard)


def _loudest(clip: Clip) -> Recording:
    """Of a long recording, one block stands for all."""
    return max(clip.blocks(_SURVEYED_SECONDS), key=lambda block: np.diff(block.samples).var())
