import numpy as np
import pytest
import torch
from scipy.special import softmax
from sklearn.svm import SVC

from hexalens.classify.calibration import candidate_floor, fit_temperature
from hexalens.classify.folds import grouped_folds
from hexalens.classify.novelty import known_threshold
from hexalens.classify.training import fit_svm


def clouds(size, classes=4, spread=1.0, seed=0):
    centres = np.random.default_rng(99).normal(size=(classes, 12))
    labels = np.arange(size) % classes
    noise = np.random.default_rng(seed).normal(0, spread, (size, 12))
    return (centres[labels] + noise).astype(np.float32), labels


def fit(features, labels, groups=None, landmarks=2048, costs=(0.1, 1, 10), **more):
    groups = np.arange(len(labels)) if groups is None else groups
    blocks, everyone = [features[:, :5], features[:, 5:]], np.ones(len(labels), bool)
    return fit_svm(
        blocks, labels, groups, everyone, costs=costs, folds=4, landmarks=landmarks, seed=0, **more
    )


def predict(fitted, features):
    return fitted.svm(torch.from_numpy(features)).softmax(dim=1).numpy()


@pytest.mark.parametrize(("classes", "landmarks"), [(2, 2048), (4, 2048), (4, 64)])
def test_it_is_as_accurate_as_svc_and_calibrated(classes, landmarks):
    train, (features, labels) = clouds(700, classes, 1.6), clouds(3000, classes, 1.6, seed=1)
    probabilities = predict(fit(*train, landmarks=landmarks), features)
    accuracy = (probabilities.argmax(axis=1) == labels).mean()
    assert accuracy > SVC().fit(*train).score(features, labels) - 0.03
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.04)


def test_copies_in_a_group_do_not_flatter_out_of_fold_scores():
    features = np.tile(np.random.default_rng(0).normal(size=(80, 12)).astype(np.float32), (3, 1))
    labels = np.tile(np.arange(80) % 4, 3)
    leaky, grouped = (fit(features, labels, groups) for groups in (None, np.arange(240) % 80))
    assert (leaky.out_of_fold.argmax(axis=1) == labels).mean() > 0.8
    assert (grouped.out_of_fold.argmax(axis=1) == labels).mean() < 0.4


def test_c_is_the_one_with_the_least_out_of_fold_loss():
    fitted = fit(*clouds(200, spread=2), costs=(1000, 0.3))
    assert fitted.cost == 0.3
    assert fitted.loss_by_cost[0.3] < fitted.loss_by_cost[1000]


@pytest.mark.parametrize("size", [4, 5, 8])
def test_classes_of_one_or_two_rows_can_be_fitted(size):
    features, labels = clouds(size, spread=0.1)
    probabilities = predict(fit(features, labels), features)
    assert probabilities.argmax(axis=1).tolist() == labels.tolist()
    assert probabilities.max() < 0.99


def test_strangers_are_less_familiar_than_the_threshold():
    fitted = fit(*clouds(300, spread=0.4))
    threshold = known_threshold(fitted.familiarity, 0.95)
    own = torch.from_numpy(clouds(1000, spread=0.4, seed=1)[0])
    strangers = torch.randn(1000, 12, generator=torch.manual_seed(0))
    assert (fitted.svm.familiarity(own) >= threshold).float().mean() == pytest.approx(
        0.95, abs=0.03
    )
    assert (fitted.svm.familiarity(strangers) >= threshold).float().mean() < 0.1


def test_the_gradient_of_a_class_raises_that_class_more_than_any_other_gradient():
    features, labels = clouds(200, spread=0.5)
    svm = fit(features, labels).svm
    between = (features[:4].mean(axis=0) + features[0] / 10)[None]
    start = torch.from_numpy(between).repeat(4, 1)
    steps = torch.cat(svm.gradients(start, torch.arange(4)), dim=1)
    gains = svm(start + 0.01 * steps / steps.norm(dim=1, keepdim=True)) - svm(start)
    assert gains.argmax(dim=0).tolist() == [0, 1, 2, 3]
    assert (gains.diagonal() > 0).all()


def test_folds_keep_groups_whole_and_spread_each_class():
    labels, groups = np.repeat([0, 1, 2], [20, 4, 6]), np.arange(30) // 2
    folds = grouped_folds(labels, groups, 5, seed=0)
    assert (folds[::2] == folds[1::2]).all()
    assert [len(set(folds[labels == c])) for c in range(3)] == [5, 2, 3]


def test_the_temperature_and_candidates_of_known_odds():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (8000, 5))
    labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    assert fit_temperature(logits / 3, labels) == pytest.approx(1 / 3, rel=0.05)
    probabilities = softmax(logits, axis=1)
    floor = candidate_floor(probabilities[:4000], labels[:4000], 0.9)
    covered = probabilities[np.arange(4000, 8000), labels[4000:]] >= floor
    assert covered.mean() == pytest.approx(0.9, abs=0.02)
    assert candidate_floor(probabilities[:8], labels[:8], 0.9) == 0


def test_doubted_rows_calibrate_but_do_not_teach():
    features, labels = clouds(300, spread=0.3)
    doubted = (labels == 0) & (np.arange(300) > 60)
    wrong = np.where(doubted, 1, labels)
    fitted = fit(features, wrong, doubted=doubted)
    assert (fit(features, wrong).out_of_fold[doubted].argmax(axis=1) == 1).any()
    assert (fitted.out_of_fold[doubted].argmax(axis=1) == 0).all()
    assert fitted.scorable[doubted].all()
