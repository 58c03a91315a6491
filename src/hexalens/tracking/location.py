"""Where a study's MLflow store is. Nothing here imports MLflow, which takes seconds."""

import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

MODEL_NAME = "hexalens"

_STORED_PATHS = {
    "experiments": ["artifact_location"],
    "runs": ["artifact_uri"],
    "logged_models": ["artifact_location"],
    "model_versions": ["storage_location"],
}


def database(study: Path) -> Path:
    return study.resolve() / "mlflow" / "mlflow.db"


def artifact_root(study: Path) -> str:
    return (database(study).parent / "artifacts").as_uri()


def registry_identity(study: Path) -> str:
    """Differs for each store, and for a store that was deleted and is about to be made anew."""
    note = database(study).with_name("identity")
    if not (database(study).exists() and note.exists()):
        note.parent.mkdir(exist_ok=True)
        note.write_text(uuid.uuid4().hex)
    return note.read_text()


def follow_move(study: Path) -> None:
    """MLflow stores absolute paths. After a move or a copy, point them into this study again."""
    root = artifact_root(study)
    with closing(sqlite3.connect(database(study), timeout=60)) as store, store:
        if not store.execute("SELECT 1 FROM sqlite_master WHERE name = 'experiments'").fetchone():
            return
        query = "SELECT artifact_location FROM experiments WHERE name = ?"
        for (old,) in store.execute(query, [MODEL_NAME]).fetchall():
            if old == root:
                continue
            for table, columns in _STORED_PATHS.items():
                for column in columns:
                    change = f"UPDATE {table} SET {column} = replace({column}, ?, ?)"
                    store.execute(change, [old, root])
