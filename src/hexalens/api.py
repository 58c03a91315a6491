"""`hexalens.load`. It imports what it needs when it is called."""

from pathlib import Path
from typing import TYPE_CHECKING

from hexalens.errors import InputError

if TYPE_CHECKING:
    from hexalens.model.predictor import Model


def load(ref: str | Path = ".", *, device: str = "auto") -> "Model":
    """Load a study's champion, a model folder, or `models:/hexalens@champion` and the like.

    A `models:/` name is looked up in the study of the working folder.
    """
    from hexalens.model import manifest
    from hexalens.model.predictor import Model

    if str(ref).startswith("models:/"):
        study, reference = Path(), str(ref)
    elif (Path(ref) / manifest.FILE).exists():
        return Model(Path(ref), device)
    elif (Path(ref) / "dvc.yaml").exists():
        study, reference = Path(ref), "models:/hexalens@champion"
    else:
        raise InputError(Path(ref).resolve(), "neither a study nor a model folder")

    from hexalens.tracking.registry import Registry

    registry = Registry(study)
    version = registry.find(reference)
    return Model(registry.model_folder(version), device, f"{version.name}/{version.version}")
