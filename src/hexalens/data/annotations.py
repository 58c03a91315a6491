"""Labelled spans of long recordings, from Raven selection tables and Audacity label files."""

import glob
import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from hexalens.data.tables import read_text
from hexalens.errors import InputError

_BEGIN, _END, _OFFSET = "begin time (s)", "end time (s)", "file offset (s)"
_LABEL_COLUMNS = ("species", "label", "annotation", "class", "scientific name", "common name")


@dataclass(frozen=True, order=True)
class Span:
    start: float
    """Seconds from the recording's beginning."""
    end: float
    label: str
    """Empty where something was marked but not named."""


def find_annotations(recording: Path) -> list[Path]:
    """The annotation files beside a recording.

    For `night.wav` those are `night.txt`, `night.wav.txt`, `night.labels.txt` and Raven's
    `night.Table.1.selections.txt`.
    """
    folder, stem = recording.parent, recording.stem
    names = (f"{stem}.txt", f"{recording.name}.txt", f"{stem}.labels.txt", f"{stem}.selections.txt")
    tables = folder.glob(f"{glob.escape(stem)}.Table.*.selections.txt")
    return sorted(path for path in {*tables, *(folder / name for name in names)} if path.is_file())


def read_annotations(path: Path) -> list[Span]:
    """The distinct spans of a Raven table or Audacity file in order of time, without points."""
    rows = _read_rows(path)
    header = [cell.lower() for cell in rows[0][1]] if rows else []
    spans = set()
    for line, cells in rows[1:] if _BEGIN in header else rows:
        if cells[0] == "\\":  # Audacity puts a label's frequency range on a line of its own.
            continue
        try:
            span = _raven_span(path, header, cells) if _BEGIN in header else _audacity_span(cells)
        except (ValueError, LookupError):
            raise InputError(
                path, f"line {line} has no start and end in seconds, parted by tabs"
            ) from None
        if not 0 <= span.start <= span.end < math.inf:
            raise InputError(path, f"line {line} runs from {span.start} s to {span.end} s")
        if span.end > span.start:
            spans.add(span)  # Raven repeats a selection for each view and channel.
    return sorted(spans)


def gaps(spans: Iterable[Span], seconds: float, label: str, shortest: float = 1.0) -> list[Span]:
    """The stretches of a recording of that length which no span covers, labelled `label`."""
    found, covered = [], 0.0
    for span in [*sorted(spans), Span(seconds, seconds, "")]:
        until = min(span.start, seconds)
        if until - covered >= shortest:
            found.append(Span(covered, until, label))
        covered = max(covered, span.end)
    return found


def _read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """Line numbers and cells, without blank lines."""
    lines = read_text(path).splitlines()
    rows = ([cell.strip().strip('"') for cell in line.split("\t")] for line in lines)
    return [(line, cells) for line, cells in enumerate(rows, start=1) if any(cells)]


def _raven_span(path: Path, header: list[str], cells: list[str]) -> Span:
    column = next((name for name in _LABEL_COLUMNS if name in header), None)
    if column is None:
        raise InputError(path, "no column names the species; call one 'Species' or 'Annotation'")
    row = dict(zip(header, cells, strict=False))
    begin, end = _seconds(row[_BEGIN]), _seconds(row[_END])
    # In a sequence of files Raven's times run on; the offset is from this file's beginning.
    shift = _seconds(row[_OFFSET]) - begin if row.get(_OFFSET) else 0.0
    return Span(begin + shift, end + shift, row.get(column, ""))


def _audacity_span(cells: list[str]) -> Span:
    return Span(_seconds(cells[0]), _seconds(cells[1]), " ".join(cells[2:]).strip())


def _seconds(cell: str) -> float:
    return float(cell.replace(",", "."))
