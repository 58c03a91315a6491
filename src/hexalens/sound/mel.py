"""MelSpec(x) of Liu et al., Algorithm 1."""

from fractions import Fraction
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn import functional
from torchaudio.transforms import MelSpectrogram, Resample

from hexalens.data.recordings import Recording
from hexalens.sound.front_end import BANDS, FrontEnd

_BLOCK_FRAMES = 2048


def mel_spectrogram(front_end: FrontEnd, recording: Recording) -> Tensor:
    """(band, frame) power, with frame `i` centred on sample `i * hop`.

    Each band is weighted by its frequency squared (6 dB an octave), so that wind and traffic
    do not decide what is loud. The transform runs in blocks, which bounds its memory.
    """
    samples = torch.from_numpy(recording.samples)
    samples = samples - samples.mean()
    if recording.rate != front_end.rate:
        samples = _resampler(recording.rate, front_end.rate)(samples)
    hop, fft = front_end.hop, front_end.fft
    padded = functional.pad(samples, (fft // 2, fft // 2))
    blocks = (
        padded[first : first + (_BLOCK_FRAMES - 1) * hop + fft]
        for first in range(0, len(samples) + 1, _BLOCK_FRAMES * hop)
    )
    transform = _transform(front_end)
    emphasis = torch.from_numpy(front_end.band_centres).float().square()
    return torch.cat([transform(block) for block in blocks], dim=1).mul_(emphasis[:, None])


@lru_cache(maxsize=4)
def _transform(front_end: FrontEnd) -> MelSpectrogram:
    transform = MelSpectrogram(
        sample_rate=front_end.rate,
        n_fft=front_end.fft,
        win_length=front_end.frame_length,
        hop_length=front_end.hop,
        f_min=front_end.low,
        f_max=front_end.high,
        n_mels=BANDS,
        center=False,
    )
    # A mean over each filter, so that white noise is level however the bins fall.
    transform.mel_scale.fb /= transform.mel_scale.fb.sum(dim=0)
    return transform


@lru_cache(maxsize=4)
def _resampler(source: int, target: int) -> Resample:
    """The kernel grows with the ratio's terms, so odd rates get a ratio within 0.1% of theirs."""
    ratio = Fraction(source, target).limit_denominator(1000)
    return Resample(ratio.numerator, ratio.denominator, lowpass_filter_width=32)
