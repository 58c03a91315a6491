"""Where the heavy work on rows runs: in this process, unless the command has set a `spreader`."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

from hexalens.store import Record

Compute = Callable[[list[Any]], Iterable[list[Record]]]
"""As `Shelf.fill` takes it. Each item is a dataclass with the `path` and `digest` of a file."""

spreader: ContextVar[Callable[[Compute, str, bool], Compute] | None] = ContextVar(
    "spreader", default=None
)


def shardable(compute: Compute, title: str, *, gpu: bool) -> Compute:
    """`compute` may be called on any part of the items, and on another machine."""
    spread = spreader.get()
    return spread(compute, title, gpu) if spread else compute
