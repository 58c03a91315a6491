"""Labelled spans of long recordings, from Raven selection tables and Audacity label files."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from hexalens.data.tables import read_text
from hexalens.errors import InputError

_BEGIN, _END, _OFFSET = "begin time (s)", "end time (s)", "file offset (s)"
_ENDING = re.compile(r"(\.labels|(\.Table\.\d+)?\.selections)?\.txt$", re.IGNORECASE)
_LABEL_COLUMNS = ("species", "label", "annotation", "class", "scientific name", "common name")


@dataclass(frozen=True, order=True)
class Span:
    start: float
    """Seconds from the recording's beginning."""
    end: float
    label: str
    """Empty where something was marked but not named."""
    file: str = ""
    """The recording's name, where the table gives it."""


@dataclass
class Annotations:
    spans: dict[Path, list[Span]] = field(default_factory=lambda: defaultdict(list))
    """By recording."""
    errors: list[InputError] = field(default_factory=list)
    """Each about a recording whose annotations failed, or about a table that has no recording."""


def match_annotations(notes: Iterable[Path], recordings: Sequence[Path]) -> Annotations:
    """Read the text files that annotate recordings in their own folder; ignore the others.

    For `night.wav` those are `night.txt`, `night.wav.txt`, `night.labels.txt` and Raven's
    `night.Table.1.selections.txt`. A Raven table of several files names one on each row.
    """
    named = {path.with_name(name): path for path in recordings for name in (path.stem, path.name)}
    found = Annotations()
    for note in notes:
        own = named.get(note.with_name(_ENDING.sub("", note.name) or note.name))
        if not own and not note.name.lower().endswith("selections.txt"):
            continue
        try:
            spans = read_annotations(note)
        except InputError as error:
            unreadable = own and InputError(own, f"its annotations cannot be read: {error}")
            found.errors.append(unreadable or error)
            continue
        # A table of one file is its namesake's, even if that was renamed or converted since.
        of_one_file = len({span.file for span in spans}) == 1
        for span in spans:
            if recording := (of_one_file and own) or named.get(note.parent / span.file):
                found.spans[recording].append(span)
            else:
                missing = span.file or "recording of its name"
                found.errors.append(InputError(note, f"there is no {missing} beside it"))
    return found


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
    file = PureWindowsPath(row.get("begin file") or row.get("begin path", "")).name
    return Span(begin + shift, end + shift, row.get(column, ""), file)


def _audacity_span(cells: list[str]) -> Span:
    return Span(_seconds(cells[0]), _seconds(cells[1]), " ".join(cells[2:]).strip())


def _seconds(cell: str) -> float:
    return float(cell.replace(",", "."))
