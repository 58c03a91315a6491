"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import importlib
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from hexalens.errors import HexalensError
from hexalens.progress import say
from hexalens.stages import STAGES

app = typer.Typer(
    help="Explainable insect recognition from photos and sound.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


class Profile(StrEnum):
    default = "default"
    fast = "fast"
    paper = "paper"


class Device(StrEnum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    data: Annotated[
        list[Path] | None,
        Option(
            help="A folder or table of labelled files; may repeat. Default: a synthetic sample."
        ),
    ] = None,
    boxes: Annotated[Path | None, Option(help="A table of boxes, for scoring heatmaps.")] = None,
    profile: Annotated[Profile | None, Option(help="A preset of params.yaml.")] = None,
    in_place: Annotated[
        bool, Option("--in-place", help="Read the data where they lie, and keep no copy.")
    ] = False,
) -> None:
    """Make a study, which `dvc repro` then trains."""
    from hexalens.study import init_study

    init_study(folder, data or [], boxes, profile, in_place)


@app.command()
def predict(
    paths: Annotated[
        list[Path], Argument(help="Files, folders, or tables with photo and sound columns.")
    ],
    model: Annotated[
        str, Option(metavar="REF", help="A study, a model folder or models:/hexalens@champion.")
    ] = ".",
    out: Annotated[Path | None, Option(help="The CSV to write. Default: standard output.")] = None,
    heatmaps: Annotated[Path | None, Option(help="A folder for each answer's evidence.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace earlier results.")] = False,
    exact: Annotated[
        bool, Option("--exact", help="Draw sound maps by Integrated Gradients, not the decoder.")
    ] = False,
    device: Device = Device.auto,
) -> None:
    """Name the species in each input, one row each."""
    from hexalens.api import load
    from hexalens.predictions import gather, predict_files, require_free

    if not overwrite:
        require_free(out, heatmaps)
    queries = gather(paths)
    if not predict_files(load(model, device=device), queries, out, heatmaps, exact):
        raise typer.Exit(1)


@app.command()
def promote(version: Annotated[int, Argument(help="A registered version's number.")]) -> None:
    """Make a version of this study's model its champion."""
    from hexalens.tracking.registry import Registry

    Registry(Path()).promote(version)
    say(f"Version {version} is @champion.")


@app.command(hidden=True)
def stage(name: str, arguments: Annotated[list[str] | None, Argument()] = None) -> None:
    """Run one stage of dvc.yaml. DVC calls this."""
    from hexalens.params import read_params
    from hexalens.stages import files

    if name not in STAGES:
        raise HexalensError(f"there is no stage {name!r}")
    params = read_params(files.PARAMS)
    importlib.import_module(f"hexalens.stages.{name}").run(params, *(arguments or []))


def main() -> None:
    try:
        app()
    except (HexalensError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(1)
