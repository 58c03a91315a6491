"""A model folder as an MLflow pyfunc model, which carries its own code."""

from importlib.metadata import version as installed
from pathlib import Path

import mlflow
from mlflow.models import ModelSignature
from mlflow.models.model import ModelInfo
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

from hexalens.data.media import MODALITIES
from hexalens.evaluate.replies import Reply
from hexalens.fingerprints import PACKAGE
from hexalens.model.manifest import read_manifest

_TYPES = {"confidence": "double", "coverage": "double", "photo_share": "double"}
_TYPES |= {"known": "boolean", "disagree": "boolean"}
_SIGNATURE = ModelSignature(
    inputs=Schema([ColSpec("string", name, required=False) for name in MODALITIES]),
    outputs=Schema([ColSpec(_TYPES.get(name, "string"), name) for name in Reply.model_fields]),
    params=ParamSchema([ParamSpec("heatmaps", "boolean", False)]),
)
_ALWAYS_NEEDED = (
    "av", "matplotlib", "mlflow", "numpy", "pandas", "pi-heif", "pillow", "pydantic",
    "ruamel.yaml", "safetensors",
)  # fmt: skip


def log_pyfunc(name: str, model: Path) -> ModelInfo:
    """Into the active run."""
    return mlflow.pyfunc.log_model(
        name=name,
        python_model=str(Path(__file__).with_name("pyfunc.py")),
        artifacts={"model": str(model)},
        code_paths=[str(PACKAGE)],
        signature=_SIGNATURE,
        pip_requirements=[f"{n}=={installed(n).partition('+')[0]}" for n in _needs(model)],
    )


def _needs(model: Path) -> list[str]:
    described = read_manifest(model)
    needs = set(_ALWAYS_NEEDED)
    if described.sound:
        needs |= {"scipy", "torch", "torchaudio"}
    if described.photo and described.photo.runtime != "torch":
        needs.add("onnxruntime")
    elif described.photo:
        needs |= {"timm", "torch", "torchvision"}
        if not described.photo.looking.method.startswith("gradcam"):
            needs.add("grad-cam")
    return sorted(needs)
