"""Which test files the report pictures, and the panels of each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageOps

from hexalens.evaluate.pictures import overlay
from hexalens.model.answer import Answer
from hexalens.model.manifest import Looking
from hexalens.photo.regions import key_cells, show_region
from hexalens.store import Record

_PANEL = (224, 224)


@dataclass(frozen=True)
class Exhibit:
    file: str
    label: str
    answer: Answer
    panels: dict[str, Image.Image]


def choose(labels: Sequence[str], answers: Sequence[Answer], count: int) -> list[int]:
    """The most confident mistakes, then right answers from each class in turn."""
    confident_first = sorted(range(len(labels)), key=lambda row: -answers[row].confidence)
    wrong = [row for row in confident_first if answers[row].label != labels[row]]
    turns: dict[int, int] = {}
    taken: Counter[str] = Counter()
    for row in confident_first:
        if answers[row].label == labels[row]:
            taken[labels[row]] += 1
            turns[row] = taken[labels[row]]
    right = sorted(turns, key=turns.__getitem__)
    return (wrong[: max(count - len(right), (count + 1) // 2)] + right)[:count]


def photo_panels(
    photo: Image.Image, sight: Record, answer: Answer, looking: Looking
) -> dict[str, Image.Image]:
    """The photo, each view's locator, the fused map, the key region, and the evidence."""
    small = ImageOps.contain(photo, _PANEL)
    panels = {"photo": small}
    for view, title in short_names(looking.views).items():
        panels[title] = overlay(small, sight[f"map {view}"])
    panels["fused map"] = overlay(small, sight["fused"])
    pixels, box = show_region(photo, key_cells(sight["fused"], looking.threshold), looking.mode)
    shape = (round((box[2] - box[0]) * small.width), round((box[3] - box[1]) * small.height))
    region = Image.fromarray(pixels).resize([max(side, 1) for side in shape])
    panels["key region"] = Image.fromarray(pixels).resize(ImageOps.contain(region, small.size).size)
    if answer.photo_map is not None:
        panels["evidence"] = overlay(small, answer.photo_map)
    return panels


def short_names(views: Sequence[str]) -> dict[str, str]:
    """`swin_tiny_patch4_window7_224.ms_in1k` is `swin tiny`, unless another view is too."""
    names = [re.sub(r"_(patch\d+|window\d+|\d+)|\..*", "", v).replace("_", " ") for v in views]
    return {v: name if names.count(name) == 1 else v for v, name in zip(views, names, strict=True)}
