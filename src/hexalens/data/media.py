"""Which files are photos and recordings, and what identifies their content."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path

from hexalens.errors import InputError

SUFFIXES = {
    "photo": (
        ".jpg",
        ".jpeg",
        ".jfif",
        ".png",
        ".tif",
        ".tiff",
        ".webp",
        ".heic",
        ".heif",
        ".bmp",
        ".gif",
    ),
    "sound": (".wav", ".flac", ".mp3", ".ogg", ".m4a", ".aif", ".aiff"),
}
MODALITIES = tuple(SUFFIXES)

_MODALITY_BY_SUFFIX = {suffix: kind for kind, suffixes in SUFFIXES.items() for suffix in suffixes}
_LITTER = ("__macosx", "thumbs.db", "desktop.ini", "@eadir")


def modality_of(path: Path, column: str = "") -> str:
    """What the table's `column` says a file is, else what its suffix says."""
    return column if column in SUFFIXES else _MODALITY_BY_SUFFIX.get(path.suffix.lower(), "photo")


def is_media(path: Path) -> bool:
    return path.suffix.lower() in _MODALITY_BY_SUFFIX


def is_litter(name: str) -> bool:
    """What operating systems and open spreadsheets leave in folders."""
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def visible_files(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent).resolve()
        folders[:] = [
            name
            for name in folders
            if not is_litter(name) and not here.is_relative_to((here / name).resolve())
        ]
        found += [Path(parent, name) for name in names if not is_litter(name)]
    return sorted(found)


def media_files(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if is_media(path)]


def digest_of(path: Path) -> str:
    try:
        status = path.stat()
        return _digest(path.absolute(), status.st_size, status.st_ctime_ns)
    except OSError as error:
        raise InputError(path, error.strerror or "cannot be read") from None


@lru_cache(maxsize=4096)
def _digest(path: Path, size: int, changed: int) -> str:
    """Remembered, since one long recording may be read for hundreds of spans."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def require_unchanged(path: Path, digest: str) -> None:
    """Results are stored by digest, so they must come from the content that has it."""
    if digest_of(path) != digest:
        raise InputError(path, "changed while the pipeline ran; run `dvc repro` again")


def draw(*parts: object) -> int:
    """A random 63-bit number that depends on `parts` alone, whatever else the study holds."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8]) >> 1
