"""The registered versions of a study's model, and their aliases."""

import logging
import os
import shutil
import tempfile
import warnings
from pathlib import Path

import mlflow
from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from hexalens.errors import HexalensError, PassingError
from hexalens.store import store_path
from hexalens.tracking.location import Location

CHAMPION = "champion"
CHALLENGER = "challenger"

logging.getLogger("mlflow").setLevel(logging.WARNING)
os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
# Advice for models without a signature. Ours has one, and a photo is too large for an example.
warnings.filterwarnings("ignore", ".*An input example was not provided")


class Registry:
    def __init__(self, study: Path) -> None:
        self.location = where = Location.of(study)
        self.name, self.uri = where.name, where.uri
        where.folder.mkdir(exist_ok=True)
        where.follow_move()
        self.client = mlflow.MlflowClient(self.uri, self.uri)
        try:
            self.client.search_registered_models(max_results=1)
        except MlflowException as error:
            if error.get_http_status_code() in (401, 403):
                login = "set MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD"
                raise HexalensError(f"{self.uri} refused the login; {login}") from None
            raise PassingError(f"the registry at {self.uri} does not answer: {error}") from None

    def versions(self) -> list[ModelVersion]:
        found = self.client.search_model_versions(f"name = '{self.name}'")
        return sorted(found, key=lambda version: int(version.version))

    def with_digest(self, digest: str) -> ModelVersion | None:
        return next((v for v in self.versions() if v.tags.get("model_digest") == digest), None)

    def aliases(self) -> dict[str, int]:
        if not self.versions():
            return {}
        aliases = self.client.get_registered_model(self.name).aliases
        return {alias: int(version) for alias, version in aliases.items()}

    def set_alias(self, alias: str, version: int) -> None:
        self.client.set_registered_model_alias(self.name, alias, str(version))
        if alias == CHAMPION and self.aliases().get(CHALLENGER) == version:
            self.client.delete_registered_model_alias(self.name, CHALLENGER)

    def find(self, reference: str | int) -> ModelVersion:
        """By `3`, `@ALIAS`, `models:/NAME/3` or `models:/NAME@ALIAS`."""
        name, _, alias = str(reference).removeprefix("models:/").partition("@")
        name, _, number = f"/{name}".partition("/") if name.isdigit() else name.partition("/")
        try:
            if alias:
                return self.client.get_model_version_by_alias(name or self.name, alias)
            return self.client.get_model_version(name or self.name, number)
        except MlflowException:
            numbers = ", ".join(str(version.version) for version in self.versions())
            if not numbers:
                reason = "has no registered model; run `dvc pull` or `dvc repro` there"
                raise HexalensError(f"{self.location.study} {reason}") from None
            hint = "; `hexalens promote VERSION` sets it" if alias == CHAMPION else ""
            raise HexalensError(
                f"{reference} is not in the registry, whose {self.name!r} has the versions "
                f"{numbers}{hint}"
            ) from None

    def latest_run(self, version: ModelVersion) -> Run:
        """One model may have been scored several times, as test files came and went."""
        return self.client.get_run(version.tags.get("latest_run") or str(version.run_id))

    def model_folder(self, version: ModelVersion) -> Path:
        """Where the version lies in the study's store, or a server's in this machine's cache."""
        uri = self.client.get_model_version_download_uri(version.name, version.version)
        inside = f"{uri}/artifacts/model"
        if not self.location.server:
            return Path(mlflow.artifacts.download_artifacts(inside, tracking_uri=self.uri))
        cached = store_path().parent / "models" / version.tags["model_digest"]
        if not cached.exists():
            cached.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=cached.parent) as draft:
                fetched = mlflow.artifacts.download_artifacts(
                    inside, dst_path=draft, tracking_uri=self.uri
                )
                shutil.move(fetched, cached)
        return cached
