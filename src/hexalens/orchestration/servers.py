"""A study's own Prefect and MLflow servers: on loopback, and with all reporting turned off."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from filelock import FileLock, Timeout

from hexalens.errors import HexalensError
from hexalens.orchestration.processes import running
from hexalens.tracking.location import Location

HOST = "127.0.0.1"
PREFECT_PORT, MLFLOW_PORT = 4200, 5000
_START_SECONDS = 180


@dataclass(frozen=True)
class Server:
    process: "subprocess.Popen[str]"
    port: int
    health: str
    log: Path

    @property
    def address(self) -> str:
        return f"http://{HOST}:{self.port}"

    def wait(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError):
                connection = HTTPConnection(HOST, self.port, timeout=5)
                connection.request("GET", self.health)
                if connection.getresponse().status == 200:
                    return
            time.sleep(0.1)
        raise HexalensError(f"the server for {self.address} did not start; see {self.log}")


def home(study: Path) -> Path:
    (folder := study.resolve() / ".prefect").mkdir(exist_ok=True)
    return folder


def use_prefect_at(study: Path, address: str) -> None:
    """Point this process, and those that it starts, to a server."""
    no_proxy = ",".join(filter(None, [os.environ.get("no_proxy"), HOST]))
    os.environ.update(
        PREFECT_HOME=str(home(study)), PREFECT_API_URL=f"{address}/api", no_proxy=no_proxy
    )


@contextmanager
def prefect_server(study: Path, port: int, ui: bool) -> Iterator[Server]:
    origins = f"http://{HOST}:{port},http://localhost:{port}"
    settings = {
        "PREFECT_HOME": str(home(study)),
        "PREFECT_API_URL": f"http://{HOST}:{port}/api",
        "PREFECT_SERVER_UI_ENABLED": str(ui),
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home(study) / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        # Otherwise any web page that the user opens could start a process through this server.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": origins,
        "PREFECT_SERVER_API_CSRF_PROTECTION_ENABLED": "true",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1",
    }
    app = ["--factory", "hexalens.orchestration.guard:prefect_app", "--log-level", "warning"]
    with _server(study, "prefect", ["uvicorn", *app], port, "/api/health", settings) as server:
        yield server


@contextmanager
def mlflow_server(where: Location, port: int) -> Iterator[Server]:
    command = ["mlflow", "server", "--backend-store-uri", where.uri, "--workers", "1"]
    command += ["--no-serve-artifacts", "--default-artifact-root", str(where.artifacts)]
    settings = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""}
    with _server(where.study, "mlflow", command, port, "/health", settings) as server:
        yield server


@contextmanager
def _server(
    study: Path, name: str, command: Sequence[str], port: int, health: str, env: Mapping[str, str]
) -> Iterator[Server]:
    whole = [sys.executable, "-m", *command, "--host", HOST, "--port", str(port)]
    log = home(study) / f"{name}.log"
    with log.open("a") as file, running(whole, study, env, file) as process:
        yield Server(process, port, health, log)


def free_port(wanted: int = 0) -> int:
    """`wanted`, unless something else has it."""
    with suppress(OSError), socket.create_server((HOST, wanted)) as probe:
        return probe.getsockname()[1]
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def announced(study: Path, addresses: Mapping[str, str]) -> Iterator[None]:
    """For as long as this lasts, `ui_addresses` gives these."""
    try:
        lock = FileLock(home(study) / "ui.lock").acquire(timeout=1)
    except Timeout:
        where = ui_addresses(study).get("prefect")
        raise HexalensError(f"`hexalens ui` is running for this study already: {where}") from None
    with lock:
        (home(study) / "ui.json").write_text(json.dumps(addresses))
        yield


def ui_addresses(study: Path) -> dict[str, str]:
    """Of `prefect` and `mlflow`, if `hexalens ui` is running."""
    with suppress(Timeout), FileLock(home(study) / "ui.lock", timeout=0):
        return {}
    return json.loads((home(study) / "ui.json").read_text())


@contextmanager
def some_prefect_server(study: Path) -> Iterator[Server | None]:
    """The one that `PREFECT_API_URL` names, or `hexalens ui`'s, or else a new one to wait for."""
    if os.environ.get("PREFECT_API_URL"):
        yield None
    elif address := ui_addresses(study).get("prefect"):
        use_prefect_at(study, address)
        yield None
    else:
        before = dict(os.environ)
        with prefect_server(study, free_port(), ui=False) as server:
            use_prefect_at(study, server.address)
            try:
                yield server
            finally:
                os.environ.clear()
                os.environ.update(before)
