"""Short git and DVC commands. DVC's command line is its only stable interface."""

import subprocess
import sys
from pathlib import Path

from hexalens.errors import HexalensError

DVC = (sys.executable, "-m", "dvc")


def dvc(folder: Path, *arguments: str) -> str:
    return call(folder, *DVC, *arguments)


def call(folder: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise HexalensError(f"`{' '.join(command)}` failed in {folder}:\n{done.stderr}")
    return done.stdout
