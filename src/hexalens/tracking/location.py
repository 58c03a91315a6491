"""Where a study's registry is. Nothing here imports MLflow, which takes seconds."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from hexalens.params import read_params

_STORED_PATHS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}


@dataclass(frozen=True)
class Location:
    study: Path
    name: str
    """Of the registered model and of its experiment."""
    server: str | None

    @classmethod
    def of(cls, study: Path) -> "Location":
        """As params.yaml says. `MLFLOW_TRACKING_URI` may well be another project's."""
        registry = read_params(study / "params.yaml").registry
        return cls(study.resolve(), registry.name, registry.server)

    @property
    def folder(self) -> Path:
        return self.study / "mlflow"

    @property
    def database(self) -> Path:
        return self.folder / "mlflow.db"

    @property
    def uri(self) -> str:
        return self.server or f"sqlite:///{self.database.as_posix()}"

    @property
    def artifacts(self) -> str | None:
        return None if self.server else (self.folder / "artifacts").as_uri()

    def query(self, statement: str, *values: object) -> list[tuple[object, ...]]:
        """Rows from the study's own store; none while MLflow has not made it."""
        if self.server or not self.database.exists():
            return []
        with closing(sqlite3.connect(self.database, timeout=60)) as store, store:
            made = store.execute("SELECT 1 FROM sqlite_master WHERE name = 'logged_models'")
            return store.execute(statement, values).fetchall() if made.fetchone() else []

    def follow_move(self) -> None:
        """MLflow stores absolute paths. After a move or a copy, point them here again."""
        roots = self.query(
            "SELECT DISTINCT artifact_location FROM experiments "
            "WHERE artifact_location LIKE 'file:%/mlflow/artifacts' AND artifact_location != ?",
            self.artifacts,
        )
        # The experiments come last, so that a move that is cut short is taken up again.
        for (old,) in roots:
            for table, column in reversed(_STORED_PATHS.items()):
                change = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                self.query(change, old, self.artifacts)
