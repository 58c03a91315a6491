"""One MLflow run for one pipeline run, replayed from files so that cached stages are in it too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version as installed
from pathlib import Path

import mlflow
from mlflow.entities import Metric
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from hexalens.data.media import MODALITIES, digest_of
from hexalens.fingerprints import PACKAGE
from hexalens.model import manifest
from hexalens.tracking.location import MODEL_NAME, artifact_root
from hexalens.tracking.registry import CHALLENGER, CHAMPION, Registry

_SIGNATURE = ModelSignature(
    inputs=Schema([ColSpec("string", name, required=False) for name in MODALITIES]),
    outputs=Schema(
        [
            ColSpec("string", "label"),
            ColSpec("double", "confidence"),
            ColSpec("boolean", "known"),
            ColSpec("string", "candidates"),
            ColSpec("double", "photo_share"),
            ColSpec("boolean", "disagree"),
            ColSpec("string", "error"),
        ]
    ),
)

_SERVING_NEEDS = (
    "av", "grad-cam", "mlflow", "numpy", "pandas", "pi-heif", "pillow", "pydantic", "safetensors",
    "scikit-learn", "scipy", "timm", "torch", "torchaudio", "torchvision",
)  # fmt: skip


@dataclass(frozen=True)
class RunRecord:
    params: Mapping[str, object]
    tags: Mapping[str, str]
    metrics: Mapping[str, float]
    epochs: Sequence[Mapping[str, float]]
    """Each epoch's losses, which become curves."""
    artifacts: Sequence[Path]
    model: Path


@dataclass(frozen=True)
class Registration:
    run_id: str
    version: int
    new: bool
    champion: int


def log_run(study: Path, record: RunRecord) -> Registration:
    """Log the run, and add a version unless this very model has one already."""
    registry = Registry(study, create=True)
    mlflow.set_tracking_uri(registry.uri)
    mlflow.set_registry_uri(registry.uri)
    if mlflow.get_experiment_by_name(MODEL_NAME) is None:
        mlflow.create_experiment(MODEL_NAME, artifact_root(study))
    mlflow.set_experiment(MODEL_NAME)

    digest = digest_of(record.model / manifest.FILE)
    tags = {**record.tags, "model_digest": digest}
    same = [v for v in registry.versions() if v.tags.get("model_digest") == digest]
    with mlflow.start_run(tags=tags) as run:
        run_id = run.info.run_id
        mlflow.log_params(dict(record.params))
        points = [
            Metric(name, value, run.info.start_time, step)
            for step, losses in enumerate(record.epochs)
            for name, value in losses.items()
        ]
        registry.client.log_batch(run_id, points)
        for path in record.artifacts:
            mlflow.log_artifact(str(path))
        if same:
            number, model_id = int(same[0].version), None
        else:
            number, model_id = _register(record, tags, registry, run_id)
        mlflow.log_metrics(dict(record.metrics), model_id=model_id)
        mlflow.set_tags({"model_version": number, "mlflow.runName": f"version {number}"})

    champion = registry.aliases().get(CHAMPION, number)
    registry.set_alias(CHAMPION if number == champion else CHALLENGER, number)
    return Registration(run_id, number, not same, champion)


def _register(
    record: RunRecord, tags: dict[str, str], registry: Registry, run_id: str
) -> tuple[int, str]:
    logged = mlflow.pyfunc.log_model(
        name=MODEL_NAME,
        python_model=str(Path(__file__).with_name("pyfunc.py")),
        artifacts={"model": str(record.model)},
        code_paths=[str(PACKAGE)],
        signature=_SIGNATURE,
        pip_requirements=[f"{n}=={installed(n).partition('+')[0]}" for n in _SERVING_NEEDS],
    )
    if not registry.client.search_registered_models(f"name = '{MODEL_NAME}'"):
        registry.client.create_registered_model(MODEL_NAME)
    version = registry.client.create_model_version(
        MODEL_NAME, logged.model_uri, run_id, tags=tags, model_id=logged.model_id
    )
    return int(version.version), logged.model_id
