"""Where a study keeps things. dvc.yaml names the same paths."""

import json
import shutil
from pathlib import Path
from typing import Any

from hexalens.drafts import write_whole
from hexalens.params import Params

PARAMS = Path("params.yaml")
DATA = Path("data")
SPLITS = Path("splits.csv")
MODEL = Path("model")

WORK = Path("work")
CHECKED = WORK / "checked"
MANIFEST = WORK / "manifest.parquet"
BOXES = WORK / "boxes.parquet"
EMBEDDINGS = WORK / "embeddings.npy"
SIGNATURES = WORK / "signatures.npy"
"""These two have a row for each of the manifest's photos, and for each of its sounds."""
ROWS = WORK / "rows.parquet"
COPIES = WORK / "copies.parquet"
"""The manifest with every side filled in, and the pairs of its rows that are copies."""
PHOTOS = WORK / "photos.parquet"
SOUNDS = WORK / "sounds.parquet"
"""These two hold training and validation rows: all that a stage before `evaluate` gets to see."""
CLASSES = WORK / "classes.json"
"""The training classes of each modality, and `all` of them, whose order numbers the classes."""
TEST = WORK / "test.parquet"
SHOTS = WORK / "shots.parquet"
SHOT_LABELS = WORK / "shot-labels.parquet"
"""Row for row with `SHOTS`, and apart from it so that no map or crop depends on a label."""
CAMS = WORK / "cams"
SELECT = WORK / "select"
REGIONS = WORK / "regions"
FINETUNE = WORK / "finetune"
FEATURES = "features.npy"
COVARIANCES = "covariances.npy"
MAPS = "maps.npy"
"""In each folder of those that holds a view, as far as the view has them."""
SVM = WORK / "svm"
SPECTROGRAMS = WORK / "spectrograms"
SOUND = WORK / "sound"
TOKENS = WORK / "tokens.npy"
EAM = WORK / "eam"
EAM_CHECKPOINT = WORK / "eam-checkpoint.safetensors"
FINETUNE_CHECKPOINT = WORK / "finetune-checkpoint.safetensors"
"""No outputs of their stages, since DVC would delete them before a run could resume."""
DRAFT_AUDIT = WORK / "audit.html"
DRAFT_REPORT = WORK / "report.html"
COSTS = WORK / "costs.json"
REGISTERED = Path("mlflow", "registered.json")
"""Lies with the registry, so that `register` runs again wherever that is new."""

RUN_PAGE = Path("mlflow", "run-page.txt")
"""The latest run's address within MLflow's UI. No output of a stage: it differs by registry."""

TRAINED = {"photo": (PHOTOS, SVM), "sound": (SOUNDS, SOUND)}
"""Each modality's rows, and the folder of the classifier that was fitted to them."""

REPORTS = Path("reports")
SKIPPED = REPORTS / "skipped.csv"
AUDIT = REPORTS / "audit.csv"
SVM_METRICS = REPORTS / "svm.json"
SOUND_METRICS = REPORTS / "sound.json"
EAM_METRICS = REPORTS / "eam.json"
CURVES = REPORTS / "eam" / "curves.json"
FINETUNE_CURVES = REPORTS / "finetune" / "curves.json"
METRICS = REPORTS / "metrics.json"
REPORT = REPORTS / "report.html"
STANDING = REPORTS / "standing.json"
PREDICTIONS = REPORTS / "predictions.csv"
HEATMAPS = REPORTS / "heatmaps"
EXPERIMENTS = REPORTS / "experiments"
PLOTS = REPORTS / "plots"


def feature_blocks(params: Params) -> list[Path]:
    """The SVM's input, as arrays with a row for each of `SHOTS`. The covariances come last."""
    folders = [CAMS / view for view in params.cams.views if params.svm.whole_photo]
    folders += [REGIONS / view for view in params.regions.views]
    folders += [FINETUNE] * bool(params.finetune.view)
    covariances = filter(Path.exists, (folder / COVARIANCES for folder in folders))
    return [*(folder / FEATURES for folder in folders), *covariances]


def save_view(folder: Path, arrays: dict[str, Any]) -> None:
    import numpy as np

    folder.mkdir(exist_ok=True)
    names = {"feature": FEATURES, "covariance": COVARIANCES, "map": MAPS}
    for name, array in arrays.items():
        np.save(folder / names[name], array)


def fresh(folder: Path, unused: bool = False) -> Path:
    """An output folder, made empty. One that stays `unused` gets a note, or DVC would warn."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if unused:
        (folder / "unused.txt").write_text("This study has nothing to put here.\n")
    return folder


def write_json(path: Path, content: object) -> None:
    write_whole(path, (json.dumps(content, indent=2, ensure_ascii=False) + "\n").encode())


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))
