"""Our SVM beside scikit-learn's SVC: accuracy on a study's features, and time on synthetic ones.

    python benchmarks/svm.py STUDY [ROWS]

Both get the same kernel and balanced classes, and choose C on the same grouped folds of the
training photos.
"""

import os
import sys
from timeit import timeit

import numpy as np
import pandas as pd
import torch
from sklearn.svm import SVC

from hexalens.classify.folds import grouped_folds
from hexalens.classify.least_squares import LeastSquares, choose_landmarks
from hexalens.classify.svm import rbf, to_sphere
from hexalens.classify.training import fit_svm
from hexalens.params import read_params
from hexalens.stages import files

os.chdir(sys.argv[1])
params = read_params(files.PARAMS)
settings = {"folds": params.svm.folds, "landmarks": params.svm.landmarks, "seed": params.seed}
rows = pd.read_parquet(files.SHOT_LABELS).reset_index(drop=True).query("split == 'train'")
blocks = [np.load(path)[rows.index].astype(np.float32) for path in files.feature_blocks(params)]
widths = [block.shape[1] for block in blocks]


def points_of(blocks):
    features = torch.from_numpy(np.concatenate(blocks, axis=1))
    return to_sphere(features, features.mean(dim=0), widths)


labels, groups = pd.factorize(rows["label"])[0], rows["cluster"].to_numpy(str)
original = rows["original"].to_numpy()
ours = fit_svm(blocks, labels, groups, original, costs=params.svm.C, **settings).out_of_fold
kernel = rbf(points_of(blocks) @ points_of(blocks).T).numpy()
folds, theirs = grouped_folds(labels, groups, params.svm.folds, params.seed), []
for cost in params.svm.C:
    answers = np.zeros_like(labels)
    for held in (folds == fold for fold in np.unique(folds)):
        svc = SVC(C=cost, kernel="precomputed", class_weight="balanced")
        svc.fit(kernel[~held][:, ~held], labels[~held])
        answers[held] = svc.predict(kernel[held][:, ~held])
    theirs.append((answers == labels)[original].mean())
accuracy = (ours.argmax(axis=1) == labels)[original].mean()
print(f"Out of fold on {original.sum()} photos: ours {accuracy:.3f}, SVC {max(theirs):.3f}")

count, random = int(sys.argv[2]) if sys.argv[2:] else 12_000, np.random.default_rng(0)
labels = random.integers(102, size=count)
blocks = [
    random.standard_normal((count, w), np.float32)
    + 0.06 * random.standard_normal((102, w), np.float32)[labels]
    for w in widths
]


def one_fit():
    points, targets = points_of(blocks), torch.from_numpy(labels)
    landmarks = points[choose_landmarks(labels, params.svm.landmarks, params.seed)]
    rows = torch.ones(count), torch.zeros(count)
    LeastSquares(lambda a, b: rbf(a @ b.T), points, landmarks, targets, *rows).solve([1 / 6])


fits = {
    "One fit of ours": one_fit,
    "With its folds and calibration": lambda: fit_svm(
        blocks, labels, np.arange(count), np.ones(count, bool), costs=[3], **settings
    ),
    "One fit of SVC": lambda: SVC(C=3, gamma=0.5, class_weight="balanced", cache_size=2000).fit(
        points_of(blocks), labels
    ),
}
print(f"On {count} synthetic rows of 102 classes")
for name, fit in fits.items():
    print(f"{name}: {timeit(fit, number=1):.1f} s", flush=True)
