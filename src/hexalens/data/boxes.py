"""Boxes around insects, which score heatmaps and are never trained on."""

from pathlib import Path
from typing import NamedTuple

from hexalens.data.entries import SPLIT_NAMES
from hexalens.data.photos import PixelBox
from hexalens.data.tables import CORNERS, Row, Table


class Boxed(NamedTuple):
    photo: Path
    box: PixelBox
    split: str
    """`test` where the table names none."""
    mask: Path | None


def read_boxes(table: Table) -> list[Boxed]:
    """Those that are held out. Every row is checked."""
    table.require(*CORNERS)
    boxes = []
    for row in table.rows:
        box, split = box_of(table, row), SPLIT_NAMES.get(table.cell(row, "split").lower(), "test")
        if split != "train":
            boxes += [Boxed(path, box, split, table.mask(row)) for _, _, path in table.files(row)]
    return boxes


def box_in(table: Table, row: Row) -> PixelBox | None:
    """The box, if the row is about a part of its photo."""
    return box_of(table, row) if any(table.cell(row, corner) for corner in CORNERS) else None


def box_of(table: Table, row: Row) -> PixelBox:
    left, top, right, bottom = box = tuple(table.number(row, corner) for corner in CORNERS)
    if left >= right or top >= bottom:
        raise table.error(row, "the box is empty: xmax and ymax must exceed xmin and ymin")
    return box
