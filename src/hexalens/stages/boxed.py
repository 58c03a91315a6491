"""The photos that have boxes, and a model's maps of them."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hexalens.data.tables import CORNERS
from hexalens.evaluate.gallery import short_names
from hexalens.evaluate.localisation import Heat, Truth, baselines, localisation
from hexalens.model.predictor import Model, spread_over
from hexalens.photo.pixels import SIDE
from hexalens.stages import files
from hexalens.stages.cases import Case, answer_cases

SHAPE = (SIDE, SIDE)


def boxed_photos(side: str, most: int) -> tuple[list[Case], list[Truth]]:
    """The first by digest, which is as good as at random."""
    boxes = pd.read_parquet(files.BOXES)
    boxes = boxes[boxes["split"] == side].assign(id=boxes["digest"], box="")
    cases, truths = [], []
    for _, rows in list(boxes.groupby("digest"))[:most]:
        cases.append(Case(photo=next(rows.itertuples())))
        masks = [np.unpackbits(np.frombuffer(bits, np.uint8)) for bits in rows["mask"] if bits]
        mask = np.any(masks, axis=0).reshape(SHAPE) if masks else None
        truths.append(Truth(rows[list(CORNERS)].to_numpy().tolist(), mask))
    return cases, truths


def photo_maps(model: Model, cases: Sequence[Case]) -> dict[str, list[Heat]]:
    """The evidence, each view's locator, and the baselines."""
    names = short_names(model.photo.looking.views)
    maps: dict[str, list[Heat]] = {name: [] for name in ["evidence", *names.values()]}
    for (sight, _), answer in answer_cases(model, cases, maps=True):
        assert sight
        maps["evidence"].append(spread_over(np.asarray(answer.photo_map), SHAPE))
        for view, name in names.items():
            maps[name].append(spread_over(sight[f"map {view}"], SHAPE))
    return maps | baselines([SHAPE] * len(cases))


def locator_scores(maps: Iterable[Heat], truths: Sequence[Truth]) -> dict[str, Any]:
    """The two headline scores, of maps at a grid of their own."""
    found = localisation([spread_over(heat, SHAPE) for heat in maps], truths)
    return {name: np.array(found[name]) for name in ("heat_in_boxes", "box_iou")}
