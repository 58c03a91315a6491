"""Digests of Hexalens's own code, so that a change to it re-runs what it affects, and only that."""

import ast
import hashlib
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parent

_NO_EFFECT_ON_RESULTS = {
    "commands", "drafts", "errors", "fingerprints", "params", "profiles", "progress",
    "stages.shards", "store",
}  # fmt: skip


@cache
def fingerprint(module: str) -> str:
    """Covers `module` (such as `stages.svm`), its template, and all that it imports from here."""
    digest = hashlib.sha256()
    for name in sorted(imported_by(module)):
        source = _source(name)
        for path in filter(Path.exists, (source, source.with_suffix(".html"))):
            digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:32]


def imported_by(module: str) -> set[str]:
    reached: set[str] = set()
    waiting = [module]
    while waiting:
        if (name := waiting.pop()) not in reached | _NO_EFFECT_ON_RESULTS:
            reached.add(name)
            waiting += _imports(name)
    return reached


@cache
def _imports(module: str) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(_source(module).read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    ours = [name.removeprefix("hexalens.") for name in names if name.startswith("hexalens.")]
    return [name for name in ours if _source(name).is_file()]


def _source(module: str) -> Path:
    return PACKAGE.joinpath(*module.split(".")).with_suffix(".py")
