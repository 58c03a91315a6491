"""Errors whose message is meant for the user."""

from pathlib import Path


class HexalensError(Exception):
    """Something the user can put right. Commands print it without a traceback."""


class InputError(HexalensError):
    """A file that cannot be used, and why."""

    def __init__(self, path: Path | str, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.path = path
        self.reason = reason
