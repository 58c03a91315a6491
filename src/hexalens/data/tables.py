"""Tables as people save them, and the files that their cells name."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from types import MappingProxyType
from typing import Any
from zipfile import BadZipFile

from hexalens.data.media import MODALITIES, media_files, modality_of
from hexalens.data.spreadsheets import from_cell
from hexalens.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")

CORNERS = ("xmin", "ymin", "xmax", "ymax")

HEADERS = {
    "photo": ("photo", "image", "photo_path", "image_path"),
    "sound": ("sound", "audio", "recording", "sound_path", "audio_path"),
    "file": ("file_name", "filename", "file_path", "filepath", "path", "file"),
    "label": ("label", "species", "species_name", "scientific_name", "class"),
    "split": ("split", "subset", "data_set"),
    "group": ("group", "unique_file", "observation"),
    "site": ("site", "site_id", "site_name", "locality", "location", "trap"),
    "date": ("date", "day", "event_date", "eventdate", "captured"),
    "start": ("start", "start_time", "start_s"),
    "end": ("end", "end_time", "end_s"),
    **{corner: (corner, f"{corner[0]}_{corner[1:]}") for corner in CORNERS},
}
"""The headers that each column may have; the first one present is taken."""

FILE_COLUMNS = (*MODALITIES, "file")

Renames = Mapping[Any, str]
"""A table's own header for any of the columns in `HEADERS`."""
NO_RENAMES: Renames = MappingProxyType({})

_HEADER_WITHIN_LINES = 20
_NOTHING = ("na", "n/a", "#n/a", "nan", "null", "-")
"""What R, Excel and people write in a cell that they have no value for."""
_OR_RENAME = ", or name yours with --column or data.columns"


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[Row]
    renames: Renames = field(default_factory=dict)

    @cached_property
    def columns(self) -> dict[str, int]:
        """Position by plain header, and by the standard name for those in `HEADERS`."""
        found = {_plain(name): at for at, name in enumerate(self.header)}
        if {"species_name", "observation"} <= found.keys():
            found.pop("group", None)  # InsectSet459, whose `group` is the insect order
        own = {
            standard: found[_plain(name)]
            for standard, name in self.renames.items()
            if _plain(name) in found
        }
        found = {name: at for name, at in found.items() if at not in own.values()}
        for standard, names in HEADERS.items():
            if present := [found[name] for name in names if name in found]:
                found[standard] = present[0]
        return found | own

    @property
    def is_predictions(self) -> bool:
        """Whether `hexalens predict` wrote it."""
        return {"label", "confidence", "known", "error"} <= self.columns.keys()

    def require(self, *columns: str) -> None:
        for column in columns:
            if column not in self.columns:
                names = " or ".join(HEADERS.get(column, [column]))
                raise InputError(self.path, f"no {column} column; head one {names}{_OR_RENAME}")

    def cell(self, row: Row, column: str) -> str:
        text = from_cell(row.cells[self.columns[column]]) if column in self.columns else ""
        return "" if column != "label" and text.lower() in _NOTHING else text

    def number(self, row: Row, column: str) -> float:
        text = self.cell(row, column)
        if not re.fullmatch(r"-?\d+([.,]\d*)?([eE][-+]?\d+)?", text):
            raise self.error(row, f"{column} is {text!r}, which is not a number")
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
            raise self.error(row, f"{column} is {text!r}: write it with a point or with no comma")
        return float(text.replace(",", "."))

    def span(self, row: Row) -> tuple[float, float] | None:
        """The start and end in seconds, if the row is about a part of its recording."""
        if not self.cell(row, "start") and not self.cell(row, "end"):
            return None
        start, end = self.number(row, "start"), self.number(row, "end")
        if not 0 <= start < end:
            raise self.error(row, f"start {start:g} and end {end:g} are not seconds in that order")
        return start, end

    def error(self, row: Row, reason: str) -> InputError:
        return InputError(self.path, f"line {row.line}: {reason}")

    def files(self, row: Row) -> list[tuple[str, str, Path]]:
        """(column, modality, path) of each file that a row names. A path may not exist."""
        named = [(column, self.cell(row, column)) for column in MODALITIES]
        if not any(text for _, text in named):
            named = [("file", self.cell(row, "file"))]
        return [
            (column, modality_of(Path(text), column), self._find(row, text))
            for column, text in named
            if text
        ]

    def mask(self, row: Row) -> Path | None:
        """The picture of the insect's outline that a row of boxes may name."""
        return self._find(row, text) if (text := self.cell(row, "mask")) else None

    def paths(self, row: Row) -> dict[str, Path]:
        """By column, all that a row names: its files, and its mask."""
        found = {column: path for column, _, path in self.files(row)}
        return found | ({"mask": mask} if (mask := self.mask(row)) else {})

    def _find(self, row: Row, text: str) -> Path:
        """Paths start at the table's folder; a bare name may lie in any folder below it."""
        path = self.path.parent / text.replace("\\", "/")
        if path.exists():
            return path
        if self.is_predictions and Path(text).exists():  # Its paths start where `predict` ran.
            return Path(text)
        alike = self._below[composed(path.name)]
        if path.parent != self.path.parent:
            alike = [other for other in alike if composed(str(other)) == composed(str(path))]
        if len(alike) > 1:
            alike = [p for p in alike if p.parent.name == self.cell(row, "label")] or alike
        if len(alike) > 1:
            raise self.error(row, f"{text} may be {alike[0]} or {alike[1]}; give its folder too")
        return alike[0] if alike else path

    @cached_property
    def _below(self) -> dict[str, list[Path]]:
        by_name = defaultdict(list)
        for path in media_files(self.path.parent):
            by_name[composed(path.name)].append(path)
        return by_name


