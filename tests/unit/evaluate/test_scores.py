import numpy as np
import pytest

from hexalens.evaluate.gallery import choose
from hexalens.evaluate.metrics import score
from hexalens.evaluate.paired import paired_interval
from hexalens.evaluate.reliability import calibration_error, error_by_chance
from hexalens.model.answer import Answer


def answer(ranking, confidence=0.5):
    return Answer(ranking[0], confidence, True, tuple(ranking[:2]), dict.fromkeys(ranking, 0.1))


def test_scores_worked_out_by_hand():
    answers = [answer(ranking) for ranking in ("abcdef", "abcdef", "bacdef", "acdefb")]
    scores = score(list("aabb"), answers, unseen=[False, False, True, True])
    assert scores.summary == pytest.approx(
        {
            "accuracy": 0.75,
            "accuracy_low": 0.3006,
            "accuracy_high": 0.9544,
            "macro_precision": (2 / 3 + 1) / 2,
            "macro_recall": 0.75,
            "macro_f1": (0.8 + 2 / 3) / 2,
            "top5": 0.75,
            "coverage": 0.75,
            "candidates": 2,
            "ece": 0.25,
            "ece_by_chance": 0.5,
            "known": 1,
            "unseen_accuracy": 0.5,
            "files": 4,
            "unseen_files": 2,
        },
        abs=1e-4,
    )
    assert scores.confusion.to_numpy().tolist() == [[2, 0], [1, 1]]


def test_the_gallery_opens_with_the_most_confident_mistakes():
    given = [("a", 0.99), ("b", 0.6), ("b", 0.9), ("a", 0.95), ("b", 0.5), ("a", 0.3)]
    answers = [answer(label, confidence) for label, confidence in given]
    assert choose(list("aaaabb"), answers, 4) == [2, 1, 0, 4]
    assert choose(list("aaaabb"), answers, 9) == [2, 1, 5, 0, 4, 3]


def test_ece_tells_an_overconfident_model_from_chance():
    random = np.random.default_rng(0)
    confidence, luck = random.uniform(0.2, 1, 500), random.random(500)
    by_chance = error_by_chance(confidence)
    assert calibration_error(confidence, luck < confidence) < by_chance < 0.07
    assert calibration_error(confidence, luck < confidence - 0.15) > 2 * by_chance


def test_a_paired_interval_counts_only_the_inputs_that_differ():
    assert paired_interval(20, 5, 500) == pytest.approx((0.0102, 0.0496), abs=5e-4)
    low, high = paired_interval(0, 0, 10)
    assert low == -high < 0
