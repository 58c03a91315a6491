"""One study's champion through Python, the command, MLflow and REST, on the same files.

    python benchmarks/interfaces.py STUDY FILES [--count 500] [--seconds 120]

The command's time includes its start; the others have their model loaded. Then eight clients ask
the server, on loopback, for `--seconds`.
"""

import argparse
import base64
import io
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import httpx
import mlflow
import numpy as np
import pandas as pd

import hexalens
from hexalens.data.media import media_files, modality_of
from hexalens.data.prefetch import batched
from hexalens.model.query import Query
from hexalens.tracking.registry import Registry

options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
options.add_argument("study", type=Path)
options.add_argument("files", type=Path)
options.add_argument("--count", type=int, default=500)
options.add_argument("--seconds", type=int, default=120)
chosen = options.parse_args()
files = media_files(chosen.files)[: chosen.count]
kind, command = modality_of(files[0]), Path(sys.executable).with_name("hexalens")

model, registry = hexalens.load(chosen.study), Registry(chosen.study)
mlflow.set_tracking_uri(registry.uri)
flavour = mlflow.pyfunc.load_model(f"models:/{registry.name}@champion")


def by_python(paths):
    answers = model.predict_many((Query(**{kind: path}) for path in paths), maps=False)
    return pd.DataFrame({"label": a.label, "confidence": a.confidence} for a in answers)


def by_command(paths):
    call = [command, "predict", "--model", chosen.study, *paths]
    return pd.read_csv(io.BytesIO(subprocess.run(call, check=True, capture_output=True).stdout))


def by_mlflow(paths):
    cells = [base64.b64encode(path.read_bytes()).decode() for path in paths]
    return flavour.predict(pd.DataFrame({kind: cells}))


def by_rest(paths):
    uploads = ([("files", (p.name, p.read_bytes())) for p in part] for part in batched(paths, 100))
    replies = (client.post("/predict/batch", files=part).raise_for_status() for part in uploads)
    return pd.DataFrame(row for reply in replies for row in reply.json())


def timed(work, *arguments, **named):
    started = time.perf_counter()
    return work(*arguments, **named), time.perf_counter() - started


def ask_until(deadline, first):
    """Each client has files of its own. Returns how many replies were right, and how many not."""
    outcomes = [0, 0]
    for at in cycle(range(first, len(files), 8)):
        if time.monotonic() > deadline:
            break
        reply = client.post("/predict", files={kind: files[at].read_bytes()})
        own = reply.is_success and abs(reply.json()["confidence"] - truth["confidence"][at]) < 1e-4
        outcomes[not own] += 1
    return outcomes


serve = [command, "serve", "--model", chosen.study, "--port", "0"]
with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
    try:
        address = next(line for line in server.stderr if line.startswith("Page: ")).split()[1]
        client = httpx.Client(base_url=address, timeout=600)
        truth, fastest = None, None
        for way in (by_python, by_command, by_mlflow, by_rest):
            way(files[:2])
            table, seconds = timed(way, files)
            truth, fastest = (table, seconds) if truth is None else (truth, fastest)
            same = (table["label"] == truth["label"]) & np.isclose(
                table["confidence"], truth["confidence"], rtol=0, atol=1e-4
            )
            print(
                f"{way.__name__:12}{len(files) / seconds:6.1f} a second, {fastest / seconds:.0%} "
                f"of Python's; {same.sum()} of {len(files)} answers the same"
            )
        with ThreadPoolExecutor(8) as clients:
            deadlines = [time.monotonic() + chosen.seconds] * 8
            right, wrong = np.sum(list(clients.map(ask_until, deadlines, range(8))), axis=0)
        print(f"8 clients for {chosen.seconds} s: {right} own answers, {wrong} errors or others'")
    finally:
        server.terminate()

helps = [timed(subprocess.run, [command, "--help"], capture_output=True)[1] for _ in range(5)]
colds = [timed(by_command, [path])[1] for path in files[:5]]
print(f"--help: {statistics.median(helps):.2f} s; one file, cold: {statistics.median(colds):.2f} s")
