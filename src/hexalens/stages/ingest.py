"""Every source into one manifest, and a list of what was left out."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from hexalens.data.amendments import amend
from hexalens.data.boxes import read_boxes
from hexalens.data.classes import cap_classes, keep_classes, unify_labels
from hexalens.data.manifest import background_entries, inspected, tabulate
from hexalens.data.media import digest_of
from hexalens.data.photos import read_photo
from hexalens.data.sources import BOXES, read_study_data, tables_in
from hexalens.data.spreadsheets import write_csv
from hexalens.data.tables import CORNERS, Renames
from hexalens.data.voc import annotation_files, read_box_table
from hexalens.errors import HexalensError, InputError
from hexalens.params import Data, Params
from hexalens.photo.pixels import squash
from hexalens.progress import say, track
from hexalens.stages import files

_SKIPS_SHOWN = 10


def run(params: Params) -> None:
    data = params.data
    listing = amend(read_study_data(files.DATA, map(Path, data.outside), data.columns), files.DATA)
    entries = listing.entries
    if data.background:
        entries += background_entries(entries, data.background)
    skipped = listing.skipped + [InputError(e.path, "has no label") for e in entries if not e.label]
    entries = keep_classes(unify_labels([e for e in entries if e.label]), data.classes, params.seed)
    if not entries:
        _report(skipped)
        raise HexalensError(f"{files.DATA} holds no labelled photo or recording")

    rows = inspected(cap_classes(tabulate(entries), data.per_class, params.seed))
    failed = rows[rows["reason"] != ""]
    skipped += [InputError(row.path, row.reason) for row in failed.itertuples()]
    boxes = _boxes(skipped, data.columns)
    _report(skipped)
    usable = rows.drop(failed.index).drop(columns="reason")
    _require_enough(usable, failed, data)

    usable.to_parquet(files.MANIFEST, index=False)
    boxes.to_parquet(files.BOXES, index=False)
    for modality, part in usable.groupby("modality"):
        mark = " (synthetic)" if part["synthetic"].any() else ""
        say(f"{len(part)} {modality}s of {part['label'].nunique()} classes{mark}")


def _boxes(skipped: list[InputError], renames: Renames) -> pd.DataFrame:
    """One row a box, with its corners as shares of the photo's sides."""

    @cache  # A photo may have many boxes.
    def digest_and_size(photo: Path) -> tuple[str, tuple[int, ...]]:
        return digest_of(photo), read_photo(photo).info["full_size"]

    folder = files.DATA / BOXES
    rows = []
    tables = tables_in(folder, renames) if folder.is_dir() else []
    for table in [*tables, *([read_box_table(folder)] if annotation_files(folder) else [])]:
        for photo, box, split, mask in track(read_boxes(table), "Reading boxes"):
            try:
                digest, size = digest_and_size(photo)
                bits = _mask_bits(mask) if mask else b""
            except InputError as error:
                skipped.append(error)
            else:
                rows.append((photo.as_posix(), digest, split, bits, *np.divide(box, size * 2)))
    return pd.DataFrame(rows, columns=["path", "digest", "split", "mask", *CORNERS])


def _mask_bits(path: Path) -> bytes:
    """At the size at which maps are scored. The insect is the lighter part."""
    levels = squash(read_photo(path)).max(axis=2)
    return np.packbits(levels > levels.max() / 2).tobytes()


def _report(skipped: list[InputError]) -> None:
    rows = sorted({(Path(error.path).as_posix(), error.reason) for error in skipped})
    write_csv(files.SKIPPED, ["file", "reason"], rows)
    for path, reason in rows[:_SKIPS_SHOWN]:
        say(f"Skipped {path}: {reason}")
    if rows:
        say(f"{len(rows)} skipped in all; {files.SKIPPED} lists them.")


def _require_enough(usable: pd.DataFrame, failed: pd.DataFrame, data: Data) -> None:
    if len(failed) > data.most_unreadable * (len(usable) + len(failed)):
        raise HexalensError(
            f"{len(failed)} of {len(usable) + len(failed)} files cannot be read, which is more "
            f"than data.most_unreadable allows; {files.SKIPPED} gives the reasons"
        )
    if lost := sorted(set(failed["label"]) - set(usable["label"])):
        raise HexalensError(
            f"no file of the class {lost[0]!r} can be read; mend or remove them "
            f"({files.SKIPPED} gives the reasons)"
        )
    for modality, labels in usable.groupby("modality")["label"].unique().items():
        if len(labels) < 2:
            raise HexalensError(
                f"every {modality} is of the class {labels[0]!r}; it takes two classes to train"
            )
