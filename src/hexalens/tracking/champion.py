"""Which version is champion and why, kept the same in the registry and in `champion/`."""

import json
import shutil
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hexalens.commands import dvc
from hexalens.drafts import write_whole
from hexalens.tracking.registry import CHAMPION, Registry
from hexalens.tracking.runs import RunRecord, log_run
from hexalens.tracking.title import (
    FILE,
    FOLDER,
    Agreement,
    Title,
    agreement_file,
    read_agreement,
    read_title,
)


@dataclass(frozen=True)
class Champion:
    version: int
    pinned: bool
    reason: str


def open_registry(study: Path) -> Registry:
    """The study's registry, with the champion that git and DVC have brought since its last use.

    A team's server is not one clone's to overrule, and takes a champion only if it has none.
    """
    registry = Registry(study)
    where = registry.location
    title, agreed = read_title(where.study), read_agreement(where)
    if not title:
        return registry
    if champion_of(registry) and (where.server or (agreed and agreed.title == title)):
        return registry
    folder = where.study / FOLDER
    artifacts = sorted((folder / "run").iterdir())
    record = RunRecord(title.params, title.tags, title.metrics, artifacts, folder / "model")
    number = int(log_run(registry, record, title.version).version)
    crown(registry, Champion(number, title.pinned, title.reason))
    _agree(registry, title, number)
    return registry


def champion_of(registry: Registry) -> Champion | None:
    if not (number := registry.aliases().get(CHAMPION)):
        return None
    note = registry.client.get_registered_model(registry.name).tags.get(CHAMPION)
    if note and (noted := Champion(**json.loads(note))).version == number:
        return noted
    return Champion(number, True, "it was chosen by hand in MLflow")


def crown(registry: Registry, champion: Champion) -> None:
    registry.find(champion.version)
    registry.client.set_registered_model_tag(registry.name, CHAMPION, json.dumps(asdict(champion)))
    registry.set_alias(CHAMPION, champion.version)


def keep_champion(registry: Registry) -> None:
    """Bring `champion/` and `champion.dvc` up to date with the registry."""
    if not (champion := champion_of(registry)):
        return
    study, version = registry.location.study, registry.find(champion.version)
    standing: dict[str, Any] = {
        "digest": version.tags["model_digest"],
        "pinned": champion.pinned,
        "reason": champion.reason,
    }
    title = read_title(study)
    if not title or title.model_dump(include=set(standing)) != standing:
        run = registry.latest_run(version)
        title = Title(
            version=champion.version,
            **standing,
            params=run.data.params,
            tags={k: v for k, v in run.data.tags.items() if not k.startswith("mlflow.")},
            metrics={k: v for k, v in run.data.metrics.items() if "/" not in k},
        )
        with tempfile.TemporaryDirectory(dir=registry.location.folder) as scratch:
            draft = Path(scratch, FOLDER)
            shutil.copytree(registry.model_folder(version), draft / "model")
            (draft / "run").mkdir()
            registry.client.download_artifacts(run.info.run_id, "", str(draft / "run"))
            Path(scratch, FILE).write_text(title.model_dump_json(indent=2), encoding="utf-8")
            if (study / FOLDER).exists():
                (study / FOLDER).rename(Path(scratch, "former"))
            draft.rename(study / FOLDER)
        _agree(registry, title, champion.version)
        dvc(study, "add", "--quiet", str(FOLDER))


def _agree(registry: Registry, title: Title, number: int) -> None:
    where = registry.location
    if not where.server:
        model = registry.model_folder(registry.find(number)).relative_to(where.study)
        agreed = Agreement(title=title, version=number, model=model)
        write_whole(agreement_file(where), agreed.model_dump_json().encode())
