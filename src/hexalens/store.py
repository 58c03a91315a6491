"""Results by row, kept outside any study so that a running stage can skip what is done.

DVC decides whether a stage runs; this only makes a run cheap, and may be deleted at any time.
"""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from hexalens.errors import HexalensError
from hexalens.fingerprints import fingerprint
from hexalens.progress import say, track

T = TypeVar("T")

Record = dict[str, NDArray[Any]]


def store_path() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("HEXALENS_CACHE") or caches / "hexalens") / "store-1.sqlite"


class Shelf:
    """The records that one module's code computes under one set of settings."""

    def __init__(self, title: str, module: str, *settings: object) -> None:
        self.title = title
        self._prefix = repr((fingerprint(module), settings))

    def fill(
        self, items: Mapping[str, T], compute: Callable[[list[T]], Iterable[list[Record]]]
    ) -> None:
        """Compute the items whose keys are missing. `compute` yields their records in batches.

        A batch is stored whole or not at all, so a killed run resumes with the very batches
        that it would have had, and rounds the same way.
        """
        with _connect() as database:
            query = "SELECT 1 FROM records WHERE key = ?"
            missing = [k for k in items if not database.execute(query, [self._key(k)]).fetchone()]
            say(f"{self.title}: {len(missing)} to compute, {len(items) - len(missing)} stored")
            if not missing:
                return
            keys = iter(missing)
            batches = compute([items[key] for key in missing])
            for batch in track(batches, self.title, len(missing), size=len):
                rows = [(self._key(next(keys)), _encode(record)) for record in batch]
                with database:
                    database.executemany("INSERT OR IGNORE INTO records VALUES (?, ?)", rows)

    def read(self, keys: Iterable[str]) -> Iterator[Record]:
        with _connect() as database:
            for key in keys:
                found = database.execute(
                    "SELECT value FROM records WHERE key = ?", [self._key(key)]
                )
                yield load(found.fetchone()[0])

    def stack(self, keys: Sequence[str], name: str) -> NDArray[Any]:
        return self.stacks(keys, [name])[name]

    def stacks(self, keys: Sequence[str], names: Sequence[str]) -> Record:
        """An array with a row for each key, for those of `names` that the records have."""
        rows = [{n: record[n] for n in names if n in record} for record in self.read(keys)]
        return {name: np.stack([row[name] for row in rows]) for name in rows[0]}

    def _key(self, key: str) -> bytes:
        return hashlib.sha256(f"{self._prefix}{key}".encode()).digest()


def key_of(*arrays: NDArray[Any]) -> str:
    """A key for what is computed from these arrays."""
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def _encode(record: Record) -> bytes:
    return save({name: np.asarray(array, order="C") for name, array in record.items()})


@contextmanager
def _connect() -> Iterator[sqlite3.Connection]:
    path = store_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path, timeout=600)
    try:
        database.execute("CREATE TABLE IF NOT EXISTS records (key BLOB PRIMARY KEY, value BLOB)")
        yield database
    except sqlite3.DatabaseError as error:
        raise HexalensError(f"{path}: {error}. It is only a cache, and safe to delete.") from error
    finally:
        database.close()
