"""A sound map drawn under its spectrogram, on axes of seconds and kilohertz."""

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from torch.nn import functional

from hexalens.data.recordings import Recording
from hexalens.sound.front_end import FrontEnd
from hexalens.sound.mel import mel_spectrogram

_WIDEST = 1200
_RANGE_DB = 60


def draw_sound_map(
    front_end: FrontEnd, recording: Recording, sound_map: NDArray[np.float32], start: float
) -> Figure:
    """`start` is the time, in its file, at which the recording begins."""
    power = mel_spectrogram(front_end, recording)
    power = functional.adaptive_max_pool1d(power, min(power.shape[1], _WIDEST))
    decibels = 10 * (power / power.max().clamp_min(1e-20) + 1e-12).log10().numpy()
    columns = sound_map.shape[1]
    heat = np.maximum.reduceat(sound_map, np.arange(0, columns, -(-columns // _WIDEST)), axis=1)

    figure = Figure(figsize=(8, 3.6), layout="constrained")
    top, bottom = figure.subplots(2, sharex=True)
    panels = (
        (top, decibels, "gray_r", (-_RANGE_DB, 0), "Level (dB)"),
        (bottom, heat, "inferno", (0, 1), "Evidence"),
    )
    for axes, values, colours, limits, name in panels:
        seconds = (np.arange(values.shape[1]) + 0.5) * recording.seconds / values.shape[1]
        mesh = axes.pcolormesh(
            start + seconds, front_end.band_centres / 1000, values, cmap=colours, clim=limits
        )
        axes.set_ylabel("Frequency (kHz)")
        figure.colorbar(mesh, label=name, pad=0.01)
    bottom.set_xlabel("Time (s)")
    return figure
