"""Errors whose message is meant for the user."""

from pathlib import Path


class HexalensError(Exception):
    """Something the user can put right. Commands print it without a traceback."""

    status = 1
    """The command's exit status."""


class PassingError(HexalensError):
    """A failure, such as a server's, that may be gone at the next try."""

    status = 75


class InputError(HexalensError):
    """A file that cannot be used, and why."""

    def __init__(self, path: Path | str, reason: str) -> None:
        super().__init__(f"{path}: {reason}")
        self.path = path
        self.reason = reason

    def __reduce__(self) -> tuple[type, tuple[Path | str, str]]:
        """So that it survives the way back from a Ray worker."""
        return type(self), (self.path, self.reason)
