"""IP102's layout: `classes.txt`, lists of `name number` for each split, and `images/`."""

import re
from collections.abc import Iterator
from pathlib import Path

from hexalens.data.entries import SPLITS, Entry
from hexalens.data.tables import read_text
from hexalens.errors import InputError


def is_ip102(folder: Path) -> bool:
    return (folder / "train.txt").is_file() and (folder / "images").is_dir()


def read_ip102(folder: Path) -> list[Entry]:
    names = _class_names(folder / "classes.txt")
    entries = []
    for split in SPLITS:
        listed = folder / f"{split}.txt"
        if not listed.exists():
            continue
        for line, found in _lines(listed, r"(.+?)\s+(\d+)", "a file name and a class number"):
            name, number = found[1], int(found[2])
            if number not in names:
                reason = f"line {line}: classes.txt has no class {number}, counting from 0"
                raise InputError(listed, reason)
            entries.append(Entry("photo", folder / "images" / name, names[number], split))
    return entries


def _class_names(path: Path) -> dict[int, str]:
    """The lists count classes from 0, although IP102's `classes.txt` numbers them from 1."""
    if not path.exists():
        raise InputError(path, "missing; IP102 publishes it apart from the photos, so put it here")
    numbered = {int(f[1]): f[2] for _, f in _lines(path, r"(\d+)\s+(.+)", "a number and a name")}
    first = 0 if 0 in numbered else 1
    return {number - first: name for number, name in numbered.items()}


def _lines(path: Path, pattern: str, expected: str) -> Iterator[tuple[int, re.Match[str]]]:
    for line, text in enumerate(read_text(path).splitlines(), start=1):
        if not text.strip():
            continue
        if not (found := re.fullmatch(pattern, text.strip())):
            raise InputError(path, f"line {line}: expected {expected}, found {text.strip()!r}")
        yield line, found
