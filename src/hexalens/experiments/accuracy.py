"""An et al.'s accuracy tables, cross-validated over train and val, so one may choose by them."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from PIL import Image

from hexalens.classify.training import fit_svm
from hexalens.data.conflicts import OUTVOTED
from hexalens.data.prefetch import prefetch
from hexalens.data.shots import Shot
from hexalens.data.splits import clusters_of
from hexalens.evaluate.gallery import short_names
from hexalens.evaluate.intervals import Samples
from hexalens.experiments.bench import Bench, UnsuitedError
from hexalens.photo.regions import key_cells, show_region
from hexalens.photo.selection import fuse
from hexalens.profiles import DINO
from hexalens.progress import track
from hexalens.stages import files
from hexalens.stages.boxed import boxed_photos, locator_scores, photo_maps
from hexalens.stages.passes import dino_arrays
from hexalens.stages.regions import describe_regions

_RAW_SIDE = 32


def views(bench: Bench) -> Samples:
    """Each view alone, each pair and all: their whole-photo features, and their fused locators."""
    params, rows = bench.params, _photos(bench)
    names = short_names(params.cams.views)
    cases, truths = boxed_photos(bench.side, params.evaluate.maps)
    locators = photo_maps(bench.model, cases)
    samples = {}
    sizes = sorted({len(names), 2, 1}, reverse=True)
    for chosen in track([c for n in sizes for c in combinations(names, n)], "Sets of views"):
        blocks = [np.load(files.CAMS / view / files.FEATURES)[rows.index] for view in chosen]
        measures = _out_of_fold(bench, rows, blocks)
        if cases:
            maps = [torch.from_numpy(np.stack(locators[names[view]])) for view in chosen]
            fused = fuse(maps, params.select.shared, params.select.disputed).numpy()
            measures |= locator_scores(fused, truths)
        samples[" + ".join(names[view] for view in chosen)] = measures
    return samples


def regions(bench: Bench) -> Samples:
    """DINOv2-S describes the key region, since a study has its pass over the whole photo anyway."""
    params, rows = bench.params, _photos(bench)
    shots = [Shot.of(row) for row in rows.itertuples()]
    fused = np.load(files.SELECT / files.MAPS)[rows.index]

    def raw(at: int) -> NDArray[Any]:
        cells = key_cells(fused[at], params.regions.threshold)
        masked = Image.fromarray(show_region(shots[at].read(), cells, "mask")[0])
        return np.asarray(masked.resize((_RAW_SIDE, _RAW_SIDE))).ravel()

    whole = dino_arrays(rows, "feature", params)
    keyed = {
        m: describe_regions(shots, fused, DINO, m, params)["feature"]
        for m in ("mask", "crop", "pool")
    }
    pixels = track(prefetch(raw, range(len(shots)), 64), "Masking", len(shots), size=len)
    inputs = {
        "whole photo": [whole],
        "raw pixels of the mask": [np.concatenate(list(pixels))],
        **{mode: [block] for mode, block in keyed.items()},
        **{f"whole photo + {mode}": [whole, block] for mode, block in keyed.items()},
    }
    return {n: _out_of_fold(bench, rows, blocks) for n, blocks in track(inputs.items(), "Inputs")}


def _photos(bench: Bench) -> pd.DataFrame:
    """Indexed as the study's shots are. Here a cluster may span train and val."""
    rows = pd.read_parquet(files.ROWS)
    used = (
        (rows["modality"] == "photo") & rows["split"].isin(["train", "val", OUTVOTED])
    ).to_numpy()
    if not used.any():
        raise UnsuitedError("there is no photo")
    copies = pd.read_parquet(files.COPIES)[["one", "other"]].to_numpy()
    rows["cluster"] = clusters_of(rows, copies, among=used)
    return rows[used].reset_index(drop=True).sort_values("id").head(bench.most).sort_index()


def _out_of_fold(bench: Bench, rows: pd.DataFrame, blocks: Sequence[Any]) -> dict[str, Any]:
    svm, labels = bench.params.svm, pd.factorize(rows["label"])[0]
    fitted = fit_svm(
        blocks,
        labels,
        rows["cluster"].to_numpy(),
        np.ones(len(rows), bool),
        costs=svm.C,
        folds=svm.folds,
        landmarks=svm.landmarks,
        seed=bench.params.seed,
        doubted=(rows["split"] == OUTVOTED).to_numpy(),
    )
    return {"accuracy": fitted.out_of_fold.argmax(axis=1) == labels}
