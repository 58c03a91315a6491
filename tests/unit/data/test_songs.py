import numpy as np
import pytest

from hexalens.data.songs import synthesize


@pytest.mark.parametrize("species", range(6))
def test_the_song_lies_in_its_region(species):
    song = synthesize(species, np.random.default_rng(species))
    (region,) = song.regions
    phrase = song.samples[round(region.start * song.rate) : round(region.end * song.rate)]
    power = np.abs(np.fft.rfft(phrase)) ** 2
    hertz = np.fft.rfftfreq(len(phrase), 1 / song.rate)
    assert power[(hertz > region.low) & (hertz < region.high)].sum() > 0.8 * power.sum()
    assert np.square(phrase).sum() > 0.85 * np.square(song.samples).sum()
    assert np.abs(song.samples).max() < 1


def test_only_species_two_and_three_sound_the_same():
    songs = [
        synthesize(species, np.random.default_rng(0)).samples.tobytes() for species in range(6)
    ]
    assert songs[2] == songs[3]
    assert len(set(songs)) == 5
