from dataclasses import replace

import numpy as np
import pytest

from hexalens.data.recordings import Recording
from hexalens.data.songs import RATE, synthesize
from hexalens.fusion.answers import decoded_sound_map, fuse
from hexalens.fusion.sighting import Sighting
from hexalens.sound.maps import exact_sound_map
from hexalens.sound.windows import excerpt


def song(study, species, hiss=0.0):
    rng = np.random.default_rng(100 + species)
    samples = synthesize(species, rng).samples
    samples += rng.normal(0, hiss, len(samples))
    return excerpt(study.classifier.front_end, [Recording(samples, RATE)])


def ask(net, study, species, source, familiarity=0.8):
    split = study.validation
    seen = Sighting(split.photos.logits[species], familiarity, split.tokens[species])
    return fuse(net, seen, study.classifier.hear(source.windows))


def test_only_the_pair_gets_every_species_right(trained, study):
    verdicts = [ask(trained.net, study, species, song(study, species)) for species in range(6)]
    assert [verdict.probabilities.argmax() for verdict in verdicts] == list(range(6))
    assert verdicts[1].photo_share < 0.5 < verdicts[3].photo_share


@pytest.mark.parametrize("species", [2, 3, 4, 5])
def test_a_song_drowned_in_noise_leaves_the_answer_to_the_photo(trained, study, species):
    verdict = ask(trained.net, study, species, song(study, species, hiss=1.0))
    assert verdict.probabilities.argmax() == species
    assert verdict.photo_share > 0.99


def test_an_unfamiliar_photo_leaves_the_answer_to_the_song(trained, study):
    verdict = ask(trained.net, study, 4, song(study, 5), familiarity=0.3)
    assert verdict.probabilities.argmax() == 5


def test_a_species_known_only_from_photos_wins_beside_a_song(trained, study):
    assert ask(trained.net, study, 7, song(study, 0)).probabilities.argmax() == 7


def test_the_residual_is_used_where_it_knows_more_than_the_floor(make_study, tmp_path):
    """Here the photo classifier is blind, so only the net can tell species 2 from 3."""
    study = make_study([2, 3])
    for split in (study.train, study.validation):
        split.photos.logits[:] = 0
    study = replace(study, validation=study.train)
    net = study.fit(tmp_path / "checkpoint", epochs=4).net
    assert net.residual_weight > 0
    for photo, species in enumerate([2, 3]):
        assert ask(net, study, photo, song(study, 2)).probabilities.argmax() == species


def test_the_decoded_map_of_a_recording_is_like_the_exact_one(trained, study):
    correlations = []
    for species in range(6):
        source = song(study, species)
        heard = study.classifier.hear(source.windows)
        decoded = decoded_sound_map(trained.net, source, heard, species)
        exact = exact_sound_map(study.classifier, source, heard, species)
        assert (decoded.shape, decoded.min(), decoded.max()) == (exact.shape, 0, 1)
        correlations.append(np.corrcoef(decoded.ravel(), exact.ravel())[0, 1])
    assert np.mean(correlations) > 0.8
