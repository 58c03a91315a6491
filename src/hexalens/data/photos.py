"""The one photo decoder, shared by training and serving."""

import warnings
from pathlib import Path

import numpy as np
from pi_heif import register_heif_opener
from PIL import Image, ImageOps, UnidentifiedImageError

from hexalens.errors import InputError

MAX_MEGAPIXELS = 170
"""Just under the size at which Pillow itself refuses a file."""

_WORKING_SIDE = 1024
"""Large photos are shrunk on reading, but to no less than this: the smallest crop, a quarter of
each side, still has more pixels than a network takes."""

_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "HEIF", "BMP", "GIF")

register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_photo(path: Path) -> Image.Image:
    """The upright RGB photo in a file.

    `info["full_size"]` is its upright width and height before any shrinking.
    """
    too_large = InputError(path, f"larger than the limit of {MAX_MEGAPIXELS} megapixels")
    try:
        with Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > MAX_MEGAPIXELS * 1e6:
                raise too_large
            sides = sorted(file.size)
            file.draft("RGB", (_WORKING_SIDE, _WORKING_SIDE))
            photo = _to_rgb(ImageOps.exif_transpose(file))
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        reason = "not a photo" if path.stat().st_size else "the file is empty"
        raise InputError(path, reason) from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(path, getattr(error, "strerror", None) or f"damaged: {error}") from None
    full_size = tuple(sides if photo.width < photo.height else reversed(sides))
    photo = photo.reduce(max(min(photo.size) // _WORKING_SIDE, 1))
    photo.info = {"full_size": full_size}
    return photo


def _to_rgb(photo: Image.Image) -> Image.Image:
    if photo.mode.startswith("I"):  # 16-bit grey, which `convert` would clip at 255
        photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    if photo.has_transparency_data:
        paper = Image.new("RGBA", photo.size, "white")
        photo = Image.alpha_composite(paper, photo.convert("RGBA"))
    return photo.convert("RGB")
