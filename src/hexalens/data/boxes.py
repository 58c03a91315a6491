"""Boxes around insects, which score heatmaps and are never trained on."""

from collections import defaultdict
from pathlib import Path

from hexalens.data.entries import SPLIT_NAMES
from hexalens.data.photos import PixelBox
from hexalens.data.tables import Row, Table

CORNERS = ("xmin", "ymin", "xmax", "ymax")


def read_boxes(table: Table, split: str) -> dict[Path, list[PixelBox]]:
    """Boxes by photo, from the rows of `split` and those that name none. Checks every row."""
    table.require(*CORNERS)
    boxes = defaultdict(list)
    for row in table.rows:
        box = box_of(table, row)
        if SPLIT_NAMES.get(table.cell(row, "split").lower(), split) == split:
            for _, _, path in table.files(row):
                boxes[path].append(box)
    return boxes


def box_in(table: Table, row: Row) -> PixelBox | None:
    """The box, if the row is about a part of its photo."""
    return box_of(table, row) if any(table.cell(row, corner) for corner in CORNERS) else None


def box_of(table: Table, row: Row) -> PixelBox:
    left, top, right, bottom = box = tuple(table.number(row, corner) for corner in CORNERS)
    if left >= right or top >= bottom:
        raise table.error(row, "the box is empty: xmax and ymax must exceed xmin and ymin")
    return box
