"""Copying sources into a study. The user's own files are only ever read."""

import csv
import os
import shutil
import tempfile
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from hexalens.data.amendments import is_amendment
from hexalens.data.media import visible_files
from hexalens.data.sources import BOXES, annotated_by, tables_in
from hexalens.data.tables import NO_RENAMES, Renames, Table, read_table
from hexalens.progress import say, track


def copy_source(source: Path, data: Path, renames: Renames = NO_RENAMES) -> Path:
    """Copy a folder, or a table and the files that it names, to a folder of its own in `data`.

    The folder gets its name once it is whole. Until then it is hidden, and so no source.
    """
    name = source.resolve().name if source.is_dir() else source.stem
    plain = name.lstrip(".") or "source"
    names = (plain if n == 1 else f"{plain}-{n}" for n in count(1))
    target = data / next(n for n in names if n != BOXES and not (data / n).exists())
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".copying-", dir=data) as scratch:
        draft = Path(scratch, "source")
        if spans := annotated_by(source).entries:
            _copy({path: draft / path.name for path in [source, *(span.path for span in spans)]})
        elif source.is_file():
            copy_tables([read_table(source, renames)], draft)
        elif tables := tables_in(source, renames):
            copy_tables(tables, draft, beside=visible_files(source))
        else:
            _copy({path: draft / path.relative_to(source) for path in visible_files(source)})
        return draft.rename(target)


def copy_tables(tables: list[Table], target: Path, beside: Iterable[Path] = ()) -> None:
    """The files keep their places among themselves, and each table's copy points to them."""
    named = [path for table in tables for row in table.rows for path in table.paths(row).values()]
    paths = {_absolute(path) for path in [*named, *beside] if path.is_file()}
    paths -= {_absolute(table.path) for table in tables}
    root = Path(os.path.commonpath([_absolute(tables[0].path).parent, *paths]))
    _copy({path: target / path.relative_to(root) for path in sorted(paths)})

    target.mkdir(parents=True, exist_ok=True)
    for table in tables:
        name = table.path.name + ("" if table.path.suffix.lower() == ".csv" else ".csv")
        name = f"table-{name}" if is_amendment(Path(name)) else name
        with (target / name).open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(table.header)
            for row in table.rows:
                cells = list(row.cells)
                for column, path in table.paths(row).items():
                    if _absolute(path) in paths:
                        cells[table.columns[column]] = _absolute(path).relative_to(root).as_posix()
                writer.writerow(cells)


def _absolute(path: Path) -> Path:
    """A link to a file keeps its own name and place."""
    return path.parent.resolve() / path.name


def _copy(targets: dict[Path, Path]) -> None:
    for source, target in track(targets.items(), "Copying"):
        target.parent.mkdir(parents=True, exist_ok=True)
        if os.access(source, os.R_OK):
            shutil.copyfile(source, target)
        else:
            say(f"Skipped {source}: it is a broken link, or you may not read it")
