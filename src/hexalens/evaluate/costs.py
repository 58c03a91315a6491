"""What a model costs to keep and to ask."""

import statistics
import time
from collections.abc import Mapping, Sequence

from hexalens.data.media import visible_files
from hexalens.model.predictor import Model
from hexalens.model.query import Query

_TIMED = 3


def measure_costs(model: Model, queries: Mapping[str, Sequence[Query]]) -> dict[str, float]:
    """The folder's size, and the median time from a file to its answer and map, once loaded."""
    costs = {"size_mb": sum(path.stat().st_size for path in visible_files(model.folder)) / 1e6}
    for kind, examples in queries.items():
        seconds = [_seconds(model, query) for query in [examples[0], *examples[:_TIMED]]]
        costs[f"{kind}_latency_ms"] = 1000 * statistics.median(seconds[1:])
    return {name: round(cost, 1) for name, cost in costs.items()}


def _seconds(model: Model, query: Query) -> float:
    started = time.perf_counter()
    list(model.predict_many([query]))
    return time.perf_counter() - started
