import numpy as np
import pytest

from hexalens.data.recordings import Recording
from hexalens.data.songs import synthesize
from hexalens.sound.front_end import choose_front_end
from hexalens.sound.training import fit_sound
from hexalens.sound.windows import excerpt


@pytest.fixture(scope="session")
def fit_recordings():
    def fit(recordings, labels, groups=None):
        front_end = choose_front_end(recordings)
        windows = [excerpt(front_end, [recording]).windows for recording in recordings]
        ids = [str(number) for number in range(len(labels))]
        groups = np.array(ids if groups is None else groups)
        return fit_sound(front_end, windows, np.array(labels), groups, ids, copies=2, folds=4)

    return fit


@pytest.fixture(scope="session")
def song_classifier(fit_recordings):
    """Of the sample's five distinct songs: species 3 is not among its classes."""
    rng = np.random.default_rng(0)
    labels = [0, 1, 2, 4, 5] * 8
    songs = [synthesize(species, rng) for species in labels]
    return fit_recordings([Recording(s.samples, s.rate) for s in songs], labels).classifier
