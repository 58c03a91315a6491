"""The seven augmentations. A copy is never stored: its recipe is applied when it is read."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter, ImageStat
from torchvision.transforms.v2 import functional

from hexalens.photo.pixels import SIDE

_LARGEST_SIDE = 3 * SIDE


def flip(photo: Image.Image, random: Generator) -> Image.Image:
    return functional.horizontal_flip(photo)


def rotation(photo: Image.Image, random: Generator) -> Image.Image:
    degrees = random.choice([-1, 1]) * random.uniform(8, 30)
    ground = [round(band) for band in ImageStat.Stat(photo).mean]
    return functional.rotate(photo, degrees, functional.InterpolationMode.BILINEAR, fill=ground)


def scale(photo: Image.Image, random: Generator) -> Image.Image:
    width, height = (math.ceil(side * random.uniform(0.7, 0.92)) for side in photo.size)
    top, left = random.integers(photo.height - height + 1), random.integers(photo.width - width + 1)
    return functional.crop(photo, int(top), int(left), height, width)


def brightness_contrast(photo: Image.Image, random: Generator) -> Image.Image:
    brighter = functional.adjust_brightness(photo, random.uniform(0.7, 1.3))
    return functional.adjust_contrast(brighter, random.uniform(0.7, 1.3))


def hue(photo: Image.Image, random: Generator) -> Image.Image:
    """Slight, since colour tells species apart."""
    return functional.adjust_hue(photo, random.choice([-1, 1]) * random.uniform(0.01, 0.04))


def blur(photo: Image.Image, random: Generator) -> Image.Image:
    return photo.filter(ImageFilter.GaussianBlur(random.uniform(0.4, 1.2) * max(photo.size) / SIDE))


def noise(photo: Image.Image, random: Generator) -> Image.Image:
    grain = random.normal(0, random.uniform(4, 14), (photo.height, photo.width, 3))
    return Image.fromarray((np.asarray(photo) + grain).clip(0, 255).astype(np.uint8))


AUGMENTATIONS: dict[str, Callable[[Image.Image, Generator], Image.Image]] = {
    step.__name__: step for step in (flip, rotation, scale, brightness_contrast, hue, blur, noise)
}


def augment(photo: Image.Image, recipe: str) -> Image.Image:
    """Apply a recipe that `balance.recipe` wrote. The empty one is the photo itself."""
    if not recipe:
        return photo
    seed, *names = recipe.split()
    random = np.random.default_rng(int(seed))
    photo = photo.reduce(max(min(photo.size) // _LARGEST_SIDE, 1))
    for name, step in AUGMENTATIONS.items():
        if name in names:
            photo = step(photo, random)
    return photo
