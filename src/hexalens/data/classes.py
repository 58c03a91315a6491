"""Which spellings are one class, and which classes and files a study keeps."""

import difflib
import unicodedata
from collections import Counter
from dataclasses import replace

import pandas as pd

from hexalens.data.entries import Entry
from hexalens.data.media import draw
from hexalens.errors import HexalensError


def class_key(label: str) -> str:
    """The same for labels that differ only in case, spacing or underscores."""
    return "".join(unicodedata.normalize("NFC", label).casefold().replace("_", " ").split())


def unify_labels(entries: list[Entry]) -> list[Entry]:
    """Give each class its commonest spelling. Test files have no say while others exist."""
    tidy = {e.label: " ".join(unicodedata.normalize("NFC", e.label).split()) for e in entries}
    votes = Counter(tidy[entry.label] for entry in entries if entry.split != "test")
    worst_first = sorted(set(tidy.values()), key=lambda name: (-votes[name], name), reverse=True)
    spelling = {class_key(name): name for name in worst_first}
    return [replace(entry, label=spelling[class_key(entry.label)]) for entry in entries]


def keep_classes(entries: list[Entry], wanted: int | list[str] | None, seed: int) -> list[Entry]:
    """All classes, those named, or so many drawn at random."""
    if wanted is None:
        return entries
    present = {class_key(entry.label): entry.label for entry in entries if entry.split != "test"}
    if isinstance(wanted, int):
        if wanted > len(present):
            raise HexalensError(f"data.classes asks for {wanted} of {len(present)} classes")
        kept = set(sorted(present, key=lambda key: draw(seed, key))[:wanted])
    else:
        for name in wanted:
            if class_key(name) not in present:
                close = difflib.get_close_matches(name, present.values(), n=1)
                hint = f"; did you mean {close[0]!r}?" if close else ""
                raise HexalensError(f"data.classes names {name!r}, which no file has{hint}")
        kept = set(map(class_key, wanted))
    return [entry for entry in entries if class_key(entry.label) in kept]


def cap_classes(manifest: pd.DataFrame, most: int | None, seed: int) -> pd.DataFrame:
    """At most so many rows of each class, in each modality and each given split."""
    if most is None:
        return manifest
    lots = manifest["id"].map(lambda content: draw(seed, content))
    place = lots.groupby([manifest[c] for c in ("modality", "label", "split")]).rank("first")
    return manifest[place <= most]
