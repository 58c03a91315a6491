"""The task of the batch-prediction flow."""

import sys
from pathlib import Path

from prefect import task
from prefect.cache_policies import NO_CACHE

from hexalens.errors import HexalensError
from hexalens.orchestration.processes import running
from hexalens.orchestration.tasks import relay


@task(name="predict", task_run_name="predict", cache_policy=NO_CACHE)
def predict_batch(paths: list[str], *, overwrite: bool = False, **options: str | None) -> None:
    """`hexalens predict` with these options, in a process that a cancelled run can end."""
    flags = [f"--{name}={value}" for name, value in options.items() if value]
    command = ["predict", *flags, *["--overwrite"] * overwrite, "--", *paths]
    with running([sys.executable, "-m", "hexalens", *command], Path()) as process:
        assert process.stdout
        relay(map(str.rstrip, process.stdout))
        if process.wait():
            raise HexalensError("`hexalens predict` failed; the log says why")
