"""The one photo decoder, shared by training and serving."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from threading import Lock

import numpy as np
from pi_heif import register_heif_opener
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from hexalens.data.media import digest_of
from hexalens.errors import InputError

MAX_MEGAPIXELS = 170
"""Just under the size at which Pillow itself refuses a file."""
_WORKING_SIDE = 1024
"""Large photos are shrunk on reading, but to no less than this: the smallest crop, a quarter of
each side, still has more pixels than a network takes."""
_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "BMP", "GIF")
_ONE_AT_FULL_SIZE = Lock()

PixelBox = tuple[float, ...]
"""xmin, ymin, xmax and ymax, in pixels of the upright photo."""

register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_photo(path: Path) -> Image.Image:
    """The upright RGB photo in a file.

    `info["full_size"]` is its upright width and height before any shrinking.
    """
    with _open(path) as file:
        sides = sorted(file.size)
        file.draft("RGB", (_WORKING_SIDE, _WORKING_SIDE))
        photo = _upright_rgb(file)
    full_size = tuple(sides if photo.width < photo.height else reversed(sides))
    photo = _shrunk(photo)
    photo.info = {"full_size": full_size}
    return photo


def read_box(path: Path, box: PixelBox) -> Image.Image:
    """A part of a photo, cut at full size. What lies beyond the photo's edge is left out."""
    with _ONE_AT_FULL_SIZE:
        photo = _full_size(path, digest_of(path))
    left, top, right, bottom = np.clip(np.round(box), 0, photo.size * 2).astype(int).tolist()
    if left >= right or top >= bottom:
        raise InputError(
            path, f"the box is empty, or outside its {photo.width} x {photo.height} pixels"
        )
    return _shrunk(photo.crop((left, top, right, bottom)))


def photo_tags(path: Path) -> dict[str, str]:
    """The EXIF tags of the exposure, by name."""
    with _open(path) as file:
        tags = file.getexif().get_ifd(ExifTags.IFD.Exif)
    return {ExifTags.TAGS.get(tag, ""): str(value).strip("\0 ") for tag, value in tags.items()}


@lru_cache(maxsize=1)
def _full_size(path: Path, digest: str) -> Image.Image:
    """Remembered, since the boxes of one trap photo come one after another."""
    with _open(path) as file:
        return _upright_rgb(file)


@contextmanager
def _open(path: Path) -> Iterator[Image.Image]:
    too_large = InputError(path, f"larger than the limit of {MAX_MEGAPIXELS} megapixels")
    try:
        with Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > MAX_MEGAPIXELS * 1e6:
                raise too_large
            if file.mode == "F":
                raise InputError(path, "has floating-point pixels; save it with 8 or 16 bits")
            yield file
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        reason = "not a photo" if path.stat().st_size else "the file is empty"
        raise InputError(path, reason) from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(path, getattr(error, "strerror", None) or f"damaged: {error}") from None


def _shrunk(photo: Image.Image) -> Image.Image:
    return photo.reduce(max(min(photo.size) // _WORKING_SIDE, 1))


def _upright_rgb(file: Image.Image) -> Image.Image:
    photo = ImageOps.exif_transpose(file)
    if photo.mode.startswith("I"):  # 16-bit grey, which `convert` would clip at 255
        photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    if photo.has_transparency_data:
        paper = Image.new("RGBA", photo.size, "white")
        photo = Image.alpha_composite(paper, photo.convert("RGBA"))
    return photo if photo.mode == "RGB" else photo.convert("RGB")
