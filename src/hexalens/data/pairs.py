"""The photos and recordings that a table ties to each other."""

import pandas as pd


def real_pairs(photos: pd.DataFrame, sounds: pd.DataFrame) -> list[tuple[int, int]]:
    """Positions in two sets of manifest rows."""
    photo_of = {pair: row for row, pair in enumerate(photos["pair"]) if pair}
    return [(photo_of[pair], row) for row, pair in enumerate(sounds["pair"]) if pair in photo_of]
