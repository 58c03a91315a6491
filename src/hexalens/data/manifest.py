"""The manifest: one row for each usable photo, recording or span, whatever layout it came in."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from hexalens.data.annotations import Span, gaps
from hexalens.data.clips import Clip
from hexalens.data.entries import Entry
from hexalens.data.inspection import inspect
from hexalens.data.media import digest_of
from hexalens.data.recordings import probe_recording
from hexalens.data.shots import Shot
from hexalens.errors import InputError
from hexalens.progress import track
from hexalens.store import Record, Shelf

_COLUMNS = (
    "modality", "id", "path", "digest", "start", "end", "box", "label", "split", "group", "visit",
    "pair", "synthetic",
)  # fmt: skip


def background_entries(entries: list[Entry], label: str) -> list[Entry]:
    """The stretches between the marked spans of each recording that has some."""
    marked = defaultdict(list)
    for entry in entries:
        if entry.modality == "sound":
            marked[entry.path].append(entry)
    found = []
    for path, on_file in marked.items():
        spans = [Span(*entry.span, entry.label) for entry in on_file if entry.span]
        if len(spans) < len(on_file):
            continue
        try:
            _, seconds = probe_recording(path)
        except InputError:
            continue  # Its spans are reported when they are inspected.
        for gap in gaps(spans, seconds, label):
            found.append(replace(on_file[0], label=label, span=(gap.start, gap.end), pair=""))
    return found


def tabulate(entries: list[Entry]) -> pd.DataFrame:
    """One row an entry, in an order that labels do not affect.

    `digest` identifies a file's content and `id` a row's. `reason` says why a row is unusable.
    """
    digests: dict[Path, str] = {}
    reasons: dict[Path, str] = {}
    for path in track(dict.fromkeys(entry.path for entry in entries), "Reading files"):
        try:
            digests[path] = digest_of(path)
        except InputError as error:
            digests[path], reasons[path] = "", error.reason

    def row(entry: Entry) -> tuple[Any, ...]:
        digest = digests[entry.path]
        start, end = entry.span or (0.0, math.nan)
        box = " ".join(str(round(corner)) for corner in entry.box or ())
        content = f"{digest} {start} {end}" if entry.span else f"{digest} {box}".strip()
        where = (entry.modality, content, entry.path.as_posix(), digest, start, end, box)
        ties = (entry.group, entry.visit, entry.pair)
        return *where, entry.label, entry.split, *ties, entry.synthetic

    rows = pd.DataFrame(map(row, entries), columns=_COLUMNS).drop_duplicates()
    rows["reason"] = [reasons.get(Path(path), "") for path in rows["path"]]
    return rows.sort_values(["modality", "id", "path"], kind="stable", ignore_index=True)


def inspected(rows: pd.DataFrame) -> pd.DataFrame:
    """With a `reason` for each row that does not decode."""
    present = rows[rows["reason"] == ""]
    rows = rows.copy()
    rows.loc[present.index, "reason"] = [r["reason"].tobytes().decode() for r in findings(present)]
    return rows


def findings(rows: pd.DataFrame) -> Iterator[Record]:
    """What `inspect` finds of each row."""
    keys = (rows["modality"] + rows["id"]).tolist()
    items = [(Shot if r.modality == "photo" else Clip).of(r) for r in rows.itertuples()]
    shelf = Shelf("Checking files", "data.inspection")
    shelf.fill(dict(zip(keys, items, strict=True)), inspect)
    return shelf.read(keys)
