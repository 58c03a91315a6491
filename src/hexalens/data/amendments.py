"""The user's own lists in a study's data folder: files to leave out, and corrected labels."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from hexalens.data.boxes import box_in
from hexalens.data.entries import Entry, Listing
from hexalens.data.tables import FILE_COLUMNS, TABLE_SUFFIXES, Row, Table, composed, read_table
from hexalens.progress import say

LEAVE_OUT, CORRECTIONS = "leave-out", "corrections"
EMPTY_LISTS = {f"{LEAVE_OUT}.csv": "file,why\n", f"{CORRECTIONS}.csv": "file,label\n"}


def is_amendment(path: Path) -> bool:
    return path.stem.lower() in (LEAVE_OUT, CORRECTIONS) and path.suffix.lower() in TABLE_SUFFIXES


def amend(listing: Listing, folder: Path) -> Listing:
    """A line that matches no file is listed as skipped."""
    tables = [read_table(path) for path in sorted(folder.iterdir()) if is_amendment(path)]
    entries, skipped = listing.entries, list(listing.skipped)
    if not any(table.rows for table in tables):
        return listing
    by_name = defaultdict(list)
    for at, entry in enumerate(entries):
        by_name[_parts(entry.path)[-1]].append(at)

    labels: dict[int, str] = {}
    left_out: set[int] = set()
    for table in tables:
        for row in table.rows:
            meant = list(_meant(table, row, entries, by_name))
            if not meant:
                skipped.append(table.error(row, "names none of the study's labelled files"))
            if table.path.stem.lower() == LEAVE_OUT:
                left_out.update(meant)
                continue
            table.require("label")
            if not (label := table.cell(row, "label")):
                raise table.error(row, "gives no label")
            if any(labels.setdefault(at, label) != label for at in meant):
                raise table.error(row, "an earlier line gives the same file another label")
    changed = sum(entries[at].label != label for at, label in labels.items())
    say(f"Your lists leave out {len(left_out)} files and correct {changed} labels.")
    relabelled = (replace(e, label=labels.get(at, e.label)) for at, e in enumerate(entries))
    return Listing([e for at, e in enumerate(relabelled) if at not in left_out], skipped)


def _meant(
    table: Table, row: Row, entries: list[Entry], by_name: dict[str, list[int]]
) -> Iterator[int]:
    """A file is named by its path, or by as much of the path's end as tells it from others."""
    span, box = table.span(row), box_in(table, row)
    for text in filter(None, (table.cell(row, column) for column in FILE_COLUMNS)):
        named = _parts(text.replace("\\", "/"))
        alike = [at for at in by_name[named[-1]] if _ends_alike(named, _parts(entries[at].path))]
        paths = sorted({entries[at].path for at in alike})
        if len(paths) > 1:
            raise table.error(row, f"{text} may be {paths[0]} or {paths[1]}; give its folder too")
        yield from (
            at
            for at in alike
            if _same(span, entries[at].span, 0.002) and _same(box, entries[at].box, 0.5)
        )


def _same(named: tuple[float, ...] | None, own: tuple[float, ...] | None, slack: float) -> bool:
    """A line without a span or a box means the whole file."""
    if not named:
        return True
    return bool(own) and all(abs(a - b) <= slack for a, b in zip(named, own or (), strict=True))


def _ends_alike(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return all(a == b for a, b in zip(reversed(one), reversed(other), strict=False))


def _parts(path: str | Path) -> tuple[str, ...]:
    return PurePosixPath(composed(Path(path).as_posix())).parts or ("",)
