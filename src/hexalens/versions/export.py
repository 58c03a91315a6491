"""`hexalens export`: a model folder to hand to someone."""

import shutil
import tempfile
from pathlib import Path

from hexalens.api import resolve
from hexalens.errors import InputError
from hexalens.model import manifest
from hexalens.progress import say


def export(ref: str, target: Path) -> None:
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise InputError(target, "is not empty; choose a new folder")
    folder, name = resolve(ref)
    described = manifest.read_manifest(folder)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch, "model")
        for file in [*described.files, manifest.FILE]:
            (draft / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / file, draft / file)
        name = name or manifest.model_name(folder)
        (draft / manifest.NAME_FILE).write_text(name + "\n", encoding="utf-8")
        draft.replace(target)
    say(f"Wrote {name} to {target}. Use it with `hexalens predict FILES --model {target}`.")