class NotAFileTableError(InputError):
    """The table has no column that names files."""


def read_table(path: Path, renames: Renames = NO_RENAMES) -> Table:
    """Every cell stays text. The header is the first line that has a column of files."""
    wanted = {name for column in FILE_COLUMNS for name in HEADERS[column]}
    wanted |= {_plain(renames[column]) for column in FILE_COLUMNS if column in renames}
    readings = [[Row(line, [c.strip() for c in cells]) for line, cells in r] for r in _read(path)]
    candidates = [
        rows[at:]
        for rows in readings
        for at, row in enumerate(islice(rows, _HEADER_WITHIN_LINES))
        if wanted & set(map(_plain, row.cells))
    ]
    if not candidates:
        reason = f"no column names files; head one photo, sound or file_name{_OR_RENAME}"
        raise NotAFileTableError(path, reason)
    head, *body = max(candidates, key=lambda rows: sum(map(bool, rows[0].cells)))

    names = [_plain(name) for name in head.cells if name]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(path, f"two columns are headed {twice[0]!r}")
    width = len(head.cells)
    columns = Table(path, head.cells, [], renames).columns
    single = {at for name, at in columns.items() if name in HEADERS.keys() - {"site"}}
    for row in body:
        if any("\n" in cell for at, cell in enumerate(row.cells) if at in single):
            raise InputError(path, f"line {row.line}: a quote is opened and not closed on its line")
        if any(row.cells[width:]):
            reason = "more cells than the header has; put quotes around text that holds a separator"
            raise InputError(path, f"line {row.line}: {reason}")
    padded = [Row(row.line, (row.cells + [""] * width)[:width]) for row in body if any(row.cells)]
    return Table(path, head.cells, [row for row in padded if row.cells != head.cells], renames)


def read_cells(path: Path) -> set[str]:
    """Whatever may be a cell of a table or a line of a list."""
    return {cell.strip() for reading in _read(path) for _, cells in reading for cell in cells}


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(path, "not UTF-8 text; save it as UTF-8 (in Excel: CSV UTF-8)") from None
    except OSError as error:
        raise InputError(path, error.strerror or "cannot be read") from None


def _read(path: Path) -> list[list[tuple[int, list[str]]]]:
    """Numbered lines of cells, once for each sheet or for each separator that the file may use."""
    if path.suffix.lower() == ".xlsx":
        from openpyxl import load_workbook

        try:
            sheets = load_workbook(path, data_only=True).worksheets
        except (BadZipFile, KeyError, OSError) as error:
            raise InputError(path, f"not a readable Excel workbook: {error}") from None
        return [
            list(enumerate((["" if c is None else str(c) for c in r] for r in sheet.values), 1))
            for sheet in sheets
        ]
    text = read_text(path)
    try:
        return [list(_records(text, separator)) for separator in ",;\t|"]
    except csv.Error as error:
        raise InputError(path, f"not a readable table: {error}") from None


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        yield line, cells
        line = reader.line_num + 1


def _plain(header: str) -> str:
    return re.sub(r"[\s_-]+", "_", header.strip().lower())


def composed(text: str) -> str:
    """macOS stores an accent as two characters, and a table as one."""
    return unicodedata.normalize("NFC", text)
