"""Cross-validation folds that keep a group, and so its augmented copies, on one side."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def grouped_folds(labels: ArrayLike, groups: ArrayLike, count: int, seed: int) -> NDArray[np.intp]:
    """Give each row a fold in `range(count)`.

    Groups are shuffled and then dealt out class by class, so that a class with two groups is
    already in the training part of every fold. Folds may be empty when groups are few.
    """
    _, first_row, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    shuffle = np.random.default_rng(seed).permutation(len(first_row))
    dealt = np.lexsort((shuffle, np.asarray(labels)[first_row]))
    return (np.argsort(dealt) % count)[group_of_row]
