"""`hexalens.load`, and what a reference to a model means. Each imports its needs when called."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from hexalens.errors import InputError

if TYPE_CHECKING:
    from hexalens.model.predictor import Model


def load(
    ref: str | Path = ".",
    *,
    device: str = "auto",
    species: str | Path | Iterable[str] | None = None,
) -> "Model":
    """Load a study's champion, a model folder, or `models:/hexalens@champion` and the like.

    A `models:/` name is looked up in the study of the working folder. `species` is a checklist
    to which answers are restricted: names, or a file of them.
    """
    from hexalens.model.predictor import Model

    folder, name = resolve(ref)
    return Model(folder, device, name, species)


def resolve(ref: str | Path) -> tuple[Path, str]:
    """The model's folder, and its name in the registry if it came from there."""
    from hexalens.model import manifest
    from hexalens.tracking.location import Location
    from hexalens.tracking.title import plain_champion

    if (Path(ref) / manifest.FILE).exists():
        return Path(ref), ""
    study, reference = in_registry(ref)
    where = Location.of(study)
    champion = reference in ("@champion", f"models:/{where.name}@champion")
    if champion and (found := plain_champion(where)):
        return found[0], f"{where.name}/{found[1]}"

    from hexalens.tracking.champion import open_registry

    registry = open_registry(study)
    version = registry.find(reference)
    return registry.model_folder(version), f"{version.name}/{version.version}"


def in_registry(ref: str | Path) -> tuple[Path, str]:
    """The study whose registry is meant, and the version in it."""
    if (Path(ref) / "dvc.yaml").exists():
        return Path(ref), "@champion"
    if not re.fullmatch(r"models:/.+|@\w+|\d+", str(ref)):
        raise InputError(Path(ref).resolve(), "neither a study nor a model folder")
    if not Path("dvc.yaml").exists():
        raise InputError(Path.cwd(), f"not a study, so there is no registry to find {ref} in")
    return Path(), str(ref)
