"""Prefect reports on tasks in the background, which a short-lived server must be kept for."""

import time
from typing import Any

from prefect import State, get_client
from prefect.client.schemas.filters import FlowRunFilter, FlowRunFilterId
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker

_PATIENCE_SECONDS = 15


def wait_until_recorded(state: State[Any]) -> None:
    EventsWorker.drain_all(timeout=_PATIENCE_SECONDS)
    APILogWorker.drain_all(timeout=_PATIENCE_SECONDS)
    run_id = state.state_details.flow_run_id
    assert run_id
    run = FlowRunFilter(id=FlowRunFilterId(any_=[run_id]))
    deadline, before = time.monotonic() + _PATIENCE_SECONDS, None
    with get_client(sync_client=True) as client:
        while time.monotonic() < deadline:
            ended = [
                bool(task.state and task.state.is_final())
                for task in client.read_task_runs(flow_run_filter=run)
            ]
            if all(ended) and ended == before:
                return
            before = ended
            time.sleep(0.3)
