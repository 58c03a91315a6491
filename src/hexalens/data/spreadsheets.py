"""CSV files that open cleanly in Excel and R."""

import csv
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def as_cell(value: object) -> object:
    """Booleans as `true` and `false`, and text so that it cannot be taken for a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | Path) and str(value).startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


@contextmanager
def csv_rows(
    path: Path | None, header: Sequence[str]
) -> Iterator[Callable[[Iterable[object]], None]]:
    """A function that writes a row through to the file, or to standard output."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    with (
        path.open("w", encoding="utf-8", errors="backslashreplace", newline="")
        if path
        else nullcontext(sys.stdout)
    ) as file:
        writer = csv.writer(file, lineterminator="\n")

        def write(row: Iterable[object]) -> None:
            writer.writerow(map(as_cell, row))
            file.flush()

        write(header)
        yield write


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with csv_rows(path, header) as write:
        for row in rows:
            write(row)
