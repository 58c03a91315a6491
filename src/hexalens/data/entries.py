"""What every layout is read into."""

from dataclasses import dataclass, field
from pathlib import Path

from hexalens.errors import InputError

SPLITS = ("train", "val", "test")

SPLIT_NAMES = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "dev": "val",
    "test": "test",
    "testing": "test",
}


@dataclass(frozen=True)
class Entry:
    """One labelled photo, recording, or span of a recording."""

    modality: str
    path: Path
    label: str
    """Empty where the data give none, and then the file is skipped."""
    split: str = ""
    """Empty where the data give none."""
    group: str = ""
    visit: str = ""
    """The site and the day, where the data give both."""
    pair: str = ""
    """Shared by a photo and a recording of one individual."""
    span: tuple[float, float] | None = None
    """Start and end in seconds."""
    box: tuple[float, ...] | None = None
    """The corners, in pixels, of the part of a photo that is meant."""
    synthetic: bool = False


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    skipped: list[InputError] = field(default_factory=list)
