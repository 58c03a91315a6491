from collections import Counter
from typing import get_args

import numpy as np
import pytest

from hexalens.data.drawings import draw_insect
from hexalens.params import Augmentation
from hexalens.photo.augmentation import AUGMENTATIONS, augment
from hexalens.photo.balance import plan_copies, recipe
from hexalens.photo.pixels import squash

PHOTO, _ = draw_insect(3, np.random.default_rng(0))


@pytest.mark.parametrize("name", get_args(Augmentation))
def test_each_of_the_seven_changes_the_photo_the_same_way_every_time(name):
    first, again = (squash(augment(PHOTO, f"5 {name}")).astype(int) for _ in range(2))
    assert (first == again).all()
    assert 0.5 < np.abs(first - squash(PHOTO)).mean() < 70


def test_recipes_combine_the_allowed_methods_by_content_and_copy():
    recipes = [recipe("photo", copy, list(AUGMENTATIONS), 0) for copy in range(40)]
    assert len(set(recipes)) == 40
    assert recipes[3] == recipe("photo", 3, list(AUGMENTATIONS)[::-1], 0)
    assert {len(r.split()) - 1 for r in recipes} == {1, 2, 3}
    assert {name for r in recipes for name in r.split()[1:]} == set(get_args(Augmentation))


def plan(labels, extra=0.25):
    return plan_copies([f"photo {n}" for n in range(len(labels))], labels, extra, seed=0)


def test_the_smallest_classes_are_lifted_within_the_budget():
    labels = "a" * 100 + "b" * 20 + "c" * 10 + "d" * 2
    assert Counter(labels[row] for row, _ in plan(labels)) == {"b": 7, "c": 17, "d": 8}
    assert len(set(plan(labels))) == 32
    assert plan("ab" * 10) == plan(labels, extra=0) == []


def test_copies_outlast_new_photos():
    labels = "a" * 100 + "b" * 20
    assert set(plan(labels)) < set(plan(labels + "a" * 20))
