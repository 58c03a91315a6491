"""The steps of the training flow, around its stages."""

from contextlib import AbstractContextManager
from pathlib import Path

from prefect import get_run_logger

from hexalens.orchestration.form import Changes
from hexalens.params import change_params
from hexalens.stages import files
from hexalens.turns import turn


def own_turn() -> AbstractContextManager[None]:
    """Waits for any other run in this study, whichever way that was started."""
    return turn(Path(), get_run_logger().info)


def apply_changes(changes: Changes) -> None:
    """Into params.yaml, so that `dvc repro` afterwards has nothing to do."""
    if values := dict(changes):
        change_params(files.PARAMS, values)
        listed = ", ".join(f"{key} = {value}" for key, value in values.items())
        get_run_logger().info("Set in params.yaml: %s", listed)
