"""The run and the model, into MLflow."""

import hashlib
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from hexalens.model.manifest import read_manifest
from hexalens.params import Params
from hexalens.progress import say
from hexalens.stages import files
from hexalens.tracking.runs import RunRecord, log_run


def run(params: Params) -> None:
    model = read_manifest(files.MODEL)
    scores = files.read_json(files.METRICS)
    fits = (files.SVM_METRICS, files.SOUND_METRICS, files.EAM_METRICS)
    figures = pd.json_normalize(
        scores | {p.stem + "_fit": files.read_json(p) for p in fits}, sep="_"
    )
    epochs = files.read_json(files.CURVES) if model.sound else []
    record = RunRecord(
        params={"profile": params.profile, **params.flat()},
        tags={
            "profile": params.profile,
            "data_hash": _data_hash(),
            "code_version": f"{version('hexalens')}+{model.code[:8]}",
            "synthetic": str(scores["synthetic"]).lower(),
        },
        metrics=figures.select_dtypes("number").iloc[0].to_dict(),
        epochs=epochs,
        artifacts=[
            files.PARAMS,
            files.METRICS,
            files.REPORT,
            files.PREDICTIONS,
            files.SKIPPED,
            files.HEATMAPS,
            files.CURVES.parent,
        ],
        model=files.MODEL,
    )
    done = log_run(Path.cwd(), record)
    files.write_json(files.REGISTERED, asdict(done))

    how = "Registered as" if done.new else "This model is already"
    say(f"{how} version {done.version} of 'hexalens'. Its report is {files.REPORT}.")
    if done.champion == done.version:
        say("It is @champion, so `hexalens predict` uses it.")
    else:
        say(
            f"It is @challenger. `hexalens predict` uses @champion, which is version "
            f"{done.champion}, until you run `hexalens promote {done.version}`."
        )


def _data_hash() -> str:
    """Of content, labels and given splits; file names and folders have no part in it."""
    rows = pd.read_parquet(files.MANIFEST, columns=["id", "label", "split", "group"])
    return hashlib.sha256(repr(sorted(rows.to_numpy().tolist())).encode()).hexdigest()[:32]
