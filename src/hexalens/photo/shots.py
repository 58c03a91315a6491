"""A shot is a photo as a training stage reads it: a file, and perhaps an augmentation."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hexalens.data.media import require_unchanged
from hexalens.data.photos import read_photo


@dataclass(frozen=True)
class Shot:
    path: Path
    digest: str
    recipe: str = ""

    @property
    def key(self) -> str:
        """All that its pixels depend on, and so neither its name nor its label."""
        return f"{self.digest} {self.recipe}"

    def read(self) -> Image.Image:
        """The photo before its augmentation."""
        photo = read_photo(self.path)
        require_unchanged(self.path, self.digest)
        return photo


@dataclass(frozen=True, kw_only=True)
class KeyRegion(Shot):
    cells: NDArray[np.bool_]
