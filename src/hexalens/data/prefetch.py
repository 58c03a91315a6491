"""Reading the next batch of files while the networks work on this one."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def prefetch(load: Callable[[T], R], items: Iterable[T], size: int) -> Iterator[list[R]]:
    """Yield `load(item)` in order, `size` at a time, holding two batches at most."""
    waiting = iter(items)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 16)) as threads:
        loading = [threads.submit(load, item) for item in islice(waiting, size)]
        while loading:
            batch = [future.result() for future in loading]
            loading = [threads.submit(load, item) for item in islice(waiting, size)]
            yield batch


def batched(items: Iterable[T], size: int) -> Iterator[list[T]]:
    waiting = iter(items)
    while batch := list(islice(waiting, size)):
        yield batch
