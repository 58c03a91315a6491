"""Copies of one file that carry different labels."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

OUTVOTED = "outvoted"
"""The side of a training file that is not fitted to, since its copies do not share its label."""

_MOST_OF_A_CLASS = 0.25
"""Beyond this share the class just looks like another, as pinned specimens may, and is kept."""


def outvoted(rows: pd.DataFrame, copies: NDArray[np.intp]) -> NDArray[np.bool_]:
    """The training rows whose label has no more votes than another, among their copies in train.

    No label outside train has a say.
    """
    train, labels = (rows["split"] == "train").to_numpy(), rows["label"].to_numpy(object)
    pairs = copies[train[copies].all(axis=1)]
    own = np.unique(pairs)
    row, voter = np.concatenate([pairs, pairs[:, ::-1], np.column_stack([own, own])]).T
    ballots = pd.DataFrame(
        {"row": row, "label": labels[voter], "same": labels[row] == labels[voter]}
    )
    votes = ballots.value_counts().reset_index()
    most = votes.pivot_table(index="row", columns="same", values="count", aggfunc="max")
    most = most.reindex(columns=[False, True]).fillna(0)
    lost = np.zeros(len(rows), bool)
    lost[most.index[most[False] >= most[True]].to_numpy(int)] = True

    classes = [rows["modality"][train], rows["label"][train]]
    share = pd.Series(lost, rows.index)[train].groupby(classes).transform("mean")
    lost[train] &= (share <= _MOST_OF_A_CLASS).to_numpy()
    return lost
