"""One photo from its file to an answer and a map: a `fast` model beside stock grad-cam.

    python benchmarks/explained_photo.py STUDY PHOTOS

grad-cam runs An et al.'s three backbones, with random weights. It is timed on one photo and on a
batch of eight, and gets the better of the two.
"""

import statistics
import sys
import time
from pathlib import Path

import torch
from cams import MODELS, contestants

import hexalens
from hexalens.data.media import media_files
from hexalens.data.photos import read_photo
from hexalens.photo.pixels import squash

ROUNDS, EACH = 3, 20

model, photos = hexalens.load(sys.argv[1]), media_files(Path(sys.argv[2]))
stock = [contestants(name, torch.device("cpu"))[0] for name in MODELS]


def by_grad_cam(paths):
    pixels = [squash(read_photo(path)) for path in paths]
    return [cam(pixels) for cam in stock]


def by_hexalens(paths):
    return [model.predict(path).photo_map for path in paths]


def milliseconds(explain, paths):
    started = time.perf_counter()
    explain(paths)
    return 1000 * (time.perf_counter() - started) / len(paths)


sides = {
    "grad-cam, one photo": (by_grad_cam, 1),
    "grad-cam, batch of 8": (by_grad_cam, 8),
    f"Hexalens ({model.manifest.photo.runtime}), one photo": (by_hexalens, EACH),
}
by_grad_cam(photos[-1:]), by_hexalens(photos[-1:])
rounds = [
    [milliseconds(explain, photos[turn * EACH :][:count]) for explain, count in sides.values()]
    for turn in range(ROUNDS)
]
medians = [statistics.median(side) for side in zip(*rounds, strict=True)]
for name, median in zip(sides, medians, strict=True):
    print(f"{name:36}{median:8.1f} ms a photo")
print(f"Times faster than grad-cam: {min(medians[:2]) / medians[2]:.1f}")
