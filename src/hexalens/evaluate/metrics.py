"""How well a set of answers agrees with the labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_fscore_support

from hexalens.evaluate.reliability import bins, calibration_error, error_by_chance
from hexalens.model.answer import Answer


@dataclass(frozen=True)
class Scores:
    summary: dict[str, Any]
    per_class: pd.DataFrame
    """precision, recall, f1 and files, for each class that is a label or an answer."""
    confusion: pd.DataFrame
    """Counts, with a row for each label and a column for each answer."""
    reliability: pd.DataFrame


def score(labels: Sequence[str], answers: Sequence[Answer], unseen: Sequence[bool]) -> Scores:
    """`unseen` marks the files that have no near-copy, and none of their group, in train."""
    actual, predicted = np.array(labels), np.array([answer.label for answer in answers])
    right = actual == predicted
    classes = np.union1d(actual, predicted)
    measures = precision_recall_fscore_support(actual, predicted, labels=classes, zero_division=0)
    names = ("precision", "recall", "f1", "files")
    per_class = pd.DataFrame(dict(zip(names, measures, strict=True)), index=classes)
    interval = binomtest(int(right.sum()), len(right)).proportion_ci(0.95, method="wilson")
    confidence = np.array([answer.confidence for answer in answers])
    pairs = list(zip(labels, answers, strict=True))

    shares = {
        "accuracy": right.mean(),
        "accuracy_low": interval.low,
        "accuracy_high": interval.high,
        **{f"macro_{name}": per_class[name].mean() for name in names[:3]},
        "top5": np.mean([label in list(answer.probabilities)[:5] for label, answer in pairs]),
        "coverage": np.mean([label in answer.candidates for label, answer in pairs]),
        "candidates": np.mean([len(answer.candidates) for answer in answers]),
        "ece": calibration_error(confidence, right),
        "ece_by_chance": error_by_chance(confidence),
        "known": np.mean([answer.known for answer in answers]),
    }
    if answers[0].coverage:
        shares["stated_coverage"] = answers[0].coverage
    if answers[0].photo_label and answers[0].sound_label:
        shares["photo_alone"] = np.mean([label == answer.photo_label for label, answer in pairs])
        shares["sound_alone"] = np.mean([label == answer.sound_label for label, answer in pairs])
    counts = {"files": len(right)}
    if any(unseen) and not all(unseen):
        shares["unseen_accuracy"] = right[np.array(unseen)].mean()
        counts["unseen_files"] = int(sum(unseen))
    confusion = pd.crosstab(actual, predicted).reindex(classes, columns=classes, fill_value=0)
    summary = {name: round(float(share), 4) for name, share in shares.items()} | counts
    return Scores(summary, per_class.astype({"files": int}), confusion, bins(confidence, right))
