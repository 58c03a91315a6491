"""CSV files that grow an input at a time, and that a killed run can take up again.

Beside the first file lies a journal for as long as the run is unfinished. Its first line identifies
the run, and each further one gives the files' lengths and checksums after one more input.
"""

import codecs
import json
import sys
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from hexalens.data.spreadsheets import csv_bytes
from hexalens.errors import InputError

Rows = Iterable[Iterable[object]]
_ANEW = "choose another name, or add --overwrite"


class Sheet:
    def __init__(self, file: BinaryIO, length: int = 0, checksum: int = 0) -> None:
        self.file, self.length, self.checksum = file, length, checksum

    def add(self, content: bytes) -> None:
        self.file.write(content)
        self.file.flush()
        self.length += len(content)
        self.checksum = zlib.crc32(content, self.checksum)


class Journal:
    def __init__(self, sheets: list[Sheet], file: BinaryIO | None, done: int) -> None:
        self._sheets, self._file = sheets, file
        self.done = done
        """How many inputs have their rows."""

    def add(self, rows: Sequence[Rows]) -> None:
        """One input's rows for each file."""
        for sheet, own in zip(self._sheets, rows, strict=False):
            sheet.add(csv_bytes(own))
        self.done += 1
        if self._file:
            marks = [[sheet.length, sheet.checksum] for sheet in self._sheets]
            self._file.write(json.dumps([self.done, marks]).encode() + b"\n")
            self._file.flush()


def journal_of(out: Path) -> Path:
    return out.with_name(f"{out.name}.unfinished")


@contextmanager
def open_journal(
    headers: dict[Path | None, Sequence[str]], run: str, overwrite: bool, marked: bool
) -> Iterator[Journal]:
    """The path None is standard output, which cannot be resumed.

    `marked` starts the files with a byte-order mark, without which Excel garbles accents.
    """
    out = next(iter(headers))
    with ExitStack() as stack:
        last = None
        if out:
            out.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(_alone(out))
            last = None if overwrite else _last_entry(out, run)
        done, marks = last or (0, [(0, 0)] * len(headers))
        for path, (length, checksum) in zip(headers, marks, strict=True):
            if path and last and zlib.crc32(_start_of(path, length)) != checksum:
                raise InputError(path, f"was changed since its run was cut short; {_ANEW}")

        file = stack.enter_context(journal_of(out).open("ab" if last else "wb")) if out else None
        if file:
            file.write(b"\n" if last else f"{run}\n".encode())
            file.flush()
        sheets = []
        for (path, header), (length, checksum) in zip(headers.items(), marks, strict=True):
            sheet = Sheet(sys.stdout.buffer, length, checksum)
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
                sheet.file = stack.enter_context(path.open("ab"))
                sheet.file.truncate(length)
            if not length:
                sheet.add(codecs.BOM_UTF8 * bool(marked and path) + csv_bytes([header]))
            sheets.append(sheet)
        yield Journal(sheets, file, done)
        if out:
            journal_of(out).unlink()


@contextmanager
def _alone(out: Path) -> Iterator[None]:
    lock = FileLock(out.with_name(f".{out.name}.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(out, "another run is writing it") from None
    try:
        yield
    finally:
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)


def _last_entry(out: Path, run: str) -> tuple[int, list[tuple[int, int]]] | None:
    if not (out.exists() and journal_of(out).exists()):
        return None
    with journal_of(out).open() as lines:
        if lines.readline().strip() != run:
            reason = "is from an unfinished run with another model, other inputs or other options"
            raise InputError(out, f"{reason}; {_ANEW}")
        whole = deque((line for line in lines if line.endswith("]]]\n")), maxlen=1)
    return json.loads(whole[0]) if whole else None


def _start_of(path: Path, length: int) -> bytes:
    return path.read_bytes()[:length] if path.exists() else b""
