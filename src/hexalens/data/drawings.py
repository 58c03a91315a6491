"""Synthetic photos for the built-in sample: an insect-like shape on clutter, off-centre."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFilter

_SIZE = (320, 256)
_CANVAS = 400
"""An insect is drawn head-up on a square of this side, then turned and shrunk."""

_DARK = (28, 22, 18)

Colour = tuple[int, ...]


@dataclass(frozen=True)
class _Build:
    colour: Colour
    abdomen: tuple[int, int]
    """Half its width, and its length."""
    antennae: int
    spots: bool = False
    stripes: bool = False
    wings: int = 0
    jumps: bool = False


_CRICKET = _Build((92, 58, 30), (40, 150), antennae=110, jumps=True)

_BUILDS = (
    _CRICKET,
    _CRICKET,  # Only its song tells this species from the one before.
    _Build((205, 35, 25), (85, 190), antennae=35, spots=True),
    _Build((240, 195, 30), (36, 185), antennae=55, stripes=True, wings=32),
    _Build((70, 105, 215), (20, 140), antennae=70, wings=80),
    _Build((110, 215, 60), (24, 215), antennae=45, jumps=True),
)


def draw_insect(species: int, random: Generator) -> tuple[Image.Image, Image.Image]:
    """A photo of species 0 to 5, and the mask of the insect in it."""
    side = int(random.uniform(130, 200))
    insect = _insect(_BUILDS[species], random).rotate(
        random.uniform(0, 360), Image.Resampling.BICUBIC
    )
    insect = insect.resize((side, side), Image.Resampling.LANCZOS)
    towards_an_edge = random.beta(0.5, 0.5, 2)
    left, top = (towards_an_edge * (np.array(_SIZE) - side)).astype(int).tolist()
    layer = Image.new("RGBA", _SIZE)
    layer.paste(insect, (left, top))
    photo = np.asarray(Image.alpha_composite(_clutter(random), layer).convert("RGB"))
    grainy = (photo + random.normal(0, 4, photo.shape)).clip(0, 255).astype(np.uint8)
    return Image.fromarray(grainy), layer.getchannel("A").point(lambda a: 255 * (a > 127))


def _clutter(random: Generator) -> Image.Image:
    """Ground of some colour, with stems, stones and leaves in proportions of its own."""
    ground = random.uniform((90, 100, 60), (210, 200, 170))
    scene = Image.new("RGB", _SIZE, _near(ground, 0, random))
    pen = ImageDraw.Draw(scene)
    for kind in random.choice(3, random.integers(15, 90), p=random.dirichlet([0.5] * 3)):
        x, y = random.uniform((0, 0), _SIZE)
        colour, reach = _near(ground, 28, random), random.uniform(6, 40)
        if kind == 0:
            end = (x + random.normal(0, 40), y + random.normal(0, 110))
            pen.line([(x, y), end], colour, int(random.integers(2, 9)))
        elif kind == 1:
            pen.ellipse([x, y, x + reach, y + reach * random.uniform(0.6, 1.4)], colour)
        else:
            corners, turn = int(random.integers(3, 6)), random.uniform(0, 360)
            pen.regular_polygon((x, y, reach), corners, turn, colour)
    return scene.filter(ImageFilter.GaussianBlur(random.uniform(0.3, 2))).convert("RGBA")


def _insect(build: _Build, random: Generator) -> Image.Image:
    canvas = Image.new("RGBA", (_CANVAS, _CANVAS))
    pen = ImageDraw.Draw(canvas)
    colour = _near(np.array(build.colour), 14, random)
    width, length = (size * random.uniform(0.85, 1.1) for size in build.abdomen)
    middle = _CANVAS / 2

    def oval(x: float, top: float, half_width: float, height: float, fill: Colour) -> None:
        box = [middle + x - half_width, top, middle + x + half_width, top + height]
        pen.ellipse(box, fill, _DARK, 3)

    def limb(side: int, points: list[tuple[float, float]], thickness: int) -> None:
        bent = [(middle + side * x, y) for x, y in np.array(points) + random.normal(0, 5, (3, 2))]
        pen.line(bent, _DARK, thickness, "curve")

    for side in (-1, 1):
        limb(side, [(10, 145), (70, 120), (95, 80)], 7)
        limb(side, [(10, 165), (90, 175), (135, 205)], 7)
        if build.jumps:
            limb(side, [(10, 180), (105, 240), (80, 350)], 14)
        else:
            limb(side, [(10, 180), (85, 245), (110, 315)], 7)
        limb(side, [(8, 105), (22, 105 - build.antennae / 2), (55, 115 - build.antennae)], 4)
        if build.wings:
            pale = _near(np.array(colour) / 2 + 110, 8, random)
            oval(side * (build.wings + 14), 135, build.wings, 105 + build.wings / 2, pale)
            oval(side * (build.wings + 24), 180, build.wings / 4, build.wings / 2, colour)
    oval(0, 165, width, length, colour)
    for band in np.linspace(-0.6, 0.7, 5) if build.stripes else []:
        half, y = width * math.sqrt(1 - band**2), 165 + length * (1 + band) / 2
        pen.line([(middle - half, y), (middle + half, y)], _DARK, 13)
    for x, y in random.uniform((-0.6, 0.2), (0.6, 0.7), (7 * build.spots, 2)):
        oval(x * width, 165 + y * length, 11, 22, _DARK)
    oval(0, 125, min(width, 42), 62, colour)
    oval(0, 92, 24, 44, _DARK)
    return canvas


def _near(colour: np.ndarray, spread: float, random: Generator) -> Colour:
    shifted = colour + random.normal(0, spread) + random.normal(0, spread / 2, 3)
    return tuple(shifted.clip(0, 255).astype(int).tolist())
