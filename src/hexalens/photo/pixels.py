"""A photo as the networks see it."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIDE = 224

TOKEN_GRID = 8
"""Tokens are kept on a grid of this side, which is small enough to store for every photo."""

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the photo's width and height."""

WHOLE: Box = (0.0, 0.0, 1.0, 1.0)


def squash(photo: Image.Image, box: Box = WHOLE) -> NDArray[np.uint8]:
    """`box` of the photo as (SIDE, SIDE, 3). Nothing is cut off, so a map covers all of it."""
    left, top, right, bottom = box
    area = (left * photo.width, top * photo.height, right * photo.width, bottom * photo.height)
    return np.asarray(photo.resize((SIDE, SIDE), Image.Resampling.BICUBIC, area))
