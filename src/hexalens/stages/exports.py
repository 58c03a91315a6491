"""The packaged photo half as one ONNX graph, where it can be, and in int8 where that agrees."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from hexalens.data.prefetch import prefetch
from hexalens.data.shots import Shot
from hexalens.model.exported import ExportedPhotoModel
from hexalens.model.exporting import in_one_pass, write_int8, write_onnx
from hexalens.model.manifest import ONNX_FILE, PhotoPart
from hexalens.progress import say, track
from hexalens.stages import files
from hexalens.stages.held_out import HeldOut

_FEWEST, _MOST = 5, 200
"""Validation photos on which int8 is compared."""
_MOST_MOVED = 0.05
"""The probability that int8 may move from some classes to others, on average."""


def exported(part: PhotoPart) -> PhotoPart:
    if not (photo := in_one_pass(files.MODEL, part)):
        return part
    graph = files.MODEL / ONNX_FILE
    files.fresh(graph.parent)
    write_onnx(photo, graph)
    small = graph.with_suffix(".int8")
    write_int8(graph, small)
    if (shift := _shift_if_alike(small, part)) is None:
        small.unlink()
        return part.model_copy(update={"runtime": "onnx"})
    shutil.move(small, graph)
    head = part.head.model_copy(update={"known_threshold": part.head.known_threshold + shift})
    return part.model_copy(update={"runtime": "onnx int8", "head": head})


def _shift_if_alike(graph: Path, part: PhotoPart) -> float | None:
    """By how much the graph's familiarity differs; None if its answers differ too much."""
    photos = pd.read_parquet(files.PHOTOS).query("split == 'val'").sort_values("digest")[:_MOST]
    if len(photos) < _FEWEST:
        say("The model stays in float32: there are too few validation photos to check int8 on.")
        return None
    model, held = ExportedPhotoModel(graph, part), HeldOut.load(files.SVM)
    shots = [Shot.of(row) for row in photos.itertuples()]
    batches = track(prefetch(Shot.read, shots, 8), "Checking int8", len(shots), size=len)
    judged = [each for batch in batches for each in model.judge(model.look(batch, False))]
    ours, exact = np.stack([each.logits for each in judged]), held.logits[photos.index]
    moved = np.abs(softmax(ours, axis=1) - softmax(exact, axis=1)).sum(axis=1).mean() / 2
    same = (ours.argmax(axis=1) == exact.argmax(axis=1)).sum()
    alike = moved <= _MOST_MOVED
    say(
        f"int8 gives float32's answer for {same} of {len(shots)} validation photos and moves "
        f"{moved:.1%} of the probability, so the model is in {'int8' if alike else 'float32'}."
    )
    shift = np.mean([each.familiarity for each in judged] - held.familiarity[photos.index])
    return round(float(shift), 5) if alike else None
