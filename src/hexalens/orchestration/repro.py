"""One `dvc repro`, followed stage by stage through what it prints.

A DVC process for each stage would cost a second each, and leave the study unguarded between them.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from hexalens.commands import DVC
from hexalens.errors import HexalensError, PassingError
from hexalens.orchestration.processes import running

_TURN = re.compile(r"Running stage '(\S+)':|Stage '(\S+)' (?:didn't change|is cached)")
_STATUS = re.compile(r"failed to run: .*, exited with (-?\d+)")
_CHATTER = re.compile(r"$|> |Updating lock file|Generating lock file|Use `dvc push`|'data.dvc' did")
_CLOSING = "To track the changes with git"


class Turn(NamedTuple):
    stage: str
    runs: bool


class Repro:
    """`turn` is the stage that DVC has come to, or None after the last."""

    def __init__(self, study: Path, env: Mapping[str, str]) -> None:
        self._study, self._env = study, env
        self._stack = ExitStack()
        self.turn: Turn | None = None

    def start(self) -> None:
        self.close()
        self._process = self._stack.enter_context(running([*DVC, "repro"], self._study, self._env))
        for _ in self.follow():
            pass

    def restart_at(self, stage: str) -> None:
        """DVC skips what is done, and the store spares the stage the rows that it had finished."""
        self.start()
        while self.turn and self.turn.stage != stage:
            for _ in self.follow():
                pass

    def follow(self) -> Iterator[str]:
        """The lines up to the next stage. Raises if DVC fails before that."""
        assert self._process.stdout
        self.turn, said, closing = None, [], False
        for line in map(str.rstrip, self._process.stdout):
            if found := _TURN.match(line):
                self.turn = Turn(found[1] or found[2], runs=bool(found[1]))
                return
            closing |= line.startswith(_CLOSING)
            if not closing and not _CHATTER.match(line):
                said.append(line)
                yield line
        if status := self._process.wait():
            raise _failure(status, said)

    def close(self) -> None:
        self._stack.close()


def _failure(status: int, said: list[str]) -> HexalensError:
    """A retry can help a process that was killed, or that could not reach a server."""
    if of_stage := _STATUS.search("\n".join(said)):
        status = int(of_stage[1])
    start = next((n for n, line in enumerate(said) if line.startswith("Error: ")), -5)
    message = "\n".join(said[start:]).removeprefix("Error: ") or f"DVC ended with status {status}"
    passing = status < 0 or status > 128 or status == PassingError.status
    return PassingError(message) if passing else HexalensError(message)
