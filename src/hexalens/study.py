"""`hexalens init` and `add`. A new study is made from the files that make the clone one."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from hexalens.commands import call, dvc
from hexalens.data.amendments import EMPTY_LISTS
from hexalens.data.boxes import read_boxes
from hexalens.data.copying import copy_source, copy_tables
from hexalens.data.media import is_litter, visible_files
from hexalens.data.sample import write_sample
from hexalens.data.sources import BOXES, read_source
from hexalens.data.tables import NO_RENAMES, Renames
from hexalens.data.voc import read_box_table
from hexalens.errors import HexalensError, InputError
from hexalens.fingerprints import PACKAGE
from hexalens.params import read_params, set_params
from hexalens.profiles import PROFILES, Profile
from hexalens.progress import say
from hexalens.stages import files
from hexalens.turns import turn

_TEMPLATE = (
    "dvc.yaml", "params.yaml", ".dvcignore", ".gitignore",
    "flows/train.py", "flows/sweep.py", "flows/predict.py", "flows/deployments.py",
)  # fmt: skip
_DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"

_DATA_NOTE = """\
Add and correct files here, then run `dvc repro`. Each folder here is one source:
a folder per class, IP102's layout, or a table beside its files. boxes/ only scores heatmaps.
leave-out.csv and corrections.csv are yours: list the files to leave out, and better labels.
"""


def init_study(
    folder: Path,
    sources: Sequence[Path],
    boxes: Path | None,
    profile: Profile | None,
    in_place: bool,
    renames: Renames = NO_RENAMES,
) -> None:
    """Make `folder` a study. It may be new, empty, or a study without data, such as a clone."""
    _require_room(folder, sources)
    if in_place and not sources:
        raise HexalensError("--in-place needs --data")
    _require_labelled(sources, renames)
    box_tables = [read_box_table(boxes, renames)] if boxes else []
    for table in box_tables:
        read_boxes(table)

    folder.mkdir(parents=True, exist_ok=True)
    before = set(folder.iterdir())
    data = folder / files.DATA
    try:
        _write_template(folder)
        settings = dict(PROFILES[profile]) if profile else {}
        if renames:
            settings["data.columns"] = dict(renames)
        data.mkdir()
        for name, header in EMPTY_LISTS.items():
            (data / name).write_text(header)
        (data / "README.txt").write_text(_DATA_NOTE)
        if in_place:
            settings["data.outside"] = [source.resolve().as_posix() for source in sources]
        elif sources:
            for source in dict.fromkeys(sources):
                copy_source(source, data, renames)
        else:
            write_sample(data)
        if box_tables:
            copy_tables(box_tables, data / BOXES)
        if settings:
            set_params(folder / files.PARAMS, settings)
        _start_versioning(folder)
    except BaseException:
        for made in set(folder.iterdir()) - before:
            shutil.rmtree(made) if made.is_dir() else made.unlink()
        raise

    if in_place:
        say("Your files stay where they are. Changes to them are noticed, but not versioned.")
    else:
        did = "Copied" if sources else "Wrote the synthetic sample,"
        count = sum(path.parent != data for path in visible_files(data))
        say(f"{did} {count} files to {data}, where DVC versions them.")
        say("From now on, add and correct files there.")
    say(f"Next: run `dvc repro` in {folder.resolve()}")


def add_sources(study: Path, sources: Sequence[Path]) -> None:
    """Copy more labelled files into a study."""
    if not (study / "dvc.yaml").exists():
        raise InputError(study.resolve(), "not a study; run this in one, or give --study")
    data, renames = study / files.DATA, read_params(study / files.PARAMS).data.columns
    if not data.is_dir():
        raise InputError(data, "missing; run `dvc pull` or `hexalens init .` first")
    for source in sources:
        if data.resolve().is_relative_to(source.resolve()):
            raise InputError(source, "holds the study's own data")
    _require_labelled(sources, renames)
    with turn(study):
        for source in dict.fromkeys(sources):
            target = copy_source(source, data, renames)
            say(f"Copied {len(visible_files(target))} files to {target}.")
    say(f"Next: run `dvc repro` in {study.resolve()}")


def _require_labelled(sources: Sequence[Path], renames: Renames) -> None:
    for source in sources:
        listing = read_source(source, renames)
        if not any(entry.label and entry.path.is_file() for entry in listing.entries):
            example = "".join(f"; the first is {entry.path}" for entry in listing.entries[:1])
            raise InputError(source, f"gives no labelled photo or recording that exists{example}")


def _require_room(folder: Path, sources: Sequence[Path]) -> None:
    if not shutil.which("git"):
        raise HexalensError("a study is a git repository, and git is not installed")
    for source in sources:
        if folder.resolve().is_relative_to(source.resolve()):
            raise InputError(folder, f"lies inside the data, {source}; choose another folder")
    if folder.is_file():
        raise InputError(folder, "is a file")
    if (folder / "dvc.yaml").exists() and (folder / files.PARAMS).exists():
        if (folder / files.DATA).exists() or (folder / "data.dvc").exists():
            raise InputError(folder, f"is a study already; add files to its {files.DATA} folder")
    elif folder.exists() and any(
        not is_litter(path.name) or path.name in _TEMPLATE for path in folder.iterdir()
    ):
        raise InputError(folder, "is not empty; choose a new folder")


def _write_template(folder: Path) -> None:
    """A wheel carries the template; a checkout has it at its root."""
    for name in _TEMPLATE:
        carried = PACKAGE / "template" / f"{name}.in"
        if not (folder / name).exists():
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(
                carried if carried.exists() else PACKAGE.parents[1] / name, folder / name
            )


def _start_versioning(folder: Path) -> None:
    if not (folder / ".git").exists():
        call(folder, "git", "init", "--quiet")
    if not (folder / ".dvc").exists():
        dvc(folder, "init", "--quiet")
        (folder / ".dvc" / "config").write_text(_DVC_CONFIG)
    dvc(folder, "add", "--quiet", str(files.DATA))
