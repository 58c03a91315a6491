"""Shards on two local Ray workers."""

import shutil
from contextlib import suppress
from dataclasses import replace

import numpy as np
import psutil
import pytest
import soundfile

from hexalens.data.songs import RATE, synthesize

STAGES = {
    "cams@resnet18.a1_in1k": "work/cams/resnet18.a1_in1k",
    "spectrograms": "work/spectrograms",
}


def busy_workers(run):
    found = []
    for process in psutil.Process(run.pid).children(recursive=True):
        with suppress(psutil.Error):
            if process.cmdline()[:1] and process.cmdline()[0].startswith("ray::shard"):
                found.append(process)
    return found


def shards(study):
    files = [path for folder in STAGES.values() for path in sorted((study / folder).iterdir())]
    return {path.name: path.read_bytes() for path in files}


@pytest.mark.slow
def test_ray_gives_the_local_paths_shards_though_a_worker_is_killed(study, until, addresses_of):
    for singer in range(2):
        (study / f"data/songs/{singer}").mkdir(parents=True)
        for number in range(8):
            song = synthesize(singer, np.random.default_rng([singer, number]))
            soundfile.write(study / f"data/songs/{singer}/{number}.wav", song.samples, RATE)
    study.repro(*STAGES)
    local = shards(study)
    for folder in STAGES.values():
        shutil.rmtree(study / folder)

    study = replace(study, store=study.store / "empty")
    study.set({"ray": "local"})
    run = study.start("dvc", "repro", "--force", "--single-item", *STAGES)
    workers = until(lambda: len(busy := busy_workers(run)) >= 2 and busy)
    addresses = addresses_of(run)
    workers[0].kill()
    output = run.communicate()[0]

    assert run.returncode == 0, output
    assert output.count("shards over") == 2
    assert shards(study) == local
    assert addresses <= {"127.0.0.1", "::1"}
