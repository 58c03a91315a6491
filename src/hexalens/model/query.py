"""What a model is asked about."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from hexalens.data.photos import PixelBox, read_box, read_photo
from hexalens.data.recordings import Recording, read_blocks


@dataclass(frozen=True)
class Query:
    photo: Path | None = None
    sound: Path | None = None
    span: tuple[float, float] | None = None
    """The start and end, in seconds, of the part of `sound` that is meant."""
    box: PixelBox | None = None
    """The part of `photo` that is meant."""

    @property
    def start(self) -> float:
        return self.span[0] if self.span else 0.0

    def picture(self) -> Image.Image:
        assert self.photo
        return read_box(self.photo, self.box) if self.box else read_photo(self.photo)

    def blocks(self, seconds: float) -> Iterator[Recording]:
        assert self.sound
        return read_blocks(self.sound, seconds, *(self.span or ()))
