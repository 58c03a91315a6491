import numpy as np

from hexalens.fusion.pairs import MISSING, pair_up


def test_real_pairs_stay_and_the_rest_pair_within_their_species():
    photos, sounds = np.array([0, 0, 0, 1, 3]), np.array([0, 0, 1, 1, 2])
    partners = np.array([2, MISSING, MISSING, MISSING, MISSING])
    pairs = pair_up(photos, sounds, partners, np.random.default_rng(0)).tolist()
    assert sorted(pairs) == [[MISSING, 4], [0, 1], [1, 1], [2, 0], [3, 2], [3, 3], [4, MISSING]]


def test_a_spare_sound_borrows_a_photo_from_a_real_pair():
    pairs = pair_up(
        np.array([0]), np.array([0, 0]), np.array([0, MISSING]), np.random.default_rng(0)
    )
    assert pairs.tolist() == [[0, 0], [0, 1]]
