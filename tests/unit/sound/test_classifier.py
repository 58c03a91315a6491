import numpy as np
import pytest
import torch
from safetensors.torch import load, save

from hexalens.data.recordings import Recording
from hexalens.data.songs import RATE, synthesize
from hexalens.sound.classifier import SoundClassifier
from hexalens.sound.windows import excerpt


def hear(classifier, samples, rate=RATE):
    recording = Recording(samples.astype(np.float32), rate)
    return classifier.hear(excerpt(classifier.front_end, [recording]).windows)


def answer(classifier, samples):
    return int(classifier.classes[hear(classifier, samples).logits.argmax()])


def wingbeat(label, rng):
    time = np.arange(4800) / 8000
    pitch = (420, 480, 550)[label] + rng.uniform(-12, 12)
    harmonics = sum(np.sin(2 * np.pi * pitch * n * time) / n for n in (1, 2, 3))
    return Recording((0.1 * harmonics + rng.normal(0, 0.03, 4800)).astype(np.float32), 8000)


def bush_cricket(label, rng):
    time = np.arange(75_000) / 250_000
    pitch, pulses = ((40_000, 30), (40_000, 70), (70_000, 30))[label]
    song = np.sin(2 * np.pi * pitch * rng.uniform(0.97, 1.03) * time)
    song *= np.sin(np.pi * pulses * time + rng.uniform(0, 3)) ** 4
    return Recording((0.1 * song + rng.normal(0, 0.01, len(time))).astype(np.float32), 250_000)


def test_new_songs_are_told_apart_by_band_and_by_rhythm(song_classifier):
    rng = np.random.default_rng(1)
    species = [0, 1, 2, 4, 5] * 3
    assert [answer(song_classifier, synthesize(s, rng).samples) for s in species] == species


@pytest.mark.parametrize("make", [wingbeat, bush_cricket])
def test_it_learns_from_wingbeats_to_ultrasound(fit_recordings, make):
    rng = np.random.default_rng(0)
    labels = [0, 1, 2] * 8
    fitted = fit_recordings([make(label, rng) for label in labels], labels)
    assert fitted.out_of_fold.argmax(axis=1).tolist() == labels


def test_a_minute_of_background_does_not_dilute_a_song(song_classifier):
    rng = np.random.default_rng(2)
    song = synthesize(4, rng).samples
    long = rng.normal(0, 0.005, 60 * RATE)
    long[40 * RATE : 42 * RATE] += song
    alone, within = (torch.tensor(hear(song_classifier, s).logits).softmax(0) for s in (song, long))
    output = song_classifier.output_of(4)
    assert within[output] > alone[output] - 0.1 > 0.7


def test_the_level_does_not_matter(song_classifier):
    song = synthesize(1, np.random.default_rng(3)).samples
    loud, faint = hear(song_classifier, song), hear(song_classifier, song / 1000)
    np.testing.assert_allclose(faint.logits, loud.logits, atol=0.01)


def test_silence_hiss_and_hum_are_unfamiliar(song_classifier):
    rng = np.random.default_rng(4)
    least = min(hear(song_classifier, synthesize(s, rng).samples).familiarity for s in range(6))
    hum = np.sin(2 * np.pi * 50 * np.arange(RATE) / RATE)
    for samples in (np.zeros(RATE), rng.normal(0, 0.1, 2 * RATE), hum):
        heard = hear(song_classifier, samples)
        assert heard.familiarity < least
        assert np.isfinite(heard.logits).all()


def test_out_of_fold_scores_never_see_their_own_group(fit_recordings):
    """Groups of identical noise with arbitrary labels can be learnt only by heart."""
    rng = np.random.default_rng(5)
    noises = [Recording(rng.normal(0, 0.1, 4000).astype(np.float32), 8000) for _ in range(24)]
    labels = np.arange(48) % 4
    apart = fit_recordings(noises * 2, labels, np.arange(48) % 24)
    leaking = fit_recordings(noises * 2, labels, np.arange(48))
    assert (apart.out_of_fold.argmax(axis=1) == labels).mean() < 0.5
    assert (leaking.out_of_fold.argmax(axis=1) == labels).mean() > 0.7
    assert apart.familiarity.max() < leaking.familiarity.median()


@pytest.mark.parametrize("labels", [[3], [3, 3], [0, 2]])
def test_the_fewest_recordings_still_fit(fit_recordings, labels):
    rng = np.random.default_rng(6)
    recordings = [wingbeat(label % 3, rng) for label in labels]
    classifier = fit_recordings(recordings, labels).classifier
    heard = hear(classifier, recordings[-1].samples, 8000)
    assert np.isfinite(heard.logits).all()
    assert classifier.classes[heard.logits.argmax()] == labels[-1]


def test_a_fit_is_repeatable_and_survives_saving(fit_recordings):
    rng = np.random.default_rng(7)
    recordings = [wingbeat(label, rng) for label in [0, 1] * 3]
    first, second = (fit_recordings(recordings, [0, 1] * 3).classifier for _ in range(2))
    loaded = SoundClassifier(second.front_end, load(save(second.state_dict())))
    samples = wingbeat(0, rng).samples
    assert np.array_equal(hear(loaded, samples, 8000).logits, hear(first, samples, 8000).logits)
