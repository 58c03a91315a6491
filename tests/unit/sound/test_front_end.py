import json
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import pytest
import torch

from hexalens.data.recordings import Recording
from hexalens.sound import mel
from hexalens.sound.front_end import FrontEnd, choose_front_end
from hexalens.sound.mel import mel_spectrogram
from hexalens.sound.windows import MAX_WINDOWS, excerpt, to_timeline


def tone(hertz, rate, seconds=1.0):
    time = np.arange(round(rate * seconds)) / rate
    hiss = np.random.default_rng(0).normal(0, 0.003, len(time))
    return Recording((0.3 * np.sin(2 * np.pi * hertz * time) + hiss).astype(np.float32), rate)


def test_the_front_end_is_json_and_needs_no_torch():
    front_end = choose_front_end([tone(5000, 44_100)])
    assert FrontEnd(**json.loads(json.dumps(asdict(front_end)))) == front_end
    code = "import sys, hexalens.sound.front_end; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_rate_is_the_lowest_that_holds_the_songs():
    audible = [tone(5000, 44_100)] * 5
    assert choose_front_end([*audible, tone(6000, 250_000)]).rate == 44_100
    mixed = choose_front_end([*audible, tone(45_000, 250_000)])
    assert mixed.rate == 250_000
    assert mixed.low < 5000 < 45_000 < mixed.high


@pytest.mark.parametrize("rate", [16_000, 44_100, 44_101, 250_000])
def test_a_tone_lands_in_its_band_at_any_rate(rate):
    front_end = choose_front_end([tone(5000, 44_100)])
    power = mel_spectrogram(front_end, tone(5000, rate))
    assert front_end.band_centres[power.mean(dim=1).argmax()] == pytest.approx(5000, rel=0.02)
    assert power.shape[1] == pytest.approx(front_end.frame_rate, abs=2)


def test_blocks_leave_no_seams(monkeypatch):
    recording = tone(5000, 44_100)
    front_end = choose_front_end([recording])
    whole = mel_spectrogram(front_end, recording)
    monkeypatch.setattr(mel, "_BLOCK_FRAMES", 43)
    torch.testing.assert_close(mel_spectrogram(front_end, recording), whole, rtol=1e-3, atol=0)


@pytest.mark.parametrize("seconds", [0.0001, 0.3, 1.0, 1.3, 30])
def test_any_length_gives_a_few_whole_windows(seconds):
    front_end = choose_front_end([tone(3000, 16_000)])
    source = excerpt(front_end, [tone(3000, 16_000, seconds)])
    assert source.windows.shape[1:] == (64, front_end.frames)
    assert 1 <= len(source.windows) <= MAX_WINDOWS
    covered = to_timeline(torch.ones(len(source.windows), 64, 64), source)
    assert covered.shape[1] / 64 * front_end.window_seconds == pytest.approx(seconds, abs=0.02)
    assert covered.max() == 1
    assert covered.all() == (seconds < 30)
