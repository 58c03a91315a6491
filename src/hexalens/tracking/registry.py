"""The registered versions of a study's model, and their aliases."""

import logging
import os
import warnings
from pathlib import Path

import mlflow
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from hexalens.errors import HexalensError
from hexalens.tracking.location import MODEL_NAME, database, follow_move

CHAMPION = "champion"
CHALLENGER = "challenger"

logging.getLogger("mlflow").setLevel(logging.WARNING)
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
# Advice for models without a signature. Ours has one, and a photo is too large for an example.
warnings.filterwarnings("ignore", ".*An input example was not provided")


def tracking_uri(study: Path, create: bool = False) -> str:
    """Always the study's own store. `MLFLOW_TRACKING_URI` may well be another study's."""
    if database(study).exists():
        follow_move(study)
    elif not create:
        raise HexalensError(f"{study.resolve()} has no registered model; run `dvc repro` there")
    return f"sqlite:///{database(study).as_posix()}"


class Registry:
    def __init__(self, study: Path, create: bool = False) -> None:
        self.uri = tracking_uri(study, create)
        self.client = mlflow.MlflowClient(self.uri, self.uri)

    def versions(self) -> list[ModelVersion]:
        found = self.client.search_model_versions(f"name = '{MODEL_NAME}'")
        return sorted(found, key=lambda version: int(version.version))

    def aliases(self) -> dict[str, int]:
        if not self.versions():
            return {}
        aliases = self.client.get_registered_model(MODEL_NAME).aliases
        return {alias: int(version) for alias, version in aliases.items()}

    def set_alias(self, alias: str, version: int) -> None:
        self.client.set_registered_model_alias(MODEL_NAME, alias, str(version))

    def promote(self, version: int) -> None:
        self.find(f"models:/{MODEL_NAME}/{version}")
        self.set_alias(CHAMPION, version)
        if self.aliases().get(CHALLENGER) == version:
            self.client.delete_registered_model_alias(MODEL_NAME, CHALLENGER)

    def find(self, reference: str) -> ModelVersion:
        """A version by `models:/NAME@ALIAS` or `models:/NAME/NUMBER`."""
        name, _, alias = reference.removeprefix("models:/").partition("@")
        name, _, number = name.partition("/")
        try:
            if alias:
                return self.client.get_model_version_by_alias(name, alias)
            return self.client.get_model_version(name, number)
        except MlflowException as error:
            raise HexalensError(f"{reference} is not in the registry: {error.message}") from None

    def model_folder(self, version: ModelVersion) -> Path:
        """Where the version lies in the store. Nothing is copied."""
        uri = self.client.get_model_version_download_uri(version.name, version.version)
        root = Path(mlflow.artifacts.download_artifacts(uri, tracking_uri=self.uri))
        flavour = mlflow.models.Model.load(root / "MLmodel").flavors["python_function"]
        return root / flavour["artifacts"]["model"]["path"]
