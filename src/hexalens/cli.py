"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

import atexit
import gc
import importlib
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from hexalens.errors import HexalensError
from hexalens.profiles import Device, Profile
from hexalens.progress import say
from hexalens.stages import STAGES

app = typer.Typer(
    help="Explainable insect recognition from photos and sound.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


Ref = Annotated[
    str, Option(metavar="REF", help="A study, a model folder or models:/hexalens@champion.")
]
Species = Annotated[
    str | None,
    Option(metavar="LIST", help="Answer only with these: a checklist file, or names and commas."),
]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="NAME=HEADER", help="A table's own header, as in label=Art."),
]


def _renames(columns: list[str] | None) -> dict[str, str]:
    from hexalens.data.tables import HEADERS

    pairs = [column.partition("=")[::2] for column in columns or []]
    if not all(name in HEADERS and header for name, header in pairs):
        raise HexalensError(f"--column takes NAME=HEADER, with a name of {', '.join(HEADERS)}")
    return dict(pairs)


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    data: Annotated[
        list[Path] | None,
        Option(
            help="A folder or table of labelled files; may repeat. Default: a synthetic sample."
        ),
    ] = None,
    boxes: Annotated[
        Path | None, Option(help="A table or Pascal VOC folder of boxes, for scoring heatmaps.")
    ] = None,
    columns: Columns = None,
    profile: Annotated[Profile | None, Option(help="A preset of params.yaml.")] = None,
    in_place: Annotated[
        bool, Option("--in-place", help="Read the data where they lie, and keep no copy.")
    ] = False,
) -> None:
    """Make a study, which `dvc repro` then trains."""
    from hexalens.study import init_study

    init_study(folder, data or [], boxes, profile, in_place, _renames(columns))


@app.command()
def add(
    sources: Annotated[
        list[Path], Argument(help="Folders or tables, such as a predictions CSV that you edited.")
    ],
    study: Annotated[Path, Option(metavar="DIR", help="The study's folder.")] = Path(),
) -> None:
    """Copy more labelled files into a study."""
    from hexalens.study import add_sources

    add_sources(study, sources)


@app.command()
def predict(
    paths: Annotated[
        list[Path], Argument(help="Files, folders, or tables with photo and sound columns.")
    ],
    model: Ref = ".",
    out: Annotated[Path | None, Option(help="The CSV to write. Default: standard output.")] = None,
    heatmaps: Annotated[Path | None, Option(help="A folder for each answer's evidence.")] = None,
    detections: Annotated[
        Path | None, Option(help="A CSV of when each species sings, with Raven and Audacity files.")
    ] = None,
    summary: Annotated[
        Path | None, Option(help="A CSV of counts by site, date and species.")
    ] = None,
    species: Species = None,
    columns: Columns = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace earlier results.")] = False,
    exact: Annotated[
        bool, Option("--exact", help="Draw sound maps by Integrated Gradients, not the decoder.")
    ] = False,
    device: Device = "auto",
) -> None:
    """Name the species in each input, one row each. Run it again to resume."""
    from hexalens.api import load
    from hexalens.predictions.batch import Outputs, predict_files
    from hexalens.predictions.inputs import gather

    outputs = Outputs(out, heatmaps, detections, summary)
    outputs.require_free(paths, overwrite)
    inputs = gather(paths, _renames(columns), without=heatmaps)
    loaded = load(model, device=device, species=species)
    if not predict_files(loaded, inputs, outputs, exact=exact, overwrite=overwrite):
        raise typer.Exit(1)


@app.command()
def serve(
    model: Ref = ".",
    host: Annotated[
        str, Option(help="Any address but loopback needs HEXALENS_TOKEN in the environment.")
    ] = "127.0.0.1",
    port: int = 8000,
    max_mb: Annotated[int, Option(min=1, help="The largest request, in megabytes.")] = 100,
    species: Species = None,
    device: Device = "auto",
) -> None:
    """Serve a model as a web page and a REST endpoint, until Ctrl-C."""
    from hexalens.api import load
    from hexalens.serve.guard import Rules

    rules = Rules.for_host(host, max_mb)
    from hexalens.serve.server import serve

    serve(load(model, device=device, species=species), host, port, rules)


