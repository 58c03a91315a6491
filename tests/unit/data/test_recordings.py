import av
import numpy as np
import pytest
import soundfile

from hexalens.data import recordings
from hexalens.data.recordings import probe_recording, read_recording
from hexalens.errors import InputError

RATE = 44_100


def sweep(seconds=3):
    time = np.arange(seconds * RATE) / RATE
    return (0.5 * np.sin(2 * np.pi * (500 + 400 * time) * time)).astype(np.float32)


def write(path, samples):
    if path.suffix != ".m4a":
        soundfile.write(path, samples, RATE)
        return path
    with av.open(path, "w") as container:
        stream = container.add_stream("aac", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        frame.rate, frame.pts = RATE, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".ogg", ".m4a"])
def test_each_format_gives_the_sound_and_any_span_of_it(tmp_path, suffix):
    path = write(tmp_path / f"a: é%d{suffix}", sweep())
    whole = read_recording(path)
    assert (whole.rate, whole.samples.dtype) == (RATE, np.float32)
    assert np.corrcoef(whole.samples[: 2 * RATE], sweep()[: 2 * RATE])[0, 1] > 0.99
    assert probe_recording(path) == (RATE, pytest.approx(3, abs=0.06))
    for start, end in ((0.2, 0.7), (1.7, 2.4)):
        expected = whole.samples[round(start * RATE) : round(end * RATE)]
        np.testing.assert_allclose(read_recording(path, start, end).samples, expected, atol=0.02)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("channels", [2, 4, 8])
def test_channels_are_averaged_at_full_scale_one(tmp_path, subtype, channels):
    samples = np.zeros((RATE, channels))
    samples[:, -1] = sweep(1)
    soundfile.write(tmp_path / "a.wav", samples, RATE, subtype)
    read = read_recording(tmp_path / "a.wav")
    np.testing.assert_allclose(read.samples, sweep(1) / channels, atol=0.01)


@pytest.mark.parametrize(
    ("content", "reason"),
    [(b"", "empty"), (b"words " * 99, "not a recording"), (b"RIFF\0\0\0\0WAVE", "damaged")],
)
@pytest.mark.parametrize("read", [read_recording, probe_recording])
def test_a_bad_file_is_refused_with_a_reason(tmp_path, read, content, reason):
    (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(InputError, match=reason):
        read(tmp_path / "bad.wav")


def test_a_playlist_is_not_followed_to_other_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "other.wav", sweep(1))
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile other.wav\n")
    with pytest.raises(InputError, match="not a recording"):
        read_recording(tmp_path / "list.wav")


def test_missing_hollow_and_non_numeric_files_are_refused(tmp_path):
    soundfile.write(tmp_path / "hollow.wav", np.zeros(0), RATE)
    soundfile.write(tmp_path / "nan.wav", np.full(99, np.nan), RATE, "FLOAT")
    for name, reason in (("gone", "No such file"), ("hollow", "no sound"), ("nan", "not numbers")):
        with pytest.raises(InputError, match=reason):
            read_recording(tmp_path / f"{name}.wav")


def test_a_span_must_lie_in_the_recording(tmp_path):
    path = write(tmp_path / "a.wav", sweep(1))
    assert read_recording(path, 0.75, 9).seconds == 0.25
    with pytest.raises(InputError, match="no sound after 5"):
        read_recording(path, 5, 6)
    with pytest.raises(InputError, match="not a span"):
        read_recording(path, 0.5, 0.2)


def test_a_recording_over_the_limit_can_still_be_read_in_spans(tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "MAX_SAMPLES", RATE)
    path = write(tmp_path / "a.wav", sweep())
    with pytest.raises(InputError, match="longer than the limit"):
        read_recording(path)
    assert read_recording(path, 2, 3).seconds == 1


def test_files_as_recorders_save_them(shared_data):
    paths = sorted((shared_data / "recorders").iterdir())
    assert {read_recording(path).rate for path in paths} == {48_000, 250_000}
    for path in paths:
        assert probe_recording(path)[1] == pytest.approx(read_recording(path).seconds, abs=0.06)


@pytest.mark.parametrize("suffix", [".wav", ".aiff", ".flac", ".mp3", ".m4a"])
def test_a_cut_off_recording_is_reported(tmp_path, suffix):
    path = write(tmp_path / f"a{suffix}", sweep())
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"cut off: it ends after 1\.\d s of 3\.0 s|damaged"):
        read_recording(path)


@pytest.mark.parametrize("size", [b"\0\0\0\0", b"\xff\xff\xff\xff"])
def test_a_wav_whose_header_was_never_finished_is_read_whole(tmp_path, size):
    content = write(path := tmp_path / "a.wav", sweep()).read_bytes()
    path.write_bytes(content[:4] + size + content[8:40] + size + content[44:])
    assert read_recording(path).seconds == 3


def test_blocks_add_up_to_the_recording(tmp_path):
    path = write(tmp_path / "a.flac", sweep())
    blocks = [block.samples for block in recordings.read_blocks(path, 0.7)]
    assert [len(block) / RATE for block in blocks] == [0.7, 0.7, 0.7, 0.9]
    assert np.array_equal(np.concatenate(blocks), read_recording(path).samples)
