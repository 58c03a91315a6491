"""CSV files that open cleanly in Excel and R."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from hexalens.drafts import write_whole

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NUMBER = re.compile(r"-\d+([.,]\d+)?")


def as_cell(value: object) -> object:
    """Booleans as `true` and `false`, and text so that it cannot be taken for a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str | Path) and str(value).startswith(_FORMULA_STARTS):
        return value if _NUMBER.fullmatch(str(value)) else f"'{value}"
    return value


def from_cell(text: str) -> str:
    """The text that `as_cell` guarded."""
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_cell, row) for row in rows)
    return text.getvalue().encode(errors="backslashreplace")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """With a byte-order mark only where Excel needs one, since some other readers trip on it."""
    content = csv_bytes([header, *rows])
    write_whole(path, content if content.isascii() else codecs.BOM_UTF8 + content)
