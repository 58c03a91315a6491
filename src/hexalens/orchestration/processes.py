"""Child processes that end with their parent's work, and take all their own children along."""

import os
import signal
import subprocess
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import psutil

_GRACE_SECONDS = 10


@contextmanager
def running(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str] | None = None,
    log: IO[str] | None = None,
) -> Iterator["subprocess.Popen[str]"]:
    """Output goes to `log`, or else to a pipe. `hexalens` is on the PATH, as this installation."""
    path = os.pathsep.join([os.environ.get("PATH", ""), sysconfig.get_path("scripts")])
    with subprocess.Popen(
        command,
        cwd=folder,
        env={**os.environ, "PATH": path, "PYTHONUNBUFFERED": "1", **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=log or subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                _stop(psutil.Process(process.pid))


def end_on_signals() -> None:
    """A closed terminal or a `kill` then unwinds like Ctrl-C, and leaves no child behind."""
    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & set(dir(signal)):
        signal.signal(getattr(signal, name), signal.default_int_handler)


def _stop(root: psutil.Process) -> None:
    family = [root, *root.children(recursive=True)]
    for ending in (psutil.Process.terminate, psutil.Process.kill):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                ending(process)
        for _ in range(_GRACE_SECONDS * 10):
            psutil.wait_procs(family, timeout=0.1)
            if not (family := list(filter(_alive, family))):
                return


def _alive(process: psutil.Process) -> bool:
    """In a container, an orphan that has ended may never be reaped."""
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
