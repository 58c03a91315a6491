"""Heatmaps as pictures."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from hexalens.data.recordings import Recording
from hexalens.model.answer import Answer
from hexalens.model.predictor import spread_over
from hexalens.sound.figure import draw_sound_map
from hexalens.sound.front_end import FrontEnd


def overlay(photo: Image.Image, heat: NDArray[Any]) -> Image.Image:
    """The map in colour over the photo in grey, so that all colour is the map's."""
    heat = spread_over(heat, photo.size)
    colours = colormaps["inferno"](0.2 + 0.75 * heat, bytes=True)[..., :3]
    opacity = Image.fromarray((heat**0.7 * 170).astype(np.uint8))
    grey = photo.convert("L").point(lambda level: level * 4 // 5).convert("RGB")
    return Image.composite(Image.fromarray(colours), grey, opacity)


def sound_picture(
    front_end: FrontEnd, recording: Recording, answer: Answer, start: float
) -> Image.Image:
    """The spectrogram over its map. `start` is where in its file the recording begins."""
    assert answer.sound_map is not None
    canvas = FigureCanvasAgg(draw_sound_map(front_end, recording, answer.sound_map, start))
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
