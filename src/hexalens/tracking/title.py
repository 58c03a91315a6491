"""The study's `champion/` folder, which git and DVC carry to colleagues. No MLflow is imported.

It holds the champion's `model/`, the artifacts of its `run/`, and a `Title`. The registry's
folder notes the title that the two last agreed on, which tells which of them has changed since.
"""

import json
from pathlib import Path

from pydantic import BaseModel

from hexalens.errors import InputError
from hexalens.tracking.location import Location

FOLDER = Path("champion")
FILE = FOLDER / "title.json"
FORMAT = 1


class Title(BaseModel):
    format: int = FORMAT
    version: int
    digest: str
    pinned: bool
    reason: str
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float]


class Agreement(BaseModel):
    title: Title
    version: int
    """Its number in this registry."""
    model: Path
    """Its folder, from the study's."""


def read_title(study: Path) -> Title | None:
    if not (study / FILE).exists():
        return None
    try:
        content = json.loads((study / FILE).read_bytes())
        if content["format"] != FORMAT:
            reason = f"has format {content['format']}, not {FORMAT}; it needs a newer Hexalens"
            raise InputError(study / FILE, reason)
        return Title.model_validate(content)
    except (ValueError, LookupError, TypeError):
        raise InputError(study / FILE, "damaged; `dvc checkout champion` restores it") from None


def agreement_file(where: Location) -> Path:
    return where.folder / f"champion-of-{where.name}.json"


def read_agreement(where: Location) -> Agreement | None:
    path = agreement_file(where)
    if not (path.exists() and where.database.exists()):
        return None
    return Agreement.model_validate_json(path.read_bytes())


def plain_champion(where: Location) -> tuple[Path, int] | None:
    """The champion's folder and number, unless it takes MLflow to find them."""
    title, agreed = read_title(where.study), read_agreement(where)
    if where.server:
        return None
    if title and (not agreed or agreed.title != title):
        return where.study / FOLDER / "model", title.version
    alias = "SELECT version FROM registered_model_aliases WHERE name = ? AND alias = 'champion'"
    if agreed and where.query(alias, where.name) == [(agreed.version,)]:
        return where.study / agreed.model, agreed.version
    return None
