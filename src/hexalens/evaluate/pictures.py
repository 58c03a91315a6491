"""Heatmaps as pictures."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from hexalens.data.recordings import read_recording
from hexalens.model.answer import Answer
from hexalens.model.predictor import Model, spread_over
from hexalens.model.query import Query

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LARGEST = (1024, 1024)
_LONGEST_SECONDS = 30


def overlay(photo: Image.Image, heat: NDArray[Any]) -> Image.Image:
    """The map in colour over the photo in grey, so that all colour is the map's."""
    heat = spread_over(heat, photo.size)
    colours = colormaps["inferno"](0.2 + 0.75 * heat, bytes=True)[..., :3]
    opacity = Image.fromarray((heat**0.7 * 170).astype(np.uint8))
    grey = photo.convert("L").point(lambda level: level * 4 // 5).convert("RGB")
    return Image.composite(Image.fromarray(colours), grey, opacity)


def evidence_pictures(model: Model, query: Query, answer: Answer) -> dict[str, Image.Image]:
    """A picture for each of `photo` and `sound` that the answer has a map of."""
    pictures = {}
    if answer.photo_map is not None:
        photo = query.picture()
        photo.thumbnail(_LARGEST)
        pictures["photo"] = overlay(photo, answer.photo_map)
    if answer.sound_map is not None:
        pictures["sound"] = sound_picture(model, query, answer)
    return pictures


def sound_picture(model: Model, query: Query, answer: Answer) -> Image.Image:
    """The spectrogram over its map. Of a long recording, the stretch with the most evidence."""
    from hexalens.sound.figure import draw_sound_map

    heat, seconds = answer.sound_map, answer.sound_seconds
    if not (query.sound and seconds) or heat is None:
        raise ValueError("the answer has no sound map")
    columns = heat.shape[1]
    width = min(math.ceil(columns * _LONGEST_SECONDS / seconds), columns)
    first = int(np.clip(heat.sum(axis=0).argmax() - width // 2, 0, columns - width))
    start, end = (query.start + at * seconds / columns for at in (first, first + width))
    recording = read_recording(query.sound, start, end)
    stretch = heat[:, first : first + width]
    return rendered(draw_sound_map(model.sound.front_end, recording, stretch, start))


def rendered(figure: "Figure") -> Image.Image:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def side_by_side(panels: Mapping[str, Image.Image]) -> Image.Image:
    """One picture of several, each under its caption."""
    gap, caption = 6, 20
    widths = [max(panel.width, 110) + gap for panel in panels.values()]
    height = max(panel.height for panel in panels.values()) + caption
    sheet = Image.new("RGB", (sum(widths) - gap, height), "white")
    for at, (title, panel) in enumerate(panels.items()):
        sheet.paste(panel, (sum(widths[:at]), caption))
        ImageDraw.Draw(sheet).text((sum(widths[:at]) + 2, 2), title, "black", font_size=13)
    return sheet
