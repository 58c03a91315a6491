"""The maps of Algorithm 1 for a few validation files, as one figure."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from numpy.typing import NDArray

_TITLES = {
    "H_v": "$H_v$: Grad-CAM++",
    "H_v_decoded": "its decoder",
    "H_a": "$H_a$: Integrated Gradients",
    "H_a_decoded": "its decoder",
    "G": "$G$: the gate",
    "M_c": "$M^c$: attention",
    "H_c": "$H^c$: fused",
}


def draw_eam_maps(maps: Mapping[str, NDArray[Any]], synthetic: bool) -> Figure:
    """A column for each kind of map in [0, 1], (example, 64, 64), and a row for each example."""
    names = [name for name in _TITLES if name in maps]
    examples = max(len(maps[name]) for name in names)
    figure = Figure(figsize=(2 * len(names) + 1, 2 * examples + 0.6), layout="constrained")
    grid = figure.subplots(examples, len(names), squeeze=False)
    for column, name in zip(grid.T, names, strict=True):
        column[0].set_title(_TITLES[name], fontsize=10)
        for axes in column:
            axes.set_axis_off()
        for axes, heat in zip(column, maps[name], strict=False):
            image = axes.imshow(heat, cmap="inferno", vmin=0, vmax=1)
    figure.colorbar(image, ax=grid, shrink=0.6)
    figure.suptitle("Explainable Analysis Module" + " (synthetic data)" * bool(synthetic))
    return figure
