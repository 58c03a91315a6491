"""When each species sings in a recording of any length, also where two sing at once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from hexalens.data.prefetch import batched
from hexalens.data.recordings import Recording
from hexalens.sound.classifier import SoundClassifier, song_familiarity
from hexalens.sound.front_end import FrontEnd
from hexalens.sound.windows import Window, cut_windows, spectrograms

_SURE = torch.tensor([0.5, 0.7, 0.7])
"""The confidence that a detection takes: in a whole window, and in each of its two voices."""
_LEEWAY = 0.9
"""The threshold for `known` comes from recordings' best windows, which most others miss."""
_FAINTEST = 0.02
"""A voice with less than this share of the window's power is what the split left over."""
_EDGE = 0.3
"""A window with less than this share of its neighbour's power holds only the edge of a song."""
_ROUNDS = 40


@dataclass(frozen=True)
class Detection:
    start: float
    end: float
    """In seconds from the start of the file."""
    label: str
    confidence: float
    """The highest of its windows."""
    low_hz: int
    high_hz: int


def detect(
    classifier: SoundClassifier,
    classes: Sequence[str],
    known_threshold: float,
    blocks: Iterable[Recording],
    start: float,
) -> list[Detection]:
    """In order of time. `start` is where in its file the first block begins."""
    front_end = classifier.front_end
    found: list[Detection] = []
    latest: dict[str, tuple[int, float]] = {}
    for block in blocks:
        windows = _without_edges(cut_windows(front_end, block)[0])
        for window, number, confidence, power in _singers(classifier, windows, known_threshold):
            begin, label = start + window.start * front_end.column_seconds, classes[number]
            new = _placed(front_end, power, begin, start + block.seconds, label, confidence)
            at, heard_until = latest.get(label, (0, -torch.inf))
            if begin <= heard_until + front_end.window_seconds / 4:
                found[at] = _merged(found[at], new)
            else:
                at = len(found)
                found.append(new)
            latest[label] = at, begin + front_end.window_seconds
        start += block.seconds
    return sorted(found, key=lambda each: (each.start, each.label))


def two_voices(power: Tensor) -> Tensor:
    """(window, band, frame) -> (window, 2, band, frame), which add up to it.

    Each voice is one spectrum that swells and fades as a whole: a non-negative factorisation of
    rank 2, started from the window's lower and upper half.
    """
    amplitudes = spectrograms(power)
    mean = amplitudes.mean(dim=2)
    height = mean.cumsum(dim=1) / mean.sum(dim=1, keepdim=True).clamp_min(1e-20)
    spectra = torch.stack([mean * (1.05 - height), mean * (height + 0.05)], dim=2)
    envelopes = power.new_ones(len(power), 2, power.shape[2])
    for _ in range(_ROUNDS):  # The floors keep the numbers from turning denormal, which is slow.
        envelopes *= (spectra.mT @ amplitudes) / (spectra.mT @ spectra @ envelopes + 1e-9)
        envelopes.clamp_min_(1e-6)
        spectra *= (amplitudes @ envelopes.mT) / (spectra @ (envelopes @ envelopes.mT) + 1e-9)
        spectra.clamp_min_(1e-6)
    voices = (spectra.mT[..., None] * envelopes[:, :, None]).square()
    return power[:, None] * (voices / voices.sum(dim=1, keepdim=True))


def _without_edges(windows: list[Window]) -> Iterator[Window]:
    for at, window in enumerate(windows):
        if window.level > _EDGE * max(near.level for near in windows[max(at - 1, 0) : at + 2]):
            yield window


def _singers(
    classifier: SoundClassifier, windows: Iterable[Window], known_threshold: float
) -> Iterator[tuple[Window, int, float, Tensor]]:
    """The window, class, confidence and (band, frame) power of each song that is recognised."""
    for batch in batched(windows, 8):
        whole = torch.stack([window.power for window in batch]).to(classifier.centre.device)
        whole /= whole.amax(dim=(1, 2), keepdim=True)
        parts = torch.cat([whole[:, None], two_voices(whole)], dim=1)
        _, scores, nearness = classifier.assess(spectrograms(parts.flatten(0, 1)))
        best = (scores / classifier.temperature).softmax(dim=1).cpu().view(len(batch), 3, -1).max(2)
        familiar = song_familiarity(nearness, scores).view(-1, 3)
        known = familiar >= _LEEWAY * known_threshold
        levels = parts.mean(dim=3).amax(dim=2)
        counts = (known & (levels >= _FAINTEST * levels[:, :1])).cpu() & (best.values >= _SURE)
        # A song that is more familiar than either of its voices has one singer.
        counts[counts[:, 0] & (familiar.argmax(dim=1) == 0).cpu(), 1:] = False
        for row, part in counts.nonzero().tolist():
            number, confidence = int(best.indices[row, part]), float(best.values[row, part])
            # A voice shows where its singer is better than the whole window does.
            if part or not (counts[row, 1:] & (best.indices[row, 1:] == number)).any():
                yield batch[row], number, confidence, parts[row, part].cpu()


def _placed(
    front_end: FrontEnd, power: Tensor, begin: float, limit: float, label: str, confidence: float
) -> Detection:
    """Around the song, within its window. A short recording was repeated beyond `limit`."""
    song = (power - 2 * power.median()).relu()
    first, last = _middle(song.sum(dim=0), 0.01)
    unemphasised = song.sum(dim=1) / torch.from_numpy(front_end.band_centres / front_end.high)
    low, high = front_end.band_centres[list(_middle(unemphasised, 0.03))]
    start, end = (begin + frame / front_end.frame_rate for frame in (first, last + 1))
    times = round(start, 3), round(min(end, limit), 3)
    return Detection(*times, label, round(confidence, 4), int(0.95 * low), int(1.05 * high))


def _middle(weights: Tensor, tail: float) -> tuple[int, int]:
    below = (weights + 1e-12).double().cumsum(dim=0)
    first, last = torch.searchsorted(below, below[-1] * torch.tensor([tail, 1 - tail])).tolist()
    return first, last


def _merged(one: Detection, other: Detection) -> Detection:
    return replace(
        one,
        start=min(one.start, other.start),
        end=max(one.end, other.end),
        confidence=max(one.confidence, other.confidence),
        low_hz=min(one.low_hz, other.low_hz),
        high_hz=max(one.high_hz, other.high_hz),
    )
