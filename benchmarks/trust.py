"""How far a study's answers can be trusted, and whether it knows a stranger.

    python benchmarks/trust.py STUDY STRANGERS

STRANGERS is a folder of photos or recordings of things that the study has no class for.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import hexalens
from hexalens.data.media import media_files, modality_of
from hexalens.model.query import Query

study, strangers = (Path(argument).resolve() for argument in sys.argv[1:])
model = hexalens.load(study / "model")
files = media_files(strangers)
kind = modality_of(files[0])
scores = json.loads((study / "reports/metrics.json").read_text())[kind]
for name in ("accuracy", "ece", "ece_by_chance", "stated_coverage", "coverage", "known"):
    print(f"{name:20}{scores.get(name)}")


def familiarity(paths):
    queries = [Query(**{kind: path}) for path in paths]
    if kind == "sound":
        return np.array([model.sound.judge(model.sound.listen(q)).familiarity for q in queries])
    sights = (model.photo.look([query.picture()], False) for query in queries)
    return np.array([model.photo.judge(sight)[0].familiarity for sight in sights])


tested = pd.read_parquet(study / "work/test.parquet").query("modality == @kind")
own, strange = familiarity(study / path for path in tested["path"]), familiarity(files)
thresholds = {
    "the model's own threshold": getattr(model, kind).head.known_threshold,
    "the threshold that keeps 95% of the test files": np.quantile(own, 0.05, method="lower"),
}
for name, threshold in thresholds.items():
    kept, rejected = (own >= threshold).mean(), (strange < threshold).sum()
    print(f"At {name}: keeps {kept:.3f}, rejects {rejected} of {len(files)} strangers")
