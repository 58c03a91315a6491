"""Pascal VOC's XML files, read as a table with a row for each box."""

import os
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

from hexalens.data.boxes import box_of
from hexalens.data.entries import SPLITS
from hexalens.data.media import media_files, visible_files
from hexalens.data.tables import CORNERS, NO_RENAMES, Renames, Row, Table, read_table, read_text
from hexalens.errors import InputError
from hexalens.progress import say

_NOTES = "Annotations"
_HEADER = ["photo", "label", *CORNERS, "split"]


def is_voc(folder: Path) -> bool:
    return bool(annotation_files(folder / _NOTES))


def read_box_table(path: Path, renames: Renames = NO_RENAMES) -> Table:
    """From a table, one XML file, or a folder of them."""
    if not path.is_dir() and path.suffix.lower() != ".xml":
        return read_table(path, renames)
    root = folder = path if path.is_dir() else path.parent
    if folder.resolve().name == _NOTES:
        root = Path(os.path.normpath(folder / ".."))
    notes = annotation_files(folder) if path.is_dir() else [path]
    photos = defaultdict(list)
    for photo in media_files(root):
        photos[photo.stem].append(photo)
    table, sides = Table(root / "boxes.csv", _HEADER, []), _sides(root)
    for note in notes:
        try:
            table.rows.extend(_rows(note, root, photos, sides.get(note.stem, "")))
        except InputError as error:
            if len(notes) == 1:
                raise
            say(f"Skipped {error}")
    if not table.rows:
        raise InputError(path, "holds no box in Pascal VOC's form")
    return table


def annotation_files(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if path.suffix.lower() == ".xml"]


def _rows(note: Path, root: Path, photos: dict[str, list[Path]], side: str) -> list[Row]:
    try:
        content = ElementTree.parse(note).getroot()
    except (ElementTree.ParseError, OSError) as error:
        raise InputError(note, f"not readable XML: {error}") from None
    # The name inside is often that of the photo before someone renamed the two.
    found = photos[note.stem] or photos[Path(content.findtext("filename", "")).stem]
    found = [photo for photo in found if photo.parent.name == "JPEGImages"] or found
    found = [photo for photo in found if photo.parent == note.parent] or found
    if len(found) != 1:
        raise InputError(note, f"{len(found) or 'no'} photos have its name")
    rows = []
    for number, insect in enumerate(content.findall("object"), start=1):
        cells = [insect.findtext(tag, "") for tag in ("name", *(f"bndbox/{c}" for c in CORNERS))]
        rows.append(Row(number, [os.path.relpath(found[0], root), *map(str.strip, cells), side]))
        box_of(Table(note, _HEADER, []), rows[-1])
    return rows


def _sides(root: Path) -> dict[str, str]:
    lists = {side: root / "ImageSets/Main" / f"{side}.txt" for side in ("trainval", *SPLITS)}
    return {
        stem: side.replace("trainval", "train")
        for side, path in lists.items()
        if path.exists()
        for stem in read_text(path).split()
    }
