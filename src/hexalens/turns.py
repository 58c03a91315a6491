"""One run at a time in a study. DVC lets go of its own lock while a stage works.

A flow holds a lock for its whole run. No process of ours spans a plain `dvc repro`, so each stage
notes which DVC process it belongs to, and the study is taken for as long as that one lives.
"""

import json
import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from hexalens.errors import HexalensError

_HOLDER = "HEXALENS_TURN"
"""Tells a flow's stages that the lock on this study is their own."""
_BUSY = "another run is working in this study; wait for it, or use `hexalens run`, which queues"


@contextmanager
def turn(study: Path, on_waiting: Callable[[str], None] | None = None) -> Iterator[None]:
    """Have the study to oneself. If it is taken: wait, given `on_waiting`, or else refuse."""
    lock, told = _lock(study), False
    while True:
        with suppress(Timeout):
            lock.acquire(timeout=1)
            if not _other_run(study):
                break
            lock.release()
        if not on_waiting:
            raise HexalensError(_BUSY)
        if not told:
            on_waiting("Another run is working in this study. Waiting for it to end.")
            told = True
        time.sleep(1)
    os.environ[_HOLDER] = lock.lock_file
    try:
        yield
    finally:
        del os.environ[_HOLDER]
        lock.release()


def join_run(study: Path) -> None:
    """For a stage: refuse if the study is another run's, and else take it for this stage's DVC."""
    held = os.environ.get(_HOLDER) == _lock(study).lock_file
    with nullcontext() if held else turn(study):
        stage = psutil.Process()
        owner = next(filter(_is_dvc, stage.parents()), stage)
        _note(study).write_text(json.dumps(_identity(owner)))


def _other_run(study: Path) -> bool:
    try:
        noted = json.loads(_note(study).read_text())
        owner = psutil.Process(noted[1])
        alive = _identity(owner) == noted and owner.status() != psutil.STATUS_ZOMBIE
    except (OSError, ValueError, psutil.Error):
        return False
    return alive and owner not in (psutil.Process(), *psutil.Process().parents())


def _identity(process: psutil.Process) -> list[object]:
    return [socket.gethostname(), process.pid, process.create_time()]


def _is_dvc(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return any(Path(word).stem == "dvc" for word in process.cmdline()[:3])
    return False


def _lock(study: Path) -> FileLock:
    return FileLock(_note(study).with_suffix(".lock"))


def _note(study: Path) -> Path:
    return study.resolve() / ".dvc" / "tmp" / "hexalens-run.json"
