import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.signal import resample_poly
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hexalens.data.conflicts import outvoted
from hexalens.data.duplicates import near_duplicates
from hexalens.data.recordings import Recording, read_recording
from hexalens.data.signatures import same_takes, signature
from hexalens.data.songs import RATE, synthesize
from hexalens.evaluate import findings


def test_near_copies_are_found_across_blocks():
    embeddings = np.random.default_rng(0).normal(size=(600, 64))
    embeddings[[3, 599]] = 2 * embeddings[[1, 20]] + 0.1 * embeddings[[3, 599]]
    assert near_duplicates(embeddings, 0.92)[0].tolist() == [[1, 3], [20, 599]]


def test_a_thousand_copies_stay_one_family_without_every_pair():
    angles = np.random.default_rng(0).normal([0] * 500 + [0.6] * 500 + [0.25], 0.001)
    pairs, _ = near_duplicates(np.column_stack([np.cos(angles), np.sin(angles)]), 0.92)
    graph = coo_array((np.ones(len(pairs)), pairs.T), shape=(1001, 1001))
    assert connected_components(graph, directed=False)[0] == 1
    assert len(pairs) < 35 * 1001


@pytest.mark.parametrize(("name", "rate"), [("a.flac", 48_000), ("a.mp3", RATE), ("a.ogg", RATE)])
def test_one_take_is_found_in_another_format_and_other_takes_are_not(tmp_path, name, rate):
    takes = [synthesize(0, np.random.default_rng(seed)).samples for seed in range(12)]
    soundfile.write(tmp_path / name, resample_poly(takes[5], rate, RATE) / 3, rate)
    recordings = [*(Recording(take, RATE) for take in takes), read_recording(tmp_path / name)]
    recordings += [Recording(np.zeros(size, np.float32), RATE) for size in (9, RATE, RATE + 1)]
    recordings += [Recording(take[: RATE // 8], RATE) for take in takes]
    pairs, _ = same_takes(np.stack([signature(each) for each in recordings]))
    assert pairs.tolist() == [[5, 12]]


def rows(labels, splits=""):
    """These first, and then enough others of each class."""
    labels = [*labels, *"abc" * 10]
    sides = [{"t": "train", "x": "test"}[side] for side in splits.ljust(len(labels), "t")]
    return pd.DataFrame({"modality": "photo", "label": labels, "split": sides})


@pytest.mark.parametrize(
    ("labels", "splits", "lost"),
    [("aab", "ttt", [2]), ("abc", "ttt", [0, 1, 2]), ("abb", "txx", []), ("aba", "ttx", [0, 1])],
)
def test_copies_vote_on_their_label_within_train_alone(labels, splits, lost):
    copies = np.array([(0, 1), (0, 2), (1, 2)])
    assert np.flatnonzero(outvoted(rows(labels, splits), copies)).tolist() == lost


def test_classes_that_merely_look_alike_are_kept():
    assert not outvoted(rows("ab" * 8), np.arange(16).reshape(8, 2)).any()


def test_each_kind_of_copy_is_listed_under_the_file_outside_train():
    copies = pd.DataFrame({"one": [0, 2, 4], "other": [1, 3, 5], "cosine": [0.99, 0.95, 0.93]})
    found = findings.copy_findings(rows("abaaaa", "xtttxt"), copies)
    assert found[["finding", "at", "other"]].to_numpy().tolist() == [
        [findings.CONFLICT, 0, 1],
        [findings.LEAK, 0, 1],
        [findings.LEAK, 4, 5],
        [findings.COPY, 3, 2],
    ]
