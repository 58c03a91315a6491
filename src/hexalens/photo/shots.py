"""A shot is a photo as a training stage reads it: a file, and perhaps an augmentation."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Shot:
    path: Path
    digest: str
    recipe: str = ""

    @property
    def key(self) -> str:
        """All that its pixels depend on, and so neither its name nor its label."""
        return f"{self.digest} {self.recipe}"
