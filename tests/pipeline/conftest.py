"""Real studies, run by the real DVC and MLflow from a wheel installed outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

from hexalens.data.drawings import draw_insect
from hexalens.params import DINO, set_params

REPOSITORY = Path(__file__).parents[2]


@dataclass(frozen=True)
class Study:
    folder: Path
    site: Path
    store: Path

    def __truediv__(self, name):
        return self.folder / name

    @property
    def env(self):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("MLFLOW", "PREFECT"))}
        path = [str(self.site / "bin"), str(Path(sys.executable).parent), os.environ["PATH"]]
        return inherited | {
            "PATH": os.pathsep.join(path),
            "PYTHONPATH": str(self.site),
            "HEXALENS_CACHE": str(self.store),
            "DVC_SITE_CACHE_DIR": str(self.store / "dvc"),
        }

    def start(self, *command, **options):
        self.folder.mkdir(exist_ok=True)
        return subprocess.Popen(
            [str(part) for part in command],
            cwd=self.folder,
            env=self.env,
            text=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT} | options,
        )

    def run(self, *command, fails=False):
        process = self.start(*command)
        output = process.communicate(timeout=900)[0]
        assert bool(process.returncode) == fails, output
        return Output(output)

    def repro(self, *targets, fails=False):
        return self.run("dvc", "repro", *targets, fails=fails)

    def set(self, values):
        set_params(self / "params.yaml", values)

    def json(self, name):
        return json.loads((self / name).read_text())

    def copy(self, folder):
        """With a store of its own. Weights are linked, since no test writes to them in place."""

        def link_weights(source, target):
            large = os.path.getsize(source) > 20e6 and not source.endswith(".sqlite")  # noqa: PTH202
            (os.link if large else shutil.copy2)(source, target)

        shutil.copytree(self.folder, folder / "study", copy_function=link_weights)
        shutil.copytree(self.store, folder / "store", ignore=shutil.ignore_patterns("dvc"))
        return replace(self, folder=folder / "study", store=folder / "store")


class Output(str):
    @property
    def stages(self):
        return re.findall(r"Running stage '(.+)'", self)

    @property
    def computed(self):
        """How many rows each shelf of the store lacked, where it lacked any."""
        counts = {}
        for title, count in re.findall(r"(?m)^(.+): ([1-9]\d*) to compute", self):
            counts[title] = counts.get(title, 0) + int(count)
        return counts


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    build = ["build", "--wheel", "--no-isolation", "--outdir", folder / "dist", REPOSITORY]
    subprocess.run([sys.executable, "-m", *build], check=True, capture_output=True)
    [wheel] = (folder / "dist").iterdir()
    install = ["pip", "install", "--no-deps", "--no-index", "--target", folder, wheel]
    subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)
    return folder


@pytest.fixture(scope="session")
def new_study(site, tmp_path_factory):
    def make():
        folder = tmp_path_factory.mktemp("study")
        return Study(folder / "study", site, folder / "store")

    return make


@pytest.fixture(scope="session")
def add_photos():
    def add(folder, counts, seed):
        """Synthetic photos in a folder for each class."""
        for label, count in counts.items():
            (folder / label).mkdir(parents=True, exist_ok=True)
            species = {"beetle": 2, "wasp": 3, "=moth <b>": 4, "hopper": 5}[label]
            for number in range(count):
                photo, _ = draw_insect(species, np.random.default_rng([seed, species, number]))
                photo.save(folder / label / f"{seed}-{number}.jpg")

    return add


@pytest.fixture(scope="session")
def trained(new_study, add_photos, tmp_path_factory):
    """A small study, and what its first run printed. Tests that change it take `study`."""
    photos = tmp_path_factory.mktemp("own") / "photos"
    add_photos(photos, {"beetle": 13, "wasp": 10, "=moth <b>": 7}, seed=0)
    (photos / "wasp/cut.jpg").write_bytes((photos / "wasp/0-0.jpg").read_bytes()[:2000])
    study = new_study()
    study.run("hexalens", "init", ".", "--data", photos)
    study.set({"cams.views": ["resnet18.a1_in1k", DINO], "regions.views": ["resnet18.a1_in1k"]})
    return study, study.repro()


@pytest.fixture
def study(trained, tmp_path):
    yield trained[0].copy(tmp_path)
    shutil.rmtree(tmp_path)
