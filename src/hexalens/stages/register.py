"""The run and the model into MLflow, the choice of champion, and the report that tells of it."""

import hashlib
import os
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from mlflow.entities.model_registry import ModelVersion

from hexalens.evaluate.standing import Standing, stamp_report
from hexalens.model.manifest import model_digest, read_manifest
from hexalens.params import Params
from hexalens.progress import say
from hexalens.stages import TRIAL_OF, files
from hexalens.tracking.champion import Champion, champion_of, crown, keep_champion, open_registry
from hexalens.tracking.registry import CHALLENGER, Registry
from hexalens.tracking.runs import RunRecord, log_run


def run(params: Params) -> None:
    experiment = os.environ["DVC_ROOT"] if "DVC_EXP_BASELINE_REV" in os.environ else None
    trial_of = os.environ.get(TRIAL_OF, experiment)
    registry = open_registry(Path(trial_of or "."))
    record = _record(params, trial=bool(trial_of))

    # A colleague's clone replays a run that was judged already, and must come to the same end.
    earlier = Standing(**files.read_json(files.STANDING)) if files.STANDING.exists() else None
    judged = earlier if earlier and earlier.outcome == record.tags["outcome"] else None
    new = log_run(registry, record, judged.version if judged else 0)
    number, champion = int(new.version), champion_of(registry)
    if champion and champion.version == number:
        verdict = champion.reason
    elif judged and champion:
        verdict = judged.verdict if judged.champion != judged.version else "it was replaced"
    else:
        wins, verdict = _judge(registry, new, champion, params, trial=bool(trial_of))
        if wins:
            crown(registry, champion := Champion(number, False, verdict))
    if not champion or champion.version != number:
        registry.set_alias(CHALLENGER, number)

    holder = champion.version if champion else None
    standing = Standing(record.tags["outcome"], number, holder, verdict)
    stamp_report(files.DRAFT_REPORT, files.REPORT, standing)
    logged = registry.latest_run(new).info
    registry.client.log_artifact(logged.run_id, str(files.REPORT))
    files.write_json(files.STANDING, asdict(standing))
    if not trial_of:
        keep_champion(registry)
    files.write_json(files.REGISTERED, standing.outcome)
    files.RUN_PAGE.write_text(f"/#/experiments/{logged.experiment_id}/runs/{logged.run_id}")
    say(f"The report is {files.REPORT}.")
    say(standing.in_words())


def _judge(
    registry: Registry, new: ModelVersion, champion: Champion | None, params: Params, trial: bool
) -> tuple[bool, str]:
    if trial:
        return False, "sweeps and experiments never promote"
    if not champion:
        return True, "there was no champion before it"
    if params.data.classes or params.data.per_class:
        return False, "a run on a subset of the data never promotes"
    if champion.pinned:
        return False, "the champion is pinned, until `hexalens promote --unpin`"

    from hexalens.stages.contest import contest

    say(f"Scoring version {new.version} against the champion, version {champion.version}")
    return contest(files.MODEL, registry.model_folder(registry.find(champion.version)), params)


def _record(params: Params, trial: bool) -> RunRecord:
    model = read_manifest(files.MODEL)
    scores = files.read_json(files.METRICS)
    fits = (files.SVM_METRICS, files.SOUND_METRICS, files.EAM_METRICS)
    figures = pd.json_normalize(
        scores | files.read_json(files.COSTS) | {p.stem + "_fit": files.read_json(p) for p in fits},
        sep="_",
    )
    data_hash = _data_hash()
    return RunRecord(
        params={"profile": params.profile, **params.flat()},
        tags={
            "profile": params.profile,
            "data_hash": data_hash,
            "code_version": f"{version('hexalens')}+{model.code[:8]}",
            "synthetic": str(scores["synthetic"]).lower(),
            "trial": str(trial).lower(),
            "outcome": _hash([data_hash, params.flat(), model_digest(files.MODEL), scores]),
        },
        metrics=figures.select_dtypes("number").iloc[0].to_dict(),
        artifacts=[
            files.PARAMS,
            files.METRICS,
            files.PREDICTIONS,
            files.SKIPPED,
            files.AUDIT,
            files.HEATMAPS,
            files.CURVES.parent,
            files.FINETUNE_CURVES.parent,
        ],
        model=files.MODEL,
    )


def _data_hash() -> str:
    """Of content, labels and given splits; file names and folders have no part in it."""
    rows = pd.read_parquet(files.MANIFEST, columns=["id", "label", "split", "group", "visit"])
    return _hash(sorted(rows.to_numpy().tolist()))


def _hash(content: object) -> str:
    return hashlib.sha256(repr(content).encode()).hexdigest()[:32]
