"""Which training photos get augmented copies, and by which recipe."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hexalens.data.media import draw

_MOST_COPIES = 4
"""Of one photo. More would only teach the classifier that photo."""


def plan_copies(
    contents: Sequence[str], labels: Sequence[str], extra: float, seed: int
) -> list[tuple[int, int]]:
    """(row, copy number) for at most `extra` times as many copies as there are rows.

    The smallest classes are lifted to a common level, never above the largest class. A class
    takes its photos in an order set by their content, so most copies outlast new photos.
    """
    rows_by_class = defaultdict(list)
    for row in sorted(range(len(labels)), key=lambda row: draw(seed, contents[row])):
        rows_by_class[labels[row]].append(row)
    sizes = np.array([len(rows) for rows in rows_by_class.values()])
    levels = np.arange(sizes.max() + 1)[:, None]
    lifts = np.clip(levels - sizes, 0, _MOST_COPIES * sizes)
    affordable = lifts[lifts.sum(axis=1) <= extra * len(labels)][-1]
    return [
        (rows[turn % len(rows)], 1 + turn // len(rows))
        for rows, lift in zip(rows_by_class.values(), affordable, strict=True)
        for turn in range(lift)
    ]


def recipe(content: str, copy: int, methods: Sequence[str], seed: int) -> str:
    """A seed and one to three of `methods`, set by the photo's content and the copy's number."""
    strengths = draw(seed, content, copy)
    random = np.random.default_rng([strengths, 1])
    count = min(int(random.integers(1, 4)), len(methods))
    return " ".join([str(strengths), *sorted(random.choice(sorted(methods), count, replace=False))])
