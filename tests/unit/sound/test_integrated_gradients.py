import numpy as np
import pytest
import torch
from captum.attr import IntegratedGradients

from hexalens.data.recordings import Recording
from hexalens.data.songs import RATE, synthesize
from hexalens.sound.figure import draw_sound_map
from hexalens.sound.integrated_gradients import integrated_gradients
from hexalens.sound.maps import exact_sound_map
from hexalens.sound.windows import excerpt, spectrograms, unpack


def sound_map(classifier, source, species):
    return exact_sound_map(classifier, source, classifier.hear(source.windows), species)


@pytest.fixture(scope="module")
def inputs(song_classifier):
    rng = np.random.default_rng(1)
    songs = [Recording(synthesize(species, rng).samples, RATE) for species in range(6)]
    windows = np.concatenate([excerpt(song_classifier.front_end, [song]).windows for song in songs])
    return spectrograms(unpack(windows))


def test_the_encoders_measures_are_homogeneous(song_classifier, inputs):
    measure = song_classifier.encoder.measure
    torch.testing.assert_close(measure(0.01 * inputs), 0.01 * measure(inputs), rtol=1e-3, atol=1e-9)


def test_it_matches_captum(song_classifier, inputs):
    outputs = torch.tensor([0, 3])
    ours = integrated_gradients(song_classifier, inputs[:2], outputs)
    reference = IntegratedGradients(song_classifier).attribute(
        inputs[:2], None, outputs, n_steps=100
    )
    assert (ours - reference).norm() < 1e-3 * reference.norm()


def test_attributions_sum_to_the_rise_from_silence(song_classifier, inputs):
    outputs = torch.arange(len(inputs)) % 5
    rise = song_classifier(inputs) - song_classifier(torch.zeros_like(inputs))
    total = integrated_gradients(song_classifier, inputs, outputs).sum(dim=(1, 2))
    assert len(inputs) > 8
    torch.testing.assert_close(total, rise[range(len(inputs)), outputs], atol=5e-3, rtol=0)


@pytest.mark.parametrize("species", [0, 1, 2, 4, 5])
@pytest.mark.parametrize("delay", [0, 7])
def test_the_map_lands_on_the_known_song(song_classifier, species, delay):
    rng = np.random.default_rng(10 + species)
    song = synthesize(species, rng)
    samples = np.concatenate([rng.normal(0, 0.003, delay * RATE), song.samples], dtype=np.float32)
    recording, front_end = Recording(samples, RATE), song_classifier.front_end
    heat = sound_map(song_classifier, excerpt(front_end, [recording]), species)

    (region,) = song.regions
    seconds = (np.arange(heat.shape[1]) + 0.5) / heat.shape[1] * recording.seconds - delay
    hertz = front_end.band_centres[:, None]
    inside = (abs(hertz - hertz.clip(region.low, region.high)) < 100) & (
        abs(seconds - seconds.clip(region.start, region.end)) < 0.03
    )
    assert heat.max() == 1
    assert inside.flat[heat.argmax()]
    assert heat[inside].sum() / heat.sum() > max(0.4, 3 * inside.mean())


def test_in_a_chorus_each_species_map_shows_its_own_song(song_classifier):
    rng, front_end = np.random.default_rng(20), song_classifier.front_end
    low, high = (synthesize(species, rng).samples for species in (2, 1))
    chorus = excerpt(front_end, [Recording(low / low.std() + 0.7 * high / high.std(), RATE)])
    maps = [sound_map(song_classifier, chorus, species) for species in (2, 1)]
    above = [heat[front_end.band_centres > 6300].sum() / heat.sum() for heat in maps]
    assert above[0] < 0.3 < 0.7 < above[1]


def test_the_figure_has_axes_in_seconds_and_kilohertz(song_classifier):
    front_end = song_classifier.front_end
    recording = Recording(synthesize(0, np.random.default_rng(0)).samples, RATE)
    heat = sound_map(song_classifier, excerpt(front_end, [recording]), 0)
    axes = draw_sound_map(front_end, recording, heat, start=10).axes[1]
    assert axes.get_xlim() == pytest.approx((10, 10 + recording.seconds), abs=0.01)
    assert axes.get_ylim() == pytest.approx((front_end.low / 1000, front_end.high / 1000), rel=0.03)
