"""infra/compose.yaml's commands and settings, as plain processes on loopback. No image is built."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

import httpx
import pytest

from hexalens.orchestration.processes import running
from hexalens.orchestration.servers import free_port

INFRA = Path(__file__).parents[2] / "infra"
DEBIANS = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
PATH = os.pathsep.join([os.environ["PATH"], *DEBIANS])
TOOLS = {name: shutil.which(name, path=PATH) for name in ("docker-compose", "initdb", "weed")}
GRPC = ("", ".grpc")

pytestmark = pytest.mark.skipif(not TOOLS["docker-compose"], reason="needs docker-compose")


def compose(folder):
    command = [TOOLS["docker-compose"], "--profile", "*", "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_without_passwords_nothing_starts(tmp_path):
    refused = compose(shutil.copytree(INFRA, tmp_path / "infra", ignore=lambda *_: [".env"]))
    assert refused.returncode
    assert "run infra/make-env" in refused.stderr


def start_postgres(stack, service, port):
    """As the image's entry point does it. PostgreSQL will not run as root."""
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    settings, programs = service["environment"], Path(TOOLS["initdb"]).resolve().parent
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    (folder / "password").write_text(settings["POSTGRES_PASSWORD"])
    if user:
        shutil.chown(folder, **user)

    def call(program, *arguments, **options):
        command = [programs / program, *arguments]
        subprocess.run(
            command, cwd=folder, check=True, stdout=subprocess.DEVNULL, **user, **options
        )

    name = settings["POSTGRES_USER"]
    call("initdb", "-D", "data", "-U", name, "-A", "scram-sha-256", "--pwfile", "password", "-N")
    options = f"-p {port} -h 127.0.0.1 -k {folder}"
    call("pg_ctl", "-D", "data", "-l", "log", "-o", options, "--wait", "start")
    stack.callback(call, "pg_ctl", "-D", "data", "-m", "immediate", "stop")
    address = f"postgresql://{name}:{settings['POSTGRES_PASSWORD']}@127.0.0.1:{port}/postgres"
    call("psql", address, input=(INFRA / "databases.sql").read_bytes())


@pytest.fixture
def team(study, tmp_path, until):
    infra = shutil.copytree(INFRA, tmp_path / "infra", ignore=lambda *_: [".env"])
    subprocess.run([sys.executable, infra / "make-env", study.folder], check=True)
    given = compose(infra)
    assert given.returncode == 0, given.stderr
    published = [
        p for s in json.loads(given.stdout)["services"].values() for p in s.get("ports", [])
    ]
    assert [port["host_ip"] for port in published] == ["127.0.0.1"] * 3

    ports = {port: str(free_port()) for port in ("4200", "5000", "5432", "8333")}
    text = re.sub(rf"\b({'|'.join(ports)})\b", lambda found: ports[found[1]], given.stdout)
    text = re.sub(r"(?<=@)postgres(?=:)|(?<=//)s3(?=:)|0\.0\.0\.0", "127.0.0.1", text)
    text = re.sub(r'(?<=[="])/(data|state)\b', lambda found: f"{tmp_path}/{found[1]}", text)
    services = json.loads(text.replace("/opt/hexalens/infra", str(infra)))["services"]
    for folder in ("data", "state"):
        (tmp_path / folder).mkdir()

    def answers(port, page):
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{ports[port]}{page}").status_code

    with ExitStack() as stack:

        def start(name, before=(), after=(), folder=tmp_path / "state"):
            env = study.env | {"PREFECT_HOME": str(tmp_path / name)} | services[name]["environment"]
            log = stack.enter_context((tmp_path / f"{name}.log").open("w"))
            stack.callback(lambda: print(name, Path(log.name).read_text()[-3000:]))
            command = [*before, *services[name]["command"], *after]
            return stack.enter_context(running(command, folder, env, log))

        start_postgres(stack, services["postgres"], ports["5432"])
        inner = [f"{part}.port{grpc}" for part in ("master", "volume", "filer") for grpc in GRPC]
        start(
            "s3", [TOOLS["weed"]], [f"-{port}={free_port()}" for port in [*inner, "s3.port.grpc"]]
        )
        start("prefect")
        start("mlflow")
        until(lambda: answers("8333", "/"))
        assert start("buckets").wait() == 0
        until(lambda: answers("4200", "/api/health") == answers("5000", "/health") == 200)
        closed = {
            "4200": "/api/admin/settings",
            "5000": "/api/2.0/mlflow/registered-models/search",
            "8333": "/dvc",
        }
        assert [answers(*each) for each in closed.items()] == [401, 401, 403]
        start("worker", folder=study.folder)
        until(lambda: "polling" in (tmp_path / "worker.log").read_text())
        logins = [f"{name}={value}" for name, value in services["worker"]["environment"].items()]
        yield ports, ("env", f"PREFECT_HOME={tmp_path / 'client'}", *logins)


@pytest.mark.slow
@pytest.mark.skipif(not all(TOOLS.values()), reason=f"needs {', '.join(TOOLS)}")
def test_the_worker_trains_and_a_colleague_finds_it_all_on_the_servers(study, team, tmp_path):
    ports, logged_in = team
    study.set({"registry.server": f"http://127.0.0.1:{ports['5000']}", "registry.name": "pests"})
    assert "refused the login" in study.run("hexalens", "compare", fails=True)
    changes = 'changes={"answers.accept": 0.5}'
    start = ("prefect", "deployment", "run", "train/study", "--watch", "--param", changes)
    study.run(*logged_in, *start)
    assert study.json("reports/standing.json")["champion"] == 2

    study.run("dvc", "remote", "add", "--default", "team", "s3://dvc/pests")
    study.run("dvc", "remote", "modify", "team", "endpointurl", f"http://127.0.0.1:{ports['8333']}")
    study.commit()
    study.run(*logged_in, "dvc", "push", "data.dvc")

    clone = replace(study, folder=tmp_path / "clone", store=tmp_path / "other store")
    clone.git("clone", study.folder, ".")
    clone.run(*logged_in, "dvc", "pull", "data.dvc")
    row = clone.run(*logged_in, "hexalens", "predict", "data/photos/wasp/0-0.jpg")
    assert ",wasp," in row
    assert "pests/2" in row
    assert not (clone / "mlflow/mlflow.db").exists()
