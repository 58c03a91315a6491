"""The stages of dvc.yaml as Prefect tasks."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from prefect import State, get_run_logger, task
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run
from prefect.states import Completed, Failed

from hexalens.commands import dvc
from hexalens.errors import HexalensError, PassingError
from hexalens.orchestration.repro import Repro
from hexalens.progress import read_progress

_RETRY_DELAYS = [5.0, 30.0]


def _without_traceback(record: logging.LogRecord) -> bool:
    """For errors that are the user's to put right, whose message says all."""
    if record.exc_info and isinstance(record.exc_info[1], HexalensError):
        record.exc_info = None
    return True


for _logger in ("prefect.flow_runs", "prefect.task_runs"):
    logging.getLogger(_logger).addFilter(_without_traceback)


def run_stages(study: Path = Path(), env: Mapping[str, str] | None = None) -> None:
    """`dvc repro`, with a task for each stage. One that has nothing to do ends as `Cached`."""
    states: dict[str, State[Any]] = {}
    with closing(Repro(study, env or {})) as repro, ThreadPoolExecutor(1) as beside:
        graph = beside.submit(_needs, study)
        repro.start()
        while repro.turn:
            name = repro.turn.stage
            before = [states[need] for need in graph.result()[name] if need in states]
            state = _stage_task(repro, name)(wait_for=before, return_state=True)
            if not state.is_completed():
                raise HexalensError(f"The stage {name} failed: {state.message}")
            states[name] = state


def _stage_task(repro: Repro, name: str) -> Any:
    @task(
        name=name.partition("@")[0],
        task_run_name=name,
        cache_policy=NO_CACHE,
        retries=len(_RETRY_DELAYS),
        retry_delay_seconds=_RETRY_DELAYS,
        retry_condition_fn=_may_pass,
    )
    def stage() -> State[Any]:
        try:
            if task_run.run_count > 1:
                repro.restart_at(name)
            runs = repro.turn and repro.turn.runs
            relay(repro.follow())
        except PassingError:
            raise
        except HexalensError as error:
            return Failed(message=str(error))
        return Completed(name="Completed" if runs else "Cached")

    return stage


def _may_pass(task: Any, task_run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, PassingError)


def relay(lines: Iterable[str]) -> None:
    """Into the run's log, with a progress bar for each long piece of work."""
    logger = get_run_logger()
    bars: dict[str, Any] = {}
    for line in lines:
        logger.info("%s", line)
        if progress := read_progress(line):
            title, percent = progress
            if title in bars:
                update_progress_artifact(bars[title], percent)
            else:
                bars[title] = create_progress_artifact(percent)
    for bar in bars.values():
        update_progress_artifact(bar, 100)


def _needs(study: Path) -> dict[str, list[str]]:
    needs = defaultdict(list)
    for earlier, later in re.findall(r'"(.+)" -> "(.+)"', dvc(study, "dag", "--dot")):
        needs[later].append(earlier)
    return needs
