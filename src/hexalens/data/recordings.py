"""The one sound decoder, shared by training and serving."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import InputContainer
from numpy.typing import NDArray

from hexalens.errors import InputError

MAX_SAMPLES = 200_000_000
"""The most that is decoded at once: 69 minutes at 48 kHz, 13 at 250 kHz."""

_FORMATS = "wav,w64,aiff,flac,mp3,ogg,mov"
"""FFmpeg's demuxers for sound files. Without the list it would also follow playlists."""

_UNKNOWN_SIZE = 0x7FFF0000
"""Programs that write a WAV as a stream state a size of about 2 or 4 GB."""

_PRE_ROLL_SECONDS = 0.5
"""Lossy codecs need some sound before a seek's target to decode the target exactly."""


@dataclass(frozen=True)
class Recording:
    samples: NDArray[np.float32]
    """Mono, with full scale at 1."""
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate


def probe_recording(path: Path) -> tuple[int, float]:
    """Sample rate and length in seconds, from the header alone."""
    with _open(path) as (container, stream):
        if stream.duration and stream.time_base:
            return stream.rate, float(stream.duration * stream.time_base)
        if container.duration and container.duration > 0:
            return stream.rate, container.duration / av.time_base
    whole = read_recording(path)  # A header written before the recording ended has no length.
    return whole.rate, whole.seconds


def recording_tags(path: Path) -> dict[str, str]:
    with _open(path) as (container, _):
        return dict(container.metadata)


def read_recording(path: Path, start: float = 0.0, end: float | None = None) -> Recording:
    """The sound from `start` to `end` seconds, or to the file's end, with its channels averaged."""
    [whole] = read_blocks(path, math.inf, start, end)
    return whole


def read_blocks(
    path: Path, seconds: float, start: float = 0.0, end: float | None = None
) -> Iterator[Recording]:
    """The same in blocks of `seconds`. The last may be up to half as long again."""
    if start < 0 or (end is not None and end <= start):
        raise InputError(path, f"{start} s to {end} s is not a span of time")
    with _open(path) as (container, stream):
        rate = stream.rate
        first = round(start * rate)
        last = None if end is None else round(end * rate)
        parts, held, given, position = [], 0, 0, first
        for position, frame in _frames(container, stream, start):
            if last is not None and position >= last:
                break
            parts.append(
                frame[max(first - position, 0) : None if last is None else last - position]
            )
            held, position = held + len(parts[-1]), position + len(frame)
            while held > 1.5 * seconds * rate:
                size = round((given + 1) * seconds * rate) - round(given * seconds * rate)
                block, rest = np.split(np.concatenate(parts), [size])
                parts, held, given = [rest.copy()], len(rest), given + 1
                yield _checked(path, block, rate)
            if held > MAX_SAMPLES:
                limit = f"{MAX_SAMPLES / rate / 60:.0f} minutes at {rate} Hz"
                raise InputError(path, f"longer than the limit of {limit}; give a start and an end")
        else:
            _require_whole(path, container, stream, position / rate)
    if not held:
        raise InputError(path, f"holds no sound after {start} s" if start else "holds no sound")
    yield _checked(path, np.concatenate(parts), rate)


def _require_whole(path: Path, container: InputContainer, stream: AudioStream, end: float) -> None:
    """Against the length in the header. FFmpeg quietly shortens a WAV's to fit the file."""
    stated = float((stream.duration or 0) * (stream.time_base or 0))
    if container.format.name == "wav":
        with path.open("rb") as file:
            size = int.from_bytes(file.read(8)[4:], "little")
        stated *= size / path.stat().st_size if size < _UNKNOWN_SIZE else 1
    if end < min(0.95 * stated, stated - 0.2):
        raise InputError(path, f"cut off: it ends after {end:.1f} s of {stated:.1f} s")


def _checked(path: Path, samples: NDArray[np.float32], rate: int) -> Recording:
    if not np.isfinite(samples).all():
        raise InputError(path, "damaged: some samples are not numbers")
    return Recording(samples, rate)


@contextmanager
def _open(path: Path) -> Iterator[tuple[InputContainer, AudioStream]]:
    """FFmpeg is handed an open file, so that it never takes a name for a URL."""
    try:
        with path.open("rb") as file:
            if not path.stat().st_size:
                raise InputError(path, "the file is empty")
            options = {"format_whitelist": _FORMATS}
            with av.open(file, "r", options=options, metadata_errors="ignore") as container:
                streams = container.streams.audio
                if not streams or not streams[0].codec_context or not streams[0].rate:
                    raise InputError(path, "holds no sound")
                yield container, streams[0]
    except av.FFmpegError:
        raise InputError(path, "not a recording, or damaged") from None
    except OSError as error:
        raise InputError(path, error.strerror or "cannot be read") from None


def _frames(
    container: InputContainer, stream: AudioStream, start: float
) -> Iterator[tuple[int, NDArray[np.float32]]]:
    """Mono frames from a little before `start` on, each with the number of its first sample."""
    origin, tick = stream.start_time or 0, stream.time_base
    position: int | None = 0
    if start > _PRE_ROLL_SECONDS and tick:
        container.seek(origin + int((start - _PRE_ROLL_SECONDS) / tick), stream=stream)
        position = None
    to_float = av.AudioResampler("fltp")
    for frame in container.decode(stream):
        if position is None:
            position = round(((frame.pts or 0) - origin) * (tick or 0) * stream.rate)
        for converted in to_float.resample(frame):
            block = converted.to_ndarray().mean(axis=0, dtype=np.float32)
            yield position, block
            position += len(block)