@app.command()
def run(
    settings: Annotated[
        list[str] | None,
        Option("--set", "-S", metavar="KEY=VALUE", help="Change params.yaml first; may repeat."),
    ] = None,
    sweep: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B", help="Try each value and leave the study as it is; may repeat."),
    ] = None,
) -> None:
    """Train this study as one Prefect flow run. The result is that of `dvc repro`."""
    from hexalens.orchestration.commands import run_flow

    run_flow(settings or [], sweep or [])


@app.command()
def ui(prefect_port: int = 4200, mlflow_port: int = 5000) -> None:
    """Serve this study's Prefect and MLflow pages on this machine, until Ctrl-C."""
    from hexalens.orchestration.commands import serve_ui

    serve_ui(prefect_port, mlflow_port)


@app.command()
def examine(
    names: Annotated[
        list[str] | None,
        Argument(
            metavar="[NAME]...",
            help="heatmaps, deletion, sanity, sound-deletion, views, regions, cam-methods, "
            "selection, stability or ablations. Default: all that the data allow.",
        ),
    ] = None,
    side: Annotated[
        Literal["test", "val"], Option(help="The held-out files to use. Tune on val.")
    ] = "test",
    most: Annotated[
        int | None, Option(min=2, help="Files or pairs in each. Default: each one's own.")
    ] = None,
    seeds: Annotated[int, Option(min=1, help="Trainings of each ablation.")] = 3,
) -> None:
    """Test this study's heatmaps and repeat the papers' experiments. Each takes minutes."""
    from hexalens.experiments.command import examine

    examine(names or [], side, most, seeds)


@app.command()
def compare(
    refs: Annotated[
        list[str] | None,
        Argument(metavar="[REF]...", help="Such as 3 or @challenger. The first is the baseline."),
    ] = None,
) -> None:
    """Show registered versions side by side. Default: the champion and the latest."""
    from hexalens.versions.compare import compare

    print(compare(refs or []))


@app.command()
def promote(
    version: Annotated[int | None, Argument(help="A registered version's number.")] = None,
    unpin: Annotated[bool, Option("--unpin", help="Let new versions win the title again.")] = False,
) -> None:
    """Make a version this study's champion, and pin it there. This is also the rollback."""
    from hexalens.versions.promote import promote

    if version is None and not unpin:
        raise HexalensError("name a version, or add --unpin")
    promote(Path(), version, pinned=not unpin)


@app.command()
def export(
    ref: Annotated[str, Argument(help="A study, or a version such as 3 or @champion.")],
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Write a model folder that someone else can predict with, offline."""
    from hexalens.versions.export import export

    export(ref, folder)


@app.command(hidden=True)
def stage(name: str, arguments: Annotated[list[str] | None, Argument()] = None) -> None:
    """Run one stage of dvc.yaml. DVC calls this."""
    from hexalens.params import read_params
    from hexalens.stages import files
    from hexalens.turns import join_run

    if name not in STAGES:
        raise HexalensError(f"there is no stage {name!r}")
    join_run(Path())
    params = read_params(files.PARAMS)
    if params.ray and name != "check":
        from hexalens.orchestration.cluster import on_ray
        from hexalens.stages.shards import spreader

        spreader.set(partial(on_ray, params.ray))
    importlib.import_module(f"hexalens.stages.{name}").run(params, *(arguments or []))


def main() -> None:
    # A quarter of the time to import torch goes on collecting garbage, of which there is little.
    gc.set_threshold(200_000, 20, 20)
    atexit.register(gc.freeze)
    try:
        app()
    except (HexalensError, OSError) as error:
        say(f"Error: {error}")
        sys.exit(getattr(error, "status", 1))
