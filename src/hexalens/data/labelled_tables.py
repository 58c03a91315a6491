"""Tables that label files, read into entries."""

from collections.abc import Iterable

from hexalens.data.boxes import box_in
from hexalens.data.capture import day_of
from hexalens.data.classes import class_key
from hexalens.data.entries import SPLIT_NAMES, Entry, Listing
from hexalens.data.tables import Row, Table
from hexalens.errors import InputError

_UNCHECKED = "predicted as not known; correct its label, or set `known` to true"


def read_labelled_tables(tables: Iterable[Table]) -> Listing:
    listing = Listing()
    for table in tables:
        table.require("label")
        for row in table.rows:
            files = table.files(row)
            if not files:
                listing.skipped.append(table.error(row, "names no file"))
            if table.is_predictions and _is_a_guess(table, row):
                listing.skipped += [InputError(path, _UNCHECKED) for _, _, path in files]
                continue
            site, day = table.cell(row, "site"), day_of(table.cell(row, "date"))
            for _, modality, path in files:
                entry = Entry(
                    modality,
                    path,
                    table.cell(row, "label"),
                    split=_split(table, row),
                    group=table.cell(row, "group"),
                    visit=f"{class_key(site)} {day}" if site and day else "",
                    pair=f"{table.path.as_posix()}:{row.line}" if len(files) > 1 else "",
                    span=table.span(row) if modality == "sound" else None,
                    box=box_in(table, row) if modality == "photo" else None,
                )
                listing.entries.append(entry)
    return listing


def _is_a_guess(table: Table, row: Row) -> bool:
    """The model did not know, and no one has changed its label since."""
    label = table.cell(row, "label")
    guess = table.cell(row, "candidates").partition(" | ")[0] or label
    return bool(label) and label == guess and table.cell(row, "known").lower() != "true"


def _split(table: Table, row: Row) -> str:
    given = table.cell(row, "split")
    if given and given.lower() not in SPLIT_NAMES:
        raise table.error(row, f"the split is {given!r}; use train, val or test, or leave it empty")
    return SPLIT_NAMES.get(given.lower(), "")
