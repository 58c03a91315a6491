"""An experiment's table as an MLflow run, nested under the run of the version that it examined."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from mlflow.entities import Metric, Param
from mlflow.entities.model_registry import ModelVersion

from hexalens.tracking.registry import Registry


def log_experiment(
    registry: Registry,
    version: ModelVersion,
    name: str,
    settings: Mapping[str, object],
    table: pd.DataFrame,
    file: Path,
) -> None:
    client, parent = registry.client, registry.latest_run(version).info
    tags = {"mlflow.parentRunId": parent.run_id, "synthetic": version.tags["synthetic"]}
    run = client.create_run(parent.experiment_id, tags=tags, run_name=name).info
    keys = (re.sub(r"[^\w/]+", "_", key) for key in table["measure"] + "/" + table["variant"])
    metrics = [Metric(k, v, run.start_time, 0) for k, v in zip(keys, table["value"], strict=True)]
    client.log_batch(run.run_id, metrics, [Param(k, str(v)) for k, v in settings.items()])
    client.log_artifact(run.run_id, str(file))
    client.set_terminated(run.run_id)
