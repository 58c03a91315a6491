"""Real studies, run by the real DVC and MLflow from a wheel installed outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
import time
import venv
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import numpy as np
import pandas as pd
import psutil
import pytest
from filelock import FileLock
from packaging.requirements import Requirement
from playwright.sync_api import sync_playwright

from hexalens.data.drawings import draw_insect
from hexalens.orchestration.processes import running
from hexalens.orchestration.servers import free_port
from hexalens.params import set_params
from hexalens.profiles import DINO
from hexalens.tracking.registry import Registry

REPOSITORY = Path(__file__).parents[2]
RESNET = "resnet18.a1_in1k"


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

    def git(self, *arguments):
        return self.run("git", "-c", "user.name=Test", "-c", "user.email=t@example.org", *arguments)

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--message", "Record the study")

    def at_work(self, stage):
        """The processes that are running that stage in this study."""
        found = []
        for process in psutil.process_iter(["cmdline", "cwd"]):
            words = " ".join(process.info["cmdline"] or [])
            if f"hexalens stage {stage}" in words and process.info["cwd"] == str(self.folder):
                found.append(process)
        return found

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
def trained(site, add_photos, tmp_path_factory, worker_id):
    """A small study, and what its first run printed. Tests that change it take `study`.

    The first worker to ask trains it, and each takes a copy.
    """
    own = tmp_path_factory.getbasetemp()
    shared = (own if worker_id == "master" else own.parent) / "first"
    study, log = Study(shared / "study", site, shared / "store"), shared / "log"
    with FileLock(shared.with_suffix(".lock")):
        if not log.exists():
            add_photos(photos := shared / "photos", {"beetle": 13, "wasp": 10, "=moth <b>": 7}, 0)
            (photos / "wasp/cut.jpg").write_bytes((photos / "wasp/0-0.jpg").read_bytes()[:2000])
            study.run("hexalens", "init", ".", "--data", photos)
            study.set({"cams.views": [RESNET, DINO], "regions.views": [RESNET]})
            study.set({"evaluate.gallery": 4})
            log.write_text(study.repro())
    return study.copy(tmp_path_factory.mktemp("trained")), Output(log.read_text())


@pytest.fixture
def study(trained, tmp_path):
    yield trained[0].copy(tmp_path)
    shutil.rmtree(tmp_path)


@pytest.fixture(scope="session")
def until():
    def wait(condition, seconds=240):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "it did not come to pass"
            time.sleep(0.1)
        return found

    return wait


@pytest.fixture(scope="session")
def addresses_of():
    def listening(process):
        """Where a process and its descendants take connections, and whom they are connected to."""
        found = set()
        for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]:
            with suppress(psutil.Error):
                found |= {(c.raddr or c.laddr).ip for c in member.net_connections("tcp")}
        return {address.removeprefix("::ffff:") for address in found}

    return listening


@pytest.fixture(scope="session")
def serving():
    @contextmanager
    def serve(study, *options):
        """`hexalens serve`'s process and address."""
        with study.start("hexalens", "serve", "--port", 0, *options) as server:
            try:
                line = next(line for line in server.stdout if "http://" in line or "Error" in line)
                yield server, line.removeprefix("Page: ").strip()
            finally:
                server.terminate()

    return serve


def environment_of(requirements, folder):
    """A virtual environment that holds links to these packages and to their needs, and no other."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    waiting, seen = [Requirement(line) for line in requirements], set()
    while waiting:
        if (wanted := waiting.pop()) in seen:
            continue
        seen.add(wanted)
        package = distribution(wanted.name)
        assert wanted.specifier.contains(package.version, prereleases=True)
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            with suppress(FileExistsError):
                (packages / name).symlink_to(package.locate_file(name))
        for need in map(Requirement, package.requires or []):
            extras = ({"extra": extra} for extra in ("", *wanted.extras))
            if not need.marker or any(map(need.marker.evaluate, extras)):
                waiting.append(need)
    (folder / "bin/uvicorn").write_text('#!/bin/sh\nexec python -m uvicorn "$@"\n')
    (folder / "bin/uvicorn").chmod(0o755)


@pytest.fixture
def ask_mlflow_server(tmp_path, until):
    def ask(study, table):
        """Of `mlflow models serve`, offline, with only what the champion lists as its needs."""
        registry, bare, port = Registry(study.folder), tmp_path / "bare", free_port()
        listed = registry.model_folder(registry.find("@champion")).parents[1] / "requirements.txt"
        environment_of(listed.read_text().split(), bare)
        command = ["python", "-m", "mlflow", "models", "serve", "--env-manager", "local"]
        command += ["--model-uri", "models:/hexalens@champion", "--port", str(port)]
        env = {"PATH": f"{bare / 'bin'}:/usr/bin:/bin", "MLFLOW_TRACKING_URI": registry.uri}
        env |= {"PYTHONPATH": "", "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")}
        rows = json.loads(table.to_json(orient="split", index=False))

        def reply():
            assert server.poll() is None
            with suppress(httpx.ConnectError):
                body = {"dataframe_split": rows, "params": {"heatmaps": True}}
                return httpx.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=120)

        with running(command, tmp_path, env, sys.__stderr__) as server:
            replied = until(reply)
        assert replied.is_success, replied.text
        return pd.DataFrame(replied.json()["predictions"]).assign(needs=listed.read_text())

    return ask


@pytest.fixture(scope="session")
def look():
    def screenshot(page, name):
        """Set SCREENSHOTS to a folder to see what the tests saw."""
        if folder := os.environ.get("SCREENSHOTS"):
            page.wait_for_timeout(2000)
            page.screenshot(path=Path(folder, f"{name}.png"))

    return screenshot


@pytest.fixture
def page():
    """A page of headless Chromium. It may ask nothing of any other machine."""
    browser_path = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser_path:
        pytest.skip("needs chromium on the PATH")
    elsewhere = []

    def only_loopback(route):
        if urlsplit(route.request.url).hostname == "127.0.0.1":
            route.continue_()
        else:
            elsewhere.append(route.request.url)
            route.abort()

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=browser_path, args=quiet)
        page = browser.new_page(viewport={"width": 1400, "height": 1100})
        page.set_default_timeout(90_000)
        page.route("**/*", only_loopback)
        yield page
        browser.close()
    assert not elsewhere
