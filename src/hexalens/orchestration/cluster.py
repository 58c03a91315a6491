"""Shards of a stage's rows as Prefect tasks on Ray. Each runs the stage's own `compute`."""

import importlib.util
import logging
import math
import os
import tempfile
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hexalens.data.media import require_unchanged
from hexalens.data.prefetch import batched
from hexalens.errors import HexalensError, PassingError
from hexalens.fingerprints import fingerprint
from hexalens.orchestration.servers import HOST, some_prefect_server
from hexalens.params import BATCH_SIZES
from hexalens.progress import say
from hexalens.stages.shards import Compute
from hexalens.store import Record

_LARGEST_SHARD = 256
_SHARD_CODE = ("photo.extraction", "sound.extraction")


def on_ray(address: str, compute: Compute, title: str, gpu: bool) -> Compute:
    def spread(items: list[Any]) -> Iterator[list[Record]]:
        if not importlib.util.find_spec("prefect_ray"):
            raise HexalensError("params.yaml sets `ray`, which needs Hexalens's ray extra")
        with some_prefect_server(Path()) as own:
            _connect(address)
            _require_prefect_in_reach(address)
            if own:
                own.wait()
            yield from _shard_flow(compute, items, gpu).with_options(flow_run_name=title)()

    return spread


def _connect(address: str) -> None:
    if address == "local":  # Ray would otherwise listen on the machine's network address.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    own = {"include_dashboard": False, "_node_ip_address": HOST} if address == "local" else {}
    try:
        ray.init(
            address,
            logging_level=logging.ERROR,
            log_to_driver=False,
            ignore_reinit_error=True,
            **own,  # type: ignore[arg-type]
        )
    except (ConnectionError, ValueError) as error:
        raise PassingError(f"cannot join Ray at {address}: {error}") from None


def _require_prefect_in_reach(address: str) -> None:
    import ray

    elsewhere = address.startswith("ray://") or sum(node["Alive"] for node in ray.nodes()) > 1
    if elsewhere and urlsplit(os.environ["PREFECT_API_URL"]).hostname in (HOST, "localhost"):
        raise HexalensError(
            "Ray's other machines report to Prefect, and cannot reach it on this one's loopback; "
            "set PREFECT_API_URL to a server that they can reach (see docs/team.md)"
        )


def _shard_flow(compute: Compute, items: list[Any], gpu: bool) -> Any:
    import ray
    from prefect import flow, task
    from prefect.cache_policies import NO_CACHE
    from prefect_ray import RayTaskRunner
    from prefect_ray.context import remote_options

    resources = ray.cluster_resources()
    gpu = gpu and "GPU" in resources
    workers = int(resources["GPU" if gpu else "CPU"])
    # Whole batches, so that each row has the neighbours, and the rounding, of the local path.
    batch = BATCH_SIZES["cuda" if gpu else "cpu"]
    size = min(math.ceil(len(items) / (4 * workers * batch)) * batch, _LARGEST_SHARD)
    say(f"Ray: {math.ceil(len(items) / size)} shards over {workers} {'GPUs' if gpu else 'cores'}")
    run = task(name="shard", cache_policy=NO_CACHE, persist_result=False)(_Shard.run)

    @flow(name="shards", task_runner=RayTaskRunner())
    def shards() -> Iterator[list[Record]]:
        pending: deque[Any] = deque()
        # Ray runs a shard again if its worker dies. A worker is kept, and with it its backbone.
        with remote_options(num_gpus=int(gpu), max_calls=0, max_retries=3):
            for part in batched(items, size):
                pending.append(run.submit(_Shard(compute, part)))
                if len(pending) > 2 * workers:
                    yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    return shards


class _Shard:
    """Some items with their files' bytes, since a worker need not see the study's disk."""

    def __init__(self, compute: Compute, items: list[Any]) -> None:
        self.compute, self.items = compute, items
        self.code = [fingerprint(module) for module in _SHARD_CODE]
        paths = {item.digest: item.path for item in items}
        self.files = {digest: path.read_bytes() for digest, path in paths.items()}
        for digest, path in paths.items():
            require_unchanged(path, digest)

    def run(self) -> list[Record]:
        if self.code != [fingerprint(module) for module in _SHARD_CODE]:
            raise HexalensError("a Ray worker has another version of Hexalens; install the same")
        with tempfile.TemporaryDirectory() as scratch:
            for digest, content in self.files.items():
                Path(scratch, digest).write_bytes(content)
            here = [replace(item, path=Path(scratch, item.digest)) for item in self.items]
            return [record for batch in self.compute(here) for record in batch]
