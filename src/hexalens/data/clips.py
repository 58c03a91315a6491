"""A clip is a recording, or a span of one, as a stage reads it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hexalens.data.media import require_unchanged
from hexalens.data.recordings import Recording, read_blocks


@dataclass(frozen=True)
class Clip:
    path: Path
    digest: str
    start: float
    end: float | None
    """In seconds; None is the end of the file."""

    @classmethod
    def of(cls, row: Any) -> "Clip":
        """From a manifest row."""
        return cls(Path(row.path), row.digest, row.start, row.end if row.end > 0 else None)

    def blocks(self, seconds: float) -> Iterator[Recording]:
        yield from read_blocks(self.path, seconds, self.start, self.end)
        require_unchanged(self.path, self.digest)
