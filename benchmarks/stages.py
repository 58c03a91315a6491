"""Each stage's time and peak memory in a cold run, at several sizes.

    python benchmarks/stages.py DATA [--profile fast] [--per-class 6 60]

Every run has an empty store, and each stage a process of its own, as under DVC. `--per-class` caps
the files of a class in each given split.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from hexalens.params import read_params, set_params
from hexalens.profiles import PROFILES
from hexalens.stages import STAGES, files

options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
options.add_argument("data", type=Path)
options.add_argument("--profile", default="fast", choices=PROFILES)
options.add_argument("--per-class", type=int, nargs="+", default=[6, 60])
chosen = options.parse_args()


def measure(study, *words):
    started = time.perf_counter()
    env = os.environ | {"HEXALENS_CACHE": str(study.parent)}
    run = subprocess.Popen([sys.executable, "-m", *words], cwd=study, env=env, stdout=sys.stderr)
    _, status, usage = os.wait4(run.pid, 0)
    assert not status
    return {"s": time.perf_counter() - started, "MB": usage.ru_maxrss / 1024}


tables = {}
for most in chosen.per_class:
    with tempfile.TemporaryDirectory() as scratch:
        (study := Path(scratch, "study")).mkdir()
        data = ("--data", chosen.data.resolve(), "--profile", chosen.profile)
        costs = {"init": measure(study, "hexalens", "init", ".", *data)}
        set_params(study / files.PARAMS, {"data.per_class": most})
        views = read_params(study / files.PARAMS).cams.views
        for name in STAGES:
            for words in [(name, view) for view in views] if name == "cams" else [(name,)]:
                costs[" ".join(words)[:24]] = measure(study, "hexalens", "stage", *words)
        table = pd.DataFrame(costs).T
        table.loc["all"] = table["s"].sum(), table["MB"].max()
        tables[f"{len(pd.read_parquet(study / files.MANIFEST))} files"] = table
print(pd.concat(tables, axis=1).round(1).to_string())
