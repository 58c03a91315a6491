"""The cheap first stage. Its outputs tell DVC of changes that it cannot see for itself."""

import hashlib
import shutil
from collections.abc import Iterator
from pathlib import Path

from hexalens.errors import InputError
from hexalens.fingerprints import fingerprint
from hexalens.params import Data, Params
from hexalens.profiles import PROFILES
from hexalens.stages import STAGES, files


def run(params: Params) -> None:
    _check_views([*params.cams.views, *params.regions.views, params.finetune.view])
    notes = {stage: fingerprint(f"stages.{stage}") for stage in STAGES}
    notes["outside"] = _outside_fingerprint(params.data)
    folder = files.fresh(files.CHECKED)
    for name, note in notes.items():
        (folder / name).write_text(note)

    # DVC forgets a view's stage when the view is dropped, and would leave its output here.
    for view in files.CAMS.glob("*"):
        if view.is_dir() and view.name not in params.cams.views:
            shutil.rmtree(view)


def _check_views(views: list[str | None]) -> None:
    """Asking timm takes seconds, so only a name that is new to this machine is asked about."""
    familiar = {v for p in PROFILES.values() for v in p["cams.views"] + p["regions.views"]}
    if not (others := {view: view for view in views if view and view not in familiar}):
        return
    from hexalens.store import Record, Shelf

    def build(names: list[str]) -> Iterator[list[Record]]:
        from hexalens.photo.backbones import create_model, cut, is_published

        for name in names:
            if not is_published(name):
                raise InputError(files.PARAMS, f"views: timm has no weights named {name!r}")
            cut(create_model(name, pretrained=False))
            yield [{}]

    Shelf("Checking views", "photo.backbones").fill(others, build)


def _outside_fingerprint(data: Data) -> str:
    """Changes when a file of a source that lies outside the study does, by its size and time."""
    if not data.outside:
        return "none"
    from hexalens.data.sources import files_of

    paths = (path for source in data.outside for path in files_of(Path(source), data.columns))
    states = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    return hashlib.sha256(repr(states).encode()).hexdigest()
