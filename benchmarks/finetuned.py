"""The usual alternative: a ResNet50 fine-tuned on a study's training photos, answering alone.

python benchmarks/finetuned.py STUDY [--epochs 6] [--blocks N]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import pandas as pd
from scipy.stats import binomtest

from hexalens.data.shots import Shot
from hexalens.device import pick_device
from hexalens.params import Finetune
from hexalens.photo.backbones import create_model
from hexalens.photo.finetuning import Tunable, finetune
from hexalens.profiles import RESNET
from hexalens.stages import files

options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
options.add_argument("study", type=Path)
options.add_argument("--epochs", type=int, default=6)
options.add_argument("--blocks", type=int, help="how many of the last learn; default all 16")
chosen = options.parse_args()
os.chdir(chosen.study)

rows = pd.read_parquet(files.ROWS).query("modality == 'photo'")
classes = pd.Index(files.read_json(files.CLASSES)["photo"])
train, val, test = (
    ([Shot.of(row) for row in side.itertuples()], classes.get_indexer(side["label"]))
    for side in (rows[rows["split"] == name] for name in ("train", "val", "test"))
)
settings = Finetune(
    view=RESNET, epochs=chosen.epochs, blocks=chosen.blocks, batch_size=16, learning_rate=5e-4
)
started = time.perf_counter()
net = Tunable(create_model(RESNET, pretrained=True), len(classes)).to(pick_device())
with tempfile.TemporaryDirectory() as scratch:
    finetune(net, train, val, settings, 0, Path(scratch, "checkpoint"))
minutes, accuracy = (time.perf_counter() - started) / 60, net.accuracy(*test)
low, high = binomtest(round(accuracy * len(test[1])), len(test[1])).proportion_ci(method="wilson")
print(f"Test accuracy {accuracy:.3f} ({low:.3f} to {high:.3f}) after {minutes:.1f} minutes")
