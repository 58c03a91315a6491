"""What is to be answered: each file, each file below a folder, and each row of a table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hexalens.data.boxes import CORNERS, box_of
from hexalens.data.media import media_files, modality_of
from hexalens.data.tables import FILE_COLUMNS, TABLE_SUFFIXES, Row, Table, read_table
from hexalens.errors import InputError
from hexalens.model.query import Query


@dataclass(frozen=True, slots=True)
class Input:
    query: Query
    extras: dict[str, str] = field(default_factory=dict)
    """The other cells of its table's row, by header."""
    error: InputError | None = None
    """What is wrong with that row."""


def gather(paths: Sequence[Path]) -> list[Input]:
    inputs = []
    for path in paths:
        found = list(_inputs(path))
        if not found:
            raise InputError(path, "holds no photo or recording")
        inputs += found
    return inputs


def _inputs(path: Path) -> Iterator[Input]:
    if path.suffix.lower() not in TABLE_SUFFIXES or path.is_dir():
        for file in media_files(path) if path.is_dir() else [path]:
            yield Input(Query(sound=file) if modality_of(file) == "sound" else Query(photo=file))
        return
    table = read_table(path)
    own = {table.columns.get(column) for column in (*FILE_COLUMNS, "start", "end", *CORNERS)}
    others = {name: at for at, name in enumerate(table.header) if name and at not in own}
    for row in table.rows:
        yield _of_row(table, row, {name: row.cells[at] for name, at in others.items()})


def _of_row(table: Table, row: Row, extras: dict[str, str]) -> Input:
    photo = sound = None
    try:
        named = {modality: file for _, modality, file in table.files(row)}
        photo, sound = named.get("photo"), named.get("sound")
        boxed = photo and any(table.cell(row, corner) for corner in CORNERS)
        span = table.span(row) if sound else None
        return Input(Query(photo, sound, span, box_of(table, row) if boxed else None), extras)
    except InputError as error:
        return Input(Query(photo, sound), extras, error)
