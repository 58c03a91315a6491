"""Messages and progress, on standard error so that standard output stays data."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from datetime import timedelta
from typing import TypeVar

T = TypeVar("T")

_LOG_EVERY_SECONDS = 10


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def track(
    items: Iterable[T],
    description: str,
    total: int | None = None,
    size: Callable[[T], int] = lambda _: 1,
) -> Iterator[T]:
    """Yield `items` under a bar on a terminal, or with a line now and then in a log.

    Where the items are batches, `size` tells how much of the `total` each one is.
    """
    if total is None and isinstance(items, Sized):
        total = len(items)
    show = _with_bar if sys.stderr.isatty() else _with_lines
    return show(items, description, total, size)


def _with_bar(
    items: Iterable[T], description: str, total: int | None, size: Callable[[T], int]
) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        bar = bars.add_task(description, total=total)
        for item in items:
            yield item
            bars.advance(bar, size(item))


def _with_lines(
    items: Iterable[T], description: str, total: int | None, size: Callable[[T], int]
) -> Iterator[T]:
    started = logged = time.monotonic()
    done = 0
    for item in items:
        yield item
        done += size(item)
        now = time.monotonic()
        if now - logged < _LOG_EVERY_SECONDS:
            continue
        logged = now
        if total:
            left = timedelta(seconds=round((now - started) * (total - done) / done))
            say(f"{description}: {done} of {total}, {left} left")
        else:
            say(f"{description}: {done}")


def read_progress(line: str) -> tuple[str, float] | None:
    """The description and the percentage done, if `line` is one of those that `track` logs."""
    found = re.fullmatch(r"(.+): (\d+) of (\d+), .+ left", line)
    return (found[1], min(100 * int(found[2]) / int(found[3]), 100)) if found else None
