"""Means of several variants over the same items, with 95% intervals."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from scipy.stats import t

Samples = Mapping[str, Mapping[str, Any]]
"""By variant and measure, a value for each item. A variant may stop short of the last items."""


def estimate(samples: Samples) -> pd.DataFrame:
    """A row for each variant and measure. `gain` is over the first variant that has the measure.

    It is taken item by item, so its interval is narrower than the two means' would suggest.
    """
    rows = []
    first: dict[str, pd.Series] = {}
    for variant, measures in samples.items():
        for measure, sample in measures.items():
            values = pd.Series(sample, dtype=float)
            row = {"variant": variant, "measure": measure, "items": values.count()}
            row |= dict(zip(("value", "low", "high"), _mean(values), strict=True))
            if first.setdefault(measure, values) is not values:
                gain = _mean(values - first[measure])
                row |= dict(zip(("gain", "gain_low", "gain_high"), gain, strict=True))
            rows.append(row)
    return pd.DataFrame(rows).round(4)


def _mean(values: pd.Series) -> tuple[float, float, float]:
    reach = t.ppf(0.975, values.count() - 1) * values.sem()
    return values.mean(), values.mean() - reach, values.mean() + reach
