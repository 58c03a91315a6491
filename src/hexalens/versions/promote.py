"""`hexalens promote`: the choice of champion by hand."""

from dataclasses import replace
from pathlib import Path

from hexalens.errors import HexalensError
from hexalens.progress import say
from hexalens.tracking.champion import Champion, champion_of, crown, keep_champion, open_registry
from hexalens.turns import turn


def promote(study: Path, version: int | None, pinned: bool) -> None:
    """Without a version, only pin or unpin the champion."""
    with turn(study):
        registry = open_registry(study)
        if version is not None:
            champion = Champion(version, pinned, "it was chosen by hand")
        elif holder := champion_of(registry):
            champion = replace(holder, pinned=pinned)
        else:
            raise HexalensError("there is no champion yet; name a version")
        crown(registry, champion)
        keep_champion(registry)
    if pinned:
        say(f"Version {champion.version} is @champion until you promote another, or add --unpin.")
    else:
        say(f"Version {champion.version} is @champion until a new one is at least as good.")
