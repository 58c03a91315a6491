"""A regional checklist, which restricts a model's answers."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from hexalens.data.classes import class_key
from hexalens.data.tables import read_cells
from hexalens.errors import HexalensError, InputError
from hexalens.progress import say


def on_checklist(classes: Sequence[str], species: str | Path | Iterable[str]) -> frozenset[str]:
    """The classes that a file, a text of names between commas, or a list names."""
    by_key = {class_key(name): name for name in classes}
    if isinstance(species, str) and not _is_file(species):
        species = species.split(",")
    if isinstance(species, str | Path):
        # A checklist names many species that the model lacks, beside authors and headers.
        keys = set(map(class_key, read_cells(Path(species))))
        if not keys & by_key.keys():
            raise InputError(species, f"names none of the model's classes, such as {classes[0]!r}")
    else:
        keys = {class_key(name) for name in species}
        if not keys & by_key.keys():
            raise HexalensError(
                f"the checklist is no file, and names none of the classes, such as {classes[0]!r}"
            )
        if strange := sorted(keys - by_key.keys() - {""}):
            say(f"The model has no class for {len(strange)} of the names, such as {strange[0]!r}.")
    listed = frozenset(name for key, name in by_key.items() if key in keys)
    say(f"Answers are restricted to {len(listed)} of the model's {len(classes)} classes.")
    return listed


def _is_file(text: str) -> bool:
    return os.path.isfile(text)  # noqa: PTH113 (Path.is_file raises for a very long text)
