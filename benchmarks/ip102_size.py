"""All but the backbones at IP102's size, with its real lists and synthetic features.

    python benchmarks/ip102_size.py LISTS

LISTS is a folder with IP102's classes.txt, train.txt, val.txt and test.txt. Each photo is stood in
for by a few pixels that hold its number and class, and its features are drawn around a point for
that class. The stages are the pipeline's own, and the accuracy that they print means nothing.
"""

import importlib
import os
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from PIL import Image

from hexalens.data.ip102 import read_ip102
from hexalens.data.signatures import WIDTH
from hexalens.data.sources import SYNTHETIC_MARK
from hexalens.model.photo import PhotoModel
from hexalens.params import read_params
from hexalens.photo.backbones import create_model, cut
from hexalens.photo.pixels import SIDE
from hexalens.stages import files

SHIPPED = Path(__file__).resolve().parent.parent / "params.yaml"
CENTRES = 0.06 * np.random.default_rng(0).standard_normal((256, 8192), np.float32)


def write_stand_ins(lists):
    folder = Path(shutil.copytree(lists, "data/ip102"))
    (folder / "images").mkdir()
    (folder / SYNTHETIC_MARK).touch()
    entries = read_ip102(folder)
    for number, label in enumerate(pd.factorize(np.array([e.label for e in entries]))[0]):
        photo = Image.new("RGB", (32, 32), (int(label), 0, 0))
        photo.putpixel((1, 0), tuple(number.to_bytes(3)))
        photo.save(entries[number].path, "PNG")
    return pd.factorize(np.array([e.label for e in entries]))[1]


def features(classes, width, first=0):
    noise = random.standard_normal((len(classes), width), np.float32)
    return noise + CENTRES[classes, first : first + width]


def look(model, photos, explainable, real=PhotoModel.look):
    if explainable:
        return real(model, photos, explainable)
    classes = [photo.getpixel((0, 0))[0] for photo in photos]
    return [{"features": row} for row in features(classes, sum(model.svm.widths))]


def write_features(names):
    classes, first = pd.Index(names).get_indexer(pd.read_parquet(files.SHOT_LABELS)["label"]), 0
    for folder in {path.parent for path in files.feature_blocks(params)}:
        backbone = cut(create_model(folder.name, pretrained=False))
        seen = backbone.tail(backbone.trunk(torch.zeros(1, 3, SIDE, SIDE)))
        arrays = {name: row.numpy() for name, row in backbone.describe(seen).items()}
        files.save_view(files.fresh(folder), arrays)
    # Each file now has one row, of the right width and type, and the covariances are listed too.
    for path in files.feature_blocks(params):
        like = np.load(path)
        np.save(path, features(classes, like.shape[1], first).astype(like.dtype))
        first += like.shape[1]
    print(f"{len(classes)} rows of {first} synthetic features", flush=True)


def timed(*stages):
    for name in stages:
        started = time.perf_counter()
        importlib.import_module(f"hexalens.stages.{name}").run(params)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(
            f"{name:14}{time.perf_counter() - started:7.1f} s, peak so far {peak:.1f} GB",
            flush=True,
        )


lists, params, random = Path(sys.argv[1]).resolve(), read_params(SHIPPED), np.random.default_rng(1)
PhotoModel.look = look
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    os.environ["HEXALENS_CACHE"] = scratch
    names = write_stand_ins(lists)
    files.fresh(files.WORK)
    timed("ingest")
    labels = pd.read_parquet(files.MANIFEST)["label"]
    np.save(files.EMBEDDINGS, features(pd.Index(names).get_indexer(labels), 384))
    np.save(files.SIGNATURES, np.empty((0, WIDTH), np.float16))
    timed("split", "augment")
    write_features(names)
    timed("svm", "audit", "package", "evaluate")
