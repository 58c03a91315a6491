"""`hexalens compare`: versions side by side."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from mlflow.entities import RunData
from mlflow.entities.model_registry import ModelVersion

from hexalens.api import in_registry
from hexalens.errors import InputError
from hexalens.evaluate.paired import Paired, pair_up_tests
from hexalens.model import manifest
from hexalens.tracking.champion import champion_of, open_registry
from hexalens.tracking.registry import CHAMPION, Registry

_LATEST = 3
_INPUTS = ("photo", "sound", "both")
_FIGURES = {"accuracy": ".3f", "macro_f1": ".3f", "files": ".0f", "latency_ms": ".0f"}


@dataclass(frozen=True)
class _Entry:
    name: str
    aliases: str
    run: RunData
    predictions: pd.DataFrame


def compare(refs: Sequence[str]) -> str:
    """The first is the baseline. Without any: the champion, then the latest versions."""
    found = [_find(ref) for ref in refs]
    registry = found[0][0] if found else _find("")[0]
    champion = champion_of(registry)
    if len(found) < 2:
        latest = [] if found else [str(v.version) for v in registry.versions()[-_LATEST:]]
        first = [f"@{CHAMPION}"] if champion else []
        found = [*((registry, registry.find(ref)) for ref in [*first, *latest]), *found]
    distinct = {(r.uri, version.name, int(version.version)): (r, version) for r, version in found}
    several = len({key[:2] for key in distinct}) > 1
    entries = [_entry(*each, several) for each in distinct.values()]

    lines = [_table(entries)]
    if any(entry.run.tags["synthetic"] == "true" for entry in entries):
        lines += ["", "These figures are from synthetic data."]
    for entry in entries[1:]:
        lines += ["", f"{entry.name} against {entries[0].name}", *_against(entries[0], entry)]
    if champion:
        pinned = ", pinned" if champion.pinned else ""
        lines += ["", f"@champion is version {champion.version}{pinned}: {champion.reason}."]
    return "\n".join(lines)


def _find(ref: str) -> tuple[Registry, ModelVersion]:
    """The empty reference is the latest version."""
    if ref and (Path(ref) / manifest.FILE).exists():
        registry = open_registry(in_registry("@champion")[0])
        if version := registry.with_digest(manifest.model_digest(Path(ref))):
            return registry, version
        raise InputError(ref, "not a version in this study's registry, so it has no scores here")
    study, reference = in_registry(ref or "@latest")
    registry = open_registry(study)
    versions = [] if ref else registry.versions()
    return registry, versions[-1] if versions else registry.find(reference)


def _entry(registry: Registry, version: ModelVersion, with_study: bool) -> _Entry:
    run = registry.latest_run(version)
    with tempfile.TemporaryDirectory() as scratch:
        file = registry.client.download_artifacts(run.info.run_id, "predictions.csv", scratch)
        predictions = pd.read_csv(file, dtype=str, na_filter=False)
    return _Entry(
        name=f"{registry.location.study.name} " * with_study + f"version {version.version}",
        aliases=" ".join(f"@{alias}" for alias in version.aliases),
        run=run.data,
        predictions=predictions,
    )


def _table(entries: list[_Entry]) -> str:
    rows = {"": [entry.aliases for entry in entries]}
    for tag, length in (("profile", 8), ("data_hash", 8), ("code_version", 20)):
        rows[tag] = [entry.run.tags[tag][:length] for entry in entries]
    figures = {f"{kind}_{name}": form for kind in _INPUTS for name, form in _FIGURES.items()}
    figures |= {f"{part}_fit_out_of_fold_accuracy": ".3f" for part in ("svm", "sound")}
    for name, form in (figures | {"size_mb": ".0f"}).items():
        values = [entry.run.metrics.get(name) for entry in entries]
        if any(value is not None for value in values):
            rows[name] = ["-" if value is None else format(value, form) for value in values]
    for key in sorted({key for entry in entries for key in entry.run.params} - {"profile"}):
        if len(set(settings := [entry.run.params.get(key, "-") for entry in entries])) > 1:
            rows[key] = [setting.replace("'", "") for setting in settings]
    table = pd.DataFrame(rows, index=[entry.name for entry in entries]).T
    return table.to_string(max_colwidth=None)


def _against(baseline: _Entry, entry: _Entry) -> Iterator[str]:
    for kind in _INPUTS:
        first, second = (e.predictions[e.predictions["input"] == kind] for e in (baseline, entry))
        if len(first) or len(second):
            yield from _in_words(kind, pair_up_tests(first, second))


def _in_words(kind: str, paired: Paired) -> Iterator[str]:
    if not paired.shared:
        yield f"  {kind}: the test sets differ and share no input, so they cannot be compared"
        return
    low, high = paired.interval
    yield (
        f"  {kind}: accuracy {paired.difference:+.3f} (95% interval {low:+.3f} to {high:+.3f}) "
        f"on the same {paired.shared} test inputs" + ", which may be chance" * (low <= 0 <= high)
    )
    if paired.apart:
        yield f"    The test sets differ: {paired.apart} inputs are in only one, and are left out."
    for title, sign in (("Gained", 1), ("Lost", -1)):
        changed = [f"{name} {n:+d}" for name, n in paired.by_class.items() if n * sign > 0]
        if changed:
            yield f"    {title}: {', '.join(changed[::sign])}"
