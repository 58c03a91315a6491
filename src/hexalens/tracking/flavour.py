"""A model folder as an MLflow pyfunc model, which carries its own code."""

from importlib.metadata import version as installed
from pathlib import Path

import mlflow
from mlflow.models import ModelSignature
from mlflow.models.model import ModelInfo
from mlflow.types import ColSpec, Schema

from hexalens.data.media import MODALITIES
from hexalens.fingerprints import PACKAGE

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


def log_pyfunc(name: str, model: Path) -> ModelInfo:
    """Into the active run."""
    return mlflow.pyfunc.log_model(
        name=name,
        python_model=str(Path(__file__).with_name("pyfunc.py")),
        artifacts={"model": str(model)},
        code_paths=[str(PACKAGE)],
        signature=_SIGNATURE,
        pip_requirements=[f"{n}=={installed(n).partition('+')[0]}" for n in _SERVING_NEEDS],
    )
