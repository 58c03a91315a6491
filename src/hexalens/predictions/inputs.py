"""What is to be answered: each file, each file below a folder, and each row of a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hexalens.data.boxes import box_in
from hexalens.data.media import media_files, modality_of
from hexalens.data.tables import (
    CORNERS,
    FILE_COLUMNS,
    NO_RENAMES,
    TABLE_SUFFIXES,
    Renames,
    Row,
    Table,
)
from hexalens.data.voc import read_box_table
from hexalens.errors import InputError
from hexalens.model.query import Query


@dataclass(frozen=True, slots=True)
class Input:
    query: Query
    extras: dict[str, str] = field(default_factory=dict)
    """The other cells of its table's row, by header."""
    error: InputError | None = None
    """What is wrong with that row."""


def gather(
    paths: Sequence[Path], renames: Renames = NO_RENAMES, without: Path | None = None
) -> list[Input]:
    """`without` is a folder of results, which may lie below a folder of inputs."""
    inputs = []
    for path in paths:
        found = list(_inputs(path, renames, without and without.resolve()))
        if not found:
            raise InputError(path, "holds no photo or recording")
        inputs += found
    return inputs


def _inputs(path: Path, renames: Renames, without: Path | None) -> Iterator[Input]:
    if path.suffix.lower() not in (*TABLE_SUFFIXES, ".xml") or path.is_dir():
        for file in media_files(path) if path.is_dir() else [path]:
            if without and file.parent.resolve() == without:
                continue
            yield Input(Query(sound=file) if modality_of(file) == "sound" else Query(photo=file))
        return
    table = read_box_table(path, renames)
    own = {table.columns.get(column) for column in (*FILE_COLUMNS, "start", "end", *CORNERS)}
    others = {name: at for at, name in enumerate(table.header) if name and at not in own}
    for standard in ("site", "date"):  # The summary counts by these, whatever their headers.
        if standard in table.columns and standard not in map(str.lower, others):
            others[standard] = table.columns[standard]
    for row in table.rows:
        yield _of_row(table, row, {name: row.cells[at] for name, at in others.items()})


def _of_row(table: Table, row: Row, extras: dict[str, str]) -> Input:
    photo = sound = None
    try:
        named = {modality: file for _, modality, file in table.files(row)}
        photo, sound = named.get("photo"), named.get("sound")
        span = table.span(row) if sound else None
        return Input(Query(photo, sound, span, box_in(table, row) if photo else None), extras)
    except InputError as error:
        return Input(Query(photo, sound), extras, error)
