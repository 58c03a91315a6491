"""A shot is a photo as a stage reads it: a file, perhaps a box and an augmentation."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hexalens.data.media import require_unchanged
from hexalens.data.photos import PixelBox, read_box, read_photo


@dataclass(frozen=True)
class Shot:
    path: Path
    digest: str
    recipe: str = ""
    box: PixelBox = ()

    @classmethod
    def of(cls, row: Any) -> "Shot":
        """From a row of the manifest, or of the `augment` stage."""
        box = tuple(map(float, row.box.split()))
        return cls(Path(row.path), row.digest, getattr(row, "recipe", ""), box)

    @property
    def key(self) -> str:
        """All that its pixels depend on, and so neither its name nor its label."""
        return f"{self.digest} {self.recipe}{self.box or ''}"

    def read(self) -> Image.Image:
        """The photo before its augmentation."""
        photo = read_box(self.path, self.box) if self.box else read_photo(self.path)
        require_unchanged(self.path, self.digest)
        return photo


@dataclass(frozen=True, kw_only=True)
class KeyRegion(Shot):
    cells: NDArray[np.bool_]
