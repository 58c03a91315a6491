import numpy as np
import pytest

from hexalens.data.recordings import Recording
from hexalens.data.songs import RATE, synthesize
from hexalens.sound.detection import detect


def found_in(classifier, samples, blocks=1):
    parts = [Recording(part, RATE) for part in np.array_split(samples.astype(np.float32), blocks)]
    return detect(classifier, list("01245"), 0.6, parts, 100)


def night(*songs):
    """Half a minute of hiss, and the species that start to sing at some seconds."""
    rng = np.random.default_rng(1)
    samples = rng.normal(0, 0.002, 30 * RATE)
    for species, second in songs:
        song = synthesize(species, rng).samples
        samples[second * RATE :][: len(song)] += song
    return samples


def test_songs_are_timed_and_neighbours_merge_across_blocks(song_classifier):
    found = found_in(song_classifier, night((4, 3), (0, 13), (0, 15), (4, 25)), blocks=2)
    assert [each.label for each in found] == ["4", "0", "4"]
    times = [time for each in found for time in (each.start, each.end)]
    assert times == pytest.approx([103, 105, 113, 117, 125, 127], abs=0.9)


def test_two_species_at_once_each_in_its_band(song_classifier):
    low, high = sorted(found_in(song_classifier, night((0, 8), (1, 8))), key=lambda d: d.low_hz)
    assert (low.label, high.label) == ("0", "1")
    assert low.high_hz < high.low_hz
    assert max(low.start, high.start) < min(low.end, high.end)


def test_silence_and_hiss_hold_no_detection(song_classifier):
    assert found_in(song_classifier, np.zeros(5 * RATE)) == found_in(song_classifier, night()) == []
