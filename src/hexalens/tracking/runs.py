"""One MLflow run for one pipeline run, replayed from files so that cached stages are in it too."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import mlflow
from mlflow.entities import Metric
from mlflow.entities.model_registry import ModelVersion

from hexalens.model.manifest import model_digest
from hexalens.tracking.flavour import log_pyfunc
from hexalens.tracking.registry import Registry

_ON_VERSIONS = ("_accuracy", "_macro_f1", "_latency_ms", "size_mb")
"""The metrics that a version also carries as tags, which the registry's own table shows."""


@dataclass(frozen=True)
class RunRecord:
    params: Mapping[str, object]
    tags: Mapping[str, str]
    """Its `outcome` is the same for runs of equal data, settings, model and scores."""
    metrics: Mapping[str, float]
    artifacts: Sequence[Path]
    model: Path


def log_run(registry: Registry, record: RunRecord, number: int = 0) -> ModelVersion:
    """Log the run and register its model, unless the registry has them already.

    `number` is the model's version in a colleague's registry, which it keeps if that is free.
    """
    mlflow.set_tracking_uri(registry.uri)
    mlflow.set_registry_uri(registry.uri)
    if mlflow.get_experiment_by_name(registry.name) is None:
        kind = {"mlflow.experimentKind": "custom_model_development"}
        mlflow.create_experiment(registry.name, registry.location.artifacts, kind)
    mlflow.set_experiment(registry.name)

    digest = model_digest(record.model)
    version = registry.with_digest(digest)
    if version and version.tags.get("outcome") == record.tags["outcome"]:
        return version
    with mlflow.start_run(tags={**record.tags, "model_digest": digest}) as run:
        run_id, model_id = run.info.run_id, None
        mlflow.log_params(dict(record.params))
        registry.client.log_batch(run_id, _curves(record, run.info.start_time))
        for path in record.artifacts:
            mlflow.log_artifact(str(path))
        if not version:
            logged = log_pyfunc(registry.name, record.model)
            model_id = logged.model_id
            _skip_to(registry, number, logged.model_uri)
            version = registry.client.create_model_version(
                registry.name, logged.model_uri, run_id, {"model_digest": digest}, model_id=model_id
            )
        mlflow.log_metrics(dict(record.metrics), model_id=model_id)
        name = f"version {version.version}"
        mlflow.set_tags({"model_version": version.version, "mlflow.runName": name})

    shown = {k: f"{v:g}" for k, v in record.metrics.items() if k.endswith(_ON_VERSIONS)}
    tags = {**record.tags, **{k: v for k, v in shown.items() if "_fit_" not in k}}
    tags |= {"latest_run": run_id}
    # `outcome` goes last: it says that all the rest is there.
    for key in sorted(tags, key=lambda key: key == "outcome"):
        registry.client.set_model_version_tag(registry.name, version.version, key, tags[key])
    return registry.find(version.version)


def _curves(record: RunRecord, time: int) -> list[Metric]:
    files = (path / "curves.json" for path in record.artifacts)
    return [
        Metric(name, value, time, step)
        for file in filter(Path.exists, files)
        for step, losses in enumerate(json.loads(file.read_bytes()))
        for name, value in losses.items()
    ]


def _skip_to(registry: Registry, number: int, source: str) -> None:
    """MLflow only counts upwards, so the numbers before `number` are taken and deleted."""
    client, name = registry.client, registry.name
    if not client.search_registered_models(f"name = '{name}'"):
        client.create_registered_model(name)
    taken = max((int(version.version) for version in registry.versions()), default=0)
    while taken < number - 1:
        taken = int(client.create_model_version(name, source).version)
        client.delete_model_version(name, str(taken))
