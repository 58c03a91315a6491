"""A source is a table or a folder of labelled files. This reads any of them into entries."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from hexalens.data.amendments import is_amendment
from hexalens.data.annotations import match_annotations
from hexalens.data.entries import SPLIT_NAMES, Entry, Listing
from hexalens.data.ip102 import is_ip102, read_ip102
from hexalens.data.labelled_tables import read_labelled_tables
from hexalens.data.media import is_litter, is_media, media_files, modality_of, visible_files
from hexalens.data.tables import (
    NO_RENAMES,
    TABLE_SUFFIXES,
    NotAFileTableError,
    Renames,
    Table,
    read_table,
)
from hexalens.data.voc import is_voc, read_box_table
from hexalens.errors import InputError

BOXES = "boxes"
"""The folder of a study's data that is for scoring heatmaps, and never trained on."""

SYNTHETIC_MARK = "SYNTHETIC.txt"

_WRAPPERS = {"photos", "images", "pictures", "sounds", "audio", "recordings", "songs"}
"""Folders that sort files by kind, and so name no class."""

_NOTES = (".txt", ".md", ".json", ".xml", ".xmp", *TABLE_SUFFIXES)


def read_study_data(
    folder: Path, outside: Iterable[Path], renames: Renames = NO_RENAMES
) -> Listing:
    """Each folder and table in a study's data folder is a source, as is each path `outside`."""
    inside = [p for p in sorted(folder.iterdir()) if not is_litter(p.name) and p.name != BOXES]
    tables = tables_in(folder, renames)
    listing = read_labelled_tables(tables)
    claimed = {parent for entry in listing.entries for parent in entry.path.parents}
    for source in [*(p for p in inside if p.is_dir() and p not in claimed), *outside]:
        found = read_source(source, renames)
        listing.entries += found.entries
        listing.skipped += found.skipped
    loose = [p for p in inside if is_media(p)]
    loose += [file for p in inside if p in claimed for file in media_files(p)]
    listing.skipped += _left_over(loose, listing, "in no table, and in no folder of a class")
    return listing


def read_source(source: Path, renames: Renames = NO_RENAMES) -> Listing:
    if not source.exists():
        raise InputError(source, "no such file or folder")
    if source.is_file():
        if is_media(source):
            raise InputError(source, "a single file has no label; give a folder or a table")
        listing = annotated_by(source)
        if not listing.entries and listing.skipped:
            raise listing.skipped[0]
        if not listing.entries:
            listing = read_labelled_tables([read_table(source, renames)])
    elif is_ip102(source):
        listing = Listing(read_ip102(source))
        listing.skipped = _left_over(media_files(source), listing, "in none of the lists")
    elif is_voc(source):
        listing = read_labelled_tables([read_box_table(source)])
    elif tables := tables_in(source, renames):
        listing = read_labelled_tables(tables)
        listing.skipped += _left_over(media_files(source), listing, "in no table of its folder")
    else:
        listing = _read_class_folders(source)
    if (source / SYNTHETIC_MARK).exists():
        listing.entries = [replace(entry, synthetic=True) for entry in listing.entries]
    return listing


def files_of(source: Path, renames: Renames) -> list[Path]:
    """Every file that a source consists of."""
    named = {entry.path for entry in read_source(source, renames).entries if entry.path.is_file()}
    own = visible_files(source) if source.is_dir() else [source]
    return sorted(named | {path for path in own if path.is_file()})


def tables_in(folder: Path, renames: Renames = NO_RENAMES) -> list[Table]:
    """The tables directly in `folder` that name files."""
    tables = []
    for path in sorted(folder.iterdir()):
        if path.suffix.lower() in TABLE_SUFFIXES and not (
            is_litter(path.name) or is_amendment(path)
        ):
            try:
                tables.append(read_table(path, renames))
            except NotAFileTableError:
                continue
    return tables


def _read_class_folders(source: Path) -> Listing:
    """The class is the first folder that is no split and no wrapper, whatever lies below it.

    Annotations beside a recording overrule its folder. A source that has neither class folders
    nor annotations is itself one class.
    """
    listing = Listing()
    files = visible_files(source)
    for path in files:
        if not is_media(path):
            if path.suffix.lower() not in _NOTES:
                listing.skipped.append(InputError(path, "not a kind of file that Hexalens reads"))
            continue
        folders = path.relative_to(source).parts[:-1]
        splits = (SPLIT_NAMES.get(name.lower()) for name in reversed((source.name, *folders)))
        label = next(filter(_names_a_class, folders), "")
        split = next(filter(None, splits), "")
        listing.entries.append(Entry(modality_of(path), path, label, split))

    annotated = _annotated(listing.entries, [path for path in files if _is_note(path)])
    taken = {entry.path for entry in annotated.entries} | {e.path for e in annotated.skipped}
    listing.entries = annotated.entries + [e for e in listing.entries if e.path not in taken]
    listing.skipped += annotated.skipped
    if _names_a_class(source.name) and not any(entry.label for entry in listing.entries):
        listing.entries = [replace(entry, label=source.name) for entry in listing.entries]
    return listing


def annotated_by(note: Path) -> Listing:
    """The spans that one annotation file gives to the recordings beside it, if it is one."""
    beside = sorted(filter(is_media, note.parent.iterdir())) if _is_note(note) else []
    return _annotated(
        [Entry(modality_of(path), path, "") for path in beside], [note] if beside else []
    )


def _annotated(entries: list[Entry], notes: list[Path]) -> Listing:
    recordings = {entry.path: entry for entry in entries if entry.modality == "sound"}
    found = match_annotations(notes, list(recordings))
    spans = [
        replace(recordings[path], label=span.label, span=(span.start, span.end))
        for path, on_file in found.spans.items()
        for span in on_file
    ]
    return Listing(spans, found.errors)


def _is_note(path: Path) -> bool:
    return path.suffix.lower() == ".txt"


def _names_a_class(folder: str) -> bool:
    return folder.lower() not in SPLIT_NAMES and folder.lower() not in _WRAPPERS


def _left_over(files: list[Path], listing: Listing, reason: str) -> list[InputError]:
    known = {entry.path for entry in listing.entries} | {error.path for error in listing.skipped}
    return [InputError(path, reason) for path in files if path not in known]
