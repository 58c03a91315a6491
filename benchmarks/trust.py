"""How far a study's answers can be trusted, and whether it knows a stranger.

    python benchmarks/trust.py STUDY STRANGERS

STRANGERS is a folder of photos or recordings of things that the study has no class for.
"""

import json
import sys
from pathlib import Path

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

answers = model.predict_many((Query(**{kind: path}) for path in files), maps=False)
print(f"{sum(not answer.known for answer in answers)} of {len(files)} strangers are not known")
