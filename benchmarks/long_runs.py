"""`hexalens predict`'s time and peak memory on a small input, and on one ten times its size.

    python benchmarks/long_runs.py STUDY FILES

Photos are asked about 500 and 5,000 times. Recordings are joined into 6 minutes and an hour, which
are answered once plainly, and once with heatmaps and detections.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import soundfile

from hexalens.data.media import media_files, modality_of
from hexalens.data.recordings import read_recording

study, files = Path(sys.argv[1]).resolve(), media_files(Path(sys.argv[2]).resolve())


def measure(title, amount, unit, *arguments):
    command = [sys.executable, "-m", "hexalens", "predict", "--model", study, "--overwrite"]
    started = time.perf_counter()
    run = subprocess.Popen([*command, "--out", "out.csv", *arguments], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(run.pid, 0)
    assert not status
    speed = amount / (time.perf_counter() - started)
    print(f"{title:36}{speed:7.1f} {unit}, {usage.ru_maxrss / 1024:.0f} MB", flush=True)


def join(seconds):
    rate = read_recording(files[0]).rate
    with soundfile.SoundFile("long.wav", "w", rate, 1) as long:
        for recording in map(read_recording, cycle(files)):
            if recording.rate == rate:
                long.write(recording.samples[: seconds * rate - long.frames].clip(-1, 1))
            if long.frames == seconds * rate:
                return


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    for times in (1, 10):
        if modality_of(files[0]) == "photo":
            Path(f"{times}").mkdir()
            for number, path in enumerate(islice(cycle(files), 500 * times)):
                Path(f"{times}", f"{number}{path.suffix}").symlink_to(path)
            measure(f"{500 * times} photos", 500 * times, "a second", f"{times}")
            continue
        join(360 * times)
        measure(f"{6 * times} minutes", 360 * times, "times real time", "long.wav")
        more = ("--heatmaps", "maps", "--detections", "found.csv")
        measure("  with heatmaps and detections", 360 * times, "times real time", "long.wav", *more)
