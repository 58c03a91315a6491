"""When a photo or a recording was made, by the clock of the camera or the recorder."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from hexalens.data.photos import photo_tags
from hexalens.data.recordings import recording_tags
from hexalens.errors import InputError

_AUDIOMOTH = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d) (\d\d)/(\d\d)/(\d{4}) \(UTC(?:([+-])(\d+)(?::(\d\d))?)?\)"
)
_STAMPED_NAME = re.compile(r"(?<!\d)((?:19|20)\d{6})[_T-](\d{6})(?!\d)")
"""As Song Meters, AudioMoths and phones name their files."""


def capture_time(photo: Path | None, sound: Path | None) -> datetime | None:
    """From the file's tags, or else its name. It has a time zone only if the device gave one."""
    for path, stamp in ((photo, _photo_stamp), (sound, _sound_stamp)):
        for read in (stamp, _name_stamp) if path else ():
            with suppress(InputError, ValueError):
                assert path
                return datetime.fromisoformat(read(path))
    return None


def day_of(moment: str) -> str:
    """A table's date without its time of day, which spreadsheets add."""
    return re.sub(r"[T ,]+\d{1,2}:\d\d.*", "", moment)


def _photo_stamp(path: Path) -> str:
    tags = photo_tags(path)
    moment = tags.get("DateTimeOriginal", "").replace(":", "-", 2)
    offset = tags.get("OffsetTimeOriginal", "")
    return moment + (offset if re.fullmatch(r"[+-]\d\d:\d\d", offset) else "")


def _sound_stamp(path: Path) -> str:
    tags = recording_tags(path)
    if found := _AUDIOMOTH.search(tags.get("comment", "")):
        clock, day, month, year, sign, hours, minutes = found.groups()
        return f"{year}-{month}-{day} {clock}{sign or '+'}{hours or '':0>2}:{minutes or '00'}"
    moment = tags.get("creation_time", "")
    if len(moment) == len("12:00:00"):  # Broadcast WAV keeps the date apart, with any separator.
        return re.sub(r"\D", "-", tags.get("date", "")) + " " + re.sub(r"\D", ":", moment)
    return moment


def _name_stamp(path: Path) -> str:
    found = _STAMPED_NAME.search(path.name)
    return "T".join(found.groups()) if found else ""
