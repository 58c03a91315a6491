"""Detections in 10 s of one recording, and of two species' recordings mixed at ±6 dB.

    python benchmarks/detections.py STUDY

The mixtures are synthetic, made from the study's test recordings.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import resample_poly

import hexalens
from hexalens.data.recordings import Recording, read_recording
from hexalens.sound.detection import detect

study = Path(sys.argv[1])
sound = hexalens.load(study / "model").sound
rate, head = sound.front_end.rate, sound.head


def loudest_ten_seconds(path):
    whole = read_recording(path)
    samples = resample_poly(whole.samples, rate, whole.rate)
    samples = np.resize(samples, max(len(samples), 10 * rate + 1))
    starts = range(0, len(samples) - 10 * rate, rate)
    best = max((samples[at : at + 10 * rate] for at in starts), key=lambda s: np.diff(s).std())
    return best / np.diff(best).std()  # By the level of the song, and not of the wind.


rows = pd.read_parquet(study / "work/test.parquet").query("modality == 'sound'")
alone = [({row.label}, loudest_ten_seconds(study / row.path)) for row in rows.itertuples()]
random, mixed = np.random.default_rng(0), []
while len(mixed) < 100:
    (one, first), (other, second) = (alone[at] for at in random.choice(len(alone), 2))
    if one != other:
        mixed.append((one | other, first + second * 2 ** random.uniform(-1, 1)))

for name, clips in (("One species", alone), ("Two species", mixed)):
    right = named = present = 0
    for labels, samples in clips:
        blocks = [Recording(samples.astype(np.float32), rate)]
        detections = detect(sound.classifier, head.classes, head.known_threshold, blocks, 0)
        found = {detection.label for detection in detections}
        right, named, present = (
            right + len(found & labels),
            named + len(found),
            present + len(labels),
        )
    print(
        f"{name}, {len(clips)} clips: precision {right / named:.2f}, recall {right / present:.2f}"
    )
