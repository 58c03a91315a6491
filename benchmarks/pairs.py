"""Photo, sound and both over grouped folds, also with one modality spoilt.

    python benchmarks/pairs.py TABLE [--folds 4] [--profile default]

TABLE has the columns photo, sound, label and group, as orthoptera9's observations.csv does. Each
fold runs the pipeline's own stages in a scratch study. Every test photo is then paired with every
test recording of its species. The folds have no validation side, so the fusion net's residual is
never kept, and one epoch of the EAM gives the same answers as twenty.
"""

import argparse
import contextlib
import importlib
import shutil
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import ImageFilter

from hexalens.classify.folds import grouped_folds
from hexalens.data.photos import read_photo
from hexalens.data.recordings import Recording, read_recording
from hexalens.data.sources import read_source
from hexalens.model.predictor import Model, Observation
from hexalens.params import read_params, set_params
from hexalens.profiles import PROFILES
from hexalens.sound.windows import excerpt
from hexalens.stages import STAGES

SHIPPED = Path(__file__).resolve().parent.parent / "params.yaml"

# The blur's radius as a share of the photo's longer side, and the signal-to-noise ratio in dB.
CONDITIONS = {
    "clean": (None, None),
    "noise at 0 dB": (None, 0),
    "noise at -10 dB": (None, -10),
    "noise at -20 dB": (None, -20),
    "blur of 1.5%": (0.015, None),
    "blur of 4%": (0.04, None),
}


def train(rows, profile):
    """In the working folder."""
    Path("data").mkdir()
    rows.to_csv("data/files.csv", index=False)
    set_params(shutil.copyfile(SHIPPED, Path("params.yaml")), PROFILES[profile] | {"eam.epochs": 1})
    params = read_params(Path("params.yaml"))
    for name in STAGES[: STAGES.index("package") + 1]:
        stage = importlib.import_module(f"hexalens.stages.{name}")
        for arguments in [[view] for view in params.cams.views] if name == "cams" else [[]]:
            stage.run(params, *arguments)
    return Model(Path("model"))


def see(model, path, blur):
    photo = read_photo(path)
    if blur:
        photo = photo.filter(ImageFilter.GaussianBlur(blur * max(photo.size)))
    return model.photo.look([photo], explainable=False)[0]


def hear(model, path, snr, random):
    heard = read_recording(path)
    if snr is not None:
        noise = random.normal(0, heard.samples.std() * 10 ** (-snr / 20), len(heard.samples))
        heard = Recording((heard.samples + noise).astype(np.float32), heard.rate)
    return excerpt(model.sound.front_end, [heard])


def trials(model, test):
    random = np.random.default_rng(0)
    blurs, snrs = (dict.fromkeys(values) for values in zip(*CONDITIONS.values(), strict=True))
    for label, rows in test.groupby("label"):
        photos, sounds = (rows["file"][rows["modality"] == m] for m in ("photo", "sound"))
        sights = {blur: [see(model, path, blur) for path in photos] for blur in blurs}
        excerpts = {snr: [hear(model, path, snr, random) for path in sounds] for snr in snrs}
        for condition, (blur, snr) in CONDITIONS.items():
            for sight, heard in product(sights[blur], excerpts[snr]):
                asked = [
                    Observation(sight),
                    Observation(None, heard),
                    Observation(sight, heard),
                ]
                photo, sound, both = model.answer(asked, maps=False)
                plain = pd.Series(photo.probabilities) * pd.Series(sound.probabilities)
                named = (photo.label, sound.label, plain.idxmax(), both.label)
                yield condition, *(name == label for name in named)


def main():
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("table", type=Path)
    options.add_argument("--folds", type=int, default=4)
    options.add_argument("--profile", default="default", choices=PROFILES)
    chosen = options.parse_args()

    entries = read_source(chosen.table.resolve()).entries
    rows = pd.DataFrame(
        [(e.modality, e.path, e.label, e.group or e.path.name) for e in entries],
        columns=["modality", "file", "label", "group"],
    )
    fold_of = grouped_folds(rows["modality"] + rows["label"], rows["group"], chosen.folds, seed=0)
    results = []
    for fold in range(chosen.folds):
        sides = rows.assign(split=np.where(fold_of == fold, "test", "train"))
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            results += trials(train(sides, chosen.profile), rows[fold_of == fold])

    table = pd.DataFrame(results, columns=["condition", "photo", "sound", "product", "both"])
    print(f"Accuracy on {len(table) // len(CONDITIONS)} pairs from {chosen.folds} grouped folds")
    print(table.groupby("condition", sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
