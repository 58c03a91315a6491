"""Running experiments on the study in the working folder."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from hexalens.data.spreadsheets import write_csv
from hexalens.errors import HexalensError
from hexalens.evaluate.intervals import Samples, estimate
from hexalens.experiments import ablations, accuracy, locators, photo_evidence, sound_evidence
from hexalens.experiments.bench import Bench, UnsuitedError
from hexalens.model.manifest import FILE, model_digest
from hexalens.model.predictor import Model
from hexalens.params import read_params
from hexalens.progress import say
from hexalens.stages import files
from hexalens.tracking.champion import open_registry
from hexalens.tracking.experiments import log_experiment
from hexalens.turns import turn

_EXPERIMENTS: dict[str, tuple[Callable[[Bench], Samples], int]] = {
    "heatmaps": (photo_evidence.heatmaps, 200),
    "deletion": (photo_evidence.deletion, 24),
    "sanity": (photo_evidence.sanity, 24),
    "sound-deletion": (sound_evidence.sound_deletion, 100),
    "views": (accuracy.views, 2000),
    "regions": (accuracy.regions, 2000),
    "cam-methods": (locators.cam_methods, 100),
    "selection": (locators.selection, 100),
    "stability": (locators.stability, 24),
    "ablations": (ablations.ablations, 200),
}
"""Each with the size of its subsample."""


def examine(names: Sequence[str], side: str, most: int | None, seeds: int) -> None:
    """With no names, all that the study's data allow."""
    if unknown := [name for name in names if name not in _EXPERIMENTS]:
        raise HexalensError(f"there is no experiment {unknown[0]!r}; use {', '.join(_EXPERIMENTS)}")
    params = read_params(files.PARAMS)
    with turn(Path()):
        registry, trained = open_registry(Path()), (files.MODEL / FILE).exists()
        version = registry.with_digest(model_digest(files.MODEL)) if trained else None
        settings = {key: str(value) for key, value in params.flat().items()}.items()
        if not version or not settings <= registry.latest_run(version).data.params.items():
            raise HexalensError(
                "this study has no model for its params.yaml; run `dvc repro` first"
            )
        model = Model(files.MODEL, params.device)
        mark = " (synthetic data)" * model.manifest.synthetic

        for name in names or _EXPERIMENTS:
            experiment, size = _EXPERIMENTS[name]
            try:
                table = estimate(experiment(Bench(params, model, side, most or size, seeds)))
            except UnsuitedError as error:
                if names:
                    raise HexalensError(f"{name} cannot run: {error}") from None
                say(f"Skipped {name}: {error}.")
                continue
            path = files.EXPERIMENTS / f"{name}-{side}{'-synthetic' * bool(mark)}.csv"
            path.parent.mkdir(exist_ok=True)
            write_csv(path, list(table), table.astype(object).fillna("").to_numpy().tolist())
            chosen = {"side": side, "most": most or size, "seeds": seeds}
            log_experiment(registry, version, name, chosen, table, path)
            print(f"\n{name}, version {version.version}{mark}; also in {path}\n{_shown(table)}")


def _shown(table: pd.DataFrame) -> str:
    """A block for each measure."""
    blocks = table.sort_values(
        "measure", key=lambda c: pd.Series(pd.factorize(c)[0]), kind="stable"
    )
    indexed = blocks.set_index(["measure", "variant"])
    return indexed.to_string(na_rep="", float_format="{:.3f}".format, index_names=False)
