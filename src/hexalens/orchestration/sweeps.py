"""The steps of the sweep flow. Trials run in a scratch copy, so the study stays as it is."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from prefect import flow

from hexalens.commands import dvc
from hexalens.errors import HexalensError
from hexalens.orchestration.summary import Outcome, publish, read_outcome
from hexalens.orchestration.tasks import run_stages
from hexalens.params import change_params, read_params
from hexalens.stages import TRIAL_OF, files

_SCRATCH = Path(".dvc", "tmp", "sweep")
_COPIED = (
    *map(Path, ("dvc.yaml", "dvc.lock", ".dvcignore")), files.PARAMS, files.SPLITS,
    files.SVM_METRICS, files.SOUND_METRICS, files.EAM_METRICS, files.METRICS,
)  # fmt: skip


@contextmanager
def scratch_study() -> Iterator[Path]:
    """It reads the study's data where they lie, and shares its DVC cache."""
    if not files.DATA.is_dir():
        raise HexalensError(f"{files.DATA.resolve()} is missing; run `dvc pull`")
    shutil.rmtree(_SCRATCH, ignore_errors=True)
    (_SCRATCH / files.REPORTS).mkdir(parents=True)
    try:
        for name in filter(Path.exists, _COPIED):
            shutil.copyfile(name, _SCRATCH / name)
        (_SCRATCH / files.DATA).symlink_to(files.DATA.resolve(), target_is_directory=True)
        dvc(_SCRATCH, "init", "--no-scm", "--quiet")
        cache = dvc(Path(), "cache", "dir").strip()
        config = Path(".dvc", "config")
        (_SCRATCH / config).write_text(
            "[core]\nno_scm = true\nanalytics = false\ncheck_update = false\n"
            f'[cache]\ndir = "{Path(cache).as_posix()}"\n'
        )
        yield _SCRATCH
    finally:
        shutil.rmtree(_SCRATCH, ignore_errors=True)


def run_trial(scratch: Path, point: Mapping[str, Any]) -> Outcome | str:
    """Its outcome, or why it failed: the other points are still worth running."""

    @flow(name="trial", flow_run_name=_named(point).replace("{", "(").replace("}", ")"))
    def trial() -> Outcome:
        shutil.copyfile(files.PARAMS, scratch / files.PARAMS)
        outside = [Path(p).absolute().as_posix() for p in read_params(files.PARAMS).data.outside]
        change_params(scratch / files.PARAMS, {"data.outside": outside, **point})
        run_stages(scratch, {TRIAL_OF: str(Path.cwd())})
        return read_outcome(scratch)

    state = trial(return_state=True)
    return state.result() if state.is_completed() else str(state.message)


def summarise_sweep(points: Sequence[Mapping[str, Any]], results: Sequence[Outcome | str]) -> str:
    lines, rows = [], ["| Settings | Version | Test accuracy |", "| --- | --- | --- |"]
    for point, result in zip(points, results, strict=True):
        cell = "`" + _named(point).replace("`", "'").replace("|", "\\|") + "`"
        if isinstance(result, str):
            lines.append(f"{_named(point)}: {result}")
            rows.append(f"| {cell} | failed | |")
        else:
            number = result.standing.version
            lines.append(f"{_named(point)}: version {number}, test accuracy {result.scores}")
            rows.append(f"| {cell} | [{number}]({result.link}) | {result.scores} |")
    advice = "A sweep never promotes. Choose by the out-of-fold accuracy in `hexalens compare`."
    publish("sweep", ["\n".join(rows), advice])
    if any(isinstance(result, str) for result in results):
        raise HexalensError("\n".join(["Some trials failed.", *lines]))
    return "\n".join([*lines, advice])


def _named(point: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in point.items())
