"""`hexalens run` and `hexalens ui`."""

import runpy
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from hexalens.errors import HexalensError
from hexalens.orchestration import servers
from hexalens.orchestration.grids import grid_points
from hexalens.orchestration.processes import end_on_signals, running
from hexalens.progress import say
from hexalens.tracking.location import Location

_FLOWS = Path("flows")


def run_flow(settings: Sequence[str], sweep: Sequence[str]) -> None:
    """Each entry is `key=value` in YAML; a sweep's value is a list."""
    values = _parsed(settings)
    grid = {key: [value] for key, value in values.items()} | _parsed(sweep, listed=True)
    grid_points(Path(), grid)  # A wrong key is refused before any server starts.
    end_on_signals()
    say("Starting Prefect")
    with servers.some_prefect_server(Path()) as own:
        from hexalens.orchestration.records import wait_until_recorded

        name, arguments = ("sweep", [grid]) if sweep else ("train", [values])
        flow = runpy.run_path(str(_FLOWS / f"{name}.py"))[name]
        if own:
            own.wait()
        state = flow(*arguments, return_state=True)
        wait_until_recorded(state)
    if not state.is_completed():
        raise HexalensError(f"the run did not complete. {state.message}")
    say(state.result())


def serve_ui(prefect_port: int, mlflow_port: int) -> None:
    study, where = Path(), Location.of(Path())
    ports = servers.free_port(prefect_port), servers.free_port(mlflow_port)
    prefect, mlflow = (f"http://{servers.HOST}:{port}" for port in ports)
    mlflow = where.server or mlflow
    end_on_signals()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        stack.enter_context(servers.announced(study, {"prefect": prefect, "mlflow": mlflow}))
        say("Starting the servers")
        started = [stack.enter_context(servers.prefect_server(study, ports[0], ui=True))]
        if not where.server:
            from hexalens.tracking.champion import open_registry

            open_registry(study)
            started.append(stack.enter_context(servers.mlflow_server(where, ports[1])))
        started[0].wait()
        servers.use_prefect_at(study, prefect)
        log = servers.home(study) / "deployments.log"
        command = [sys.executable, str(_FLOWS / "deployments.py")]
        often = {"PREFECT_RUNNER_POLL_FREQUENCY": "2"}
        output = stack.enter_context(log.open("w"))
        runner = stack.enter_context(running(command, study, often, output))
        started[-1].wait()
        while runner.poll() is None and "polling" not in log.read_text(errors="replace"):
            time.sleep(0.1)
        say(f"Prefect: {prefect}/deployments\nMLflow:  {mlflow}\nCtrl-C stops them.")

        logs = {runner: log} | {server.process: server.log for server in started}
        while not (ended := [process for process in logs if process.poll() is not None]):
            time.sleep(0.5)
        raise HexalensError(f"a server has stopped; see {logs[ended[0]]}")
    say("Stopped.")


def _parsed(entries: Sequence[str], listed: bool = False) -> dict[str, Any]:
    values = {}
    for entry in entries:
        key, _, text = entry.partition("=")
        try:
            if not text:
                raise YAMLError
            values[key.strip()] = YAML(typ="safe").load(f"[{text}]" if listed else text)
        except YAMLError:
            form = "KEY=A,B,C" if listed else "KEY=VALUE"
            raise HexalensError(f"{entry!r} is not of the form {form}") from None
    return values
