from dataclasses import dataclass

import numpy as np
import pytest
import torch

from hexalens.data.recordings import Recording
from hexalens.data.songs import synthesize
from hexalens.fusion.batches import Scores, Split
from hexalens.fusion.settings import FusionSettings
from hexalens.fusion.training import Trainer
from hexalens.sound.classifier import SoundClassifier
from hexalens.sound.front_end import choose_front_end
from hexalens.sound.training import fit_sound
from hexalens.sound.windows import excerpt

LOOKS = np.array([0, 0, 2, 3, 4, 5, 6, 7])
"""Species 0 and 1 look the same. Species 6 and 7 have no song."""


@dataclass(frozen=True)
class Study:
    classifier: SoundClassifier
    train: Split
    validation: Split

    def fit(self, checkpoint, device="cpu", **settings):
        sides = self.train, self.validation
        trainer = Trainer(self.classifier, *sides, len(LOOKS), torch.device(device))
        return trainer.train(FusionSettings(**settings), checkpoint)


def photos_of(species, each, rng):
    """Tokens with a patch of the species' own pattern, and a classifier that knows the looks."""
    if not len(species):
        return None, None
    labels = np.tile(species, each).astype(int)
    patterns = np.random.default_rng(0).normal(size=(len(LOOKS), 24, 1, 1))
    tokens = rng.normal(0, 0.3, (len(labels), 24, 8, 8))
    for grid, label in zip(tokens, labels, strict=True):
        top, left = rng.integers(6, size=2)
        grid[:, top : top + 3, left : left + 3] += patterns[LOOKS[label]]
    logits = 5.0 * (LOOKS[labels, None] == LOOKS[list(species)])
    return tokens.astype(np.float16), Scores(labels, logits, rng.uniform(0.7, 0.9, len(labels)))


@pytest.fixture(scope="session")
def make_study():
    rng = np.random.default_rng(0)
    labels = np.arange(72) % 6
    songs = [synthesize(species, rng) for species in labels]
    recordings = [Recording(song.samples, song.rate) for song in songs]
    front_end = choose_front_end(recordings)
    windows = [excerpt(front_end, [recording]).windows for recording in recordings]
    ids = [str(number) for number in range(60)]
    fitted = fit_sound(front_end, windows[:60], labels[:60], np.array(ids), ids, copies=2, folds=4)
    trained = Scores(labels[:60], fitted.out_of_fold, fitted.familiarity.numpy())

    def make(photo_species=range(8), held_out=2):
        rng = np.random.default_rng(1)
        unseen = windows[60:][: 6 * held_out]
        hearings = list(map(fitted.classifier.hear, unseen))
        scores = (
            np.array([getattr(h, name) for h in hearings]) for name in ("logits", "familiarity")
        )
        heard = Scores(labels[: len(unseen)], *scores)
        train = Split(windows[:60], trained, *photos_of(photo_species, 10, rng))
        validation = Split(unseen, heard, *photos_of(photo_species, held_out, rng))
        return Study(fitted.classifier, train, validation)

    return make


@pytest.fixture(scope="session")
def study(make_study):
    return make_study()


@pytest.fixture(scope="session")
def trained(study, tmp_path_factory):
    return study.fit(tmp_path_factory.mktemp("fusion") / "checkpoint", epochs=12)
