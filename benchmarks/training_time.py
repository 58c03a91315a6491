"""What each profile's backbones cost to train on a study, projected from a few of its photos.

    python benchmarks/training_time.py STUDY

The weights are random, which takes the same time. A pass includes reading the photo.
"""

import os
import sys
import time
from functools import cache

import pandas as pd

from hexalens.data.prefetch import prefetch
from hexalens.photo.backbones import create_model, cut
from hexalens.photo.cams import locate
from hexalens.photo.pixels import squash
from hexalens.profiles import DINO, PROFILES
from hexalens.stages import files
from hexalens.stages.passes import read_shots

TIMED = 32

os.chdir(sys.argv[1])
shots, tested = read_shots(), len(pd.read_parquet(files.TEST))


@cache
def seconds(view):
    backbone, ends = cut(create_model(view, pretrained=False)), []
    for pixels in prefetch(lambda shot: squash(shot.read()), shots[: TIMED + 8], 8):
        locate(backbone, backbone.images(pixels), "gradcam")
        ends.append(time.perf_counter())
    print(f"{view}: {1000 * (ends[-1] - ends[0]) / TIMED:.0f} ms a photo", flush=True)
    return (ends[-1] - ends[0]) / TIMED


for name in ("fast", "default", "paper"):
    profile = PROFILES[name]
    second = [] if profile["regions.mode"] == "pool" else profile["regions.views"]
    passes = sum(map(seconds, [*{DINO, *profile["cams.views"]}, *second]))
    # Test photos are embedded too, to find their copies.
    print(f"{name}: {(passes * len(shots) + seconds(DINO) * tested) / 60:.1f} minutes", flush=True)
