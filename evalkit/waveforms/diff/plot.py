"""A waveform difference as a figure: A, B, and the lag between them."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evalkit.audio.seams import seams_of
from evalkit.audio.waveform import Side
from evalkit.reporting.plots.figure import new_figure
from evalkit.waveforms.diff.difference import Difference

HEIGHT_IN, WIDTH_IN = 6, 10
TITLE_WIDTH = 110
MAX_LABELS = 12


def plot_difference(found: Difference) -> Figure:
    """Each waveform is on its own clock, with its recorded seams dotted."""
    figure = new_figure(HEIGHT_IN, WIDTH_IN)
    figure.suptitle(textwrap.fill(found.summary, TITLE_WIDTH), fontsize="medium")
    top, middle, bottom = figure.subplots(3, sharex=True)
    middle.sharey(top)
    _draw_side(top, found.a, "A", "C0")
    _draw_side(middle, found.b, "B", "C1")
    _draw_lag(bottom, found)
    return figure


def _draw_side(axes: Axes, side: Side, name: str, colour: str) -> None:
    times = np.linspace(0, side.duration_s, side.outline.shape[1], endpoint=False)
    axes.fill_between(times, *side.outline, color=colour, linewidth=0.5)
    seams = [seam / side.rate for seam in seams_of(side.chunk_samples)]
    axes.vlines(seams, 0, 1, colors="0.3", linestyles=":", transform=axes.get_xaxis_transform())
    axes.set_ylabel(name)


def _draw_lag(axes: Axes, found: Difference) -> None:
    axes.set(xlabel="seconds", ylabel="lag of B, in samples")
    if not found.lag:
        axes.set_yticks([])
        axes.text(0.5, 0.5, f"no lag: {found.kind}", ha="center", transform=axes.transAxes)
        return
    edges = [found.lag[0].start_s, *(slip.at_s for slip in found.slips), found.lag[-1].end_s]
    axes.stairs([span.samples for span in found.lag], edges, baseline=None, color="C3", linewidth=2)
    axes.locator_params("y", integer=True, min_n_ticks=1)
    axes.margins(y=0.2)
    if len(found.slips) <= MAX_LABELS:
        for slip, span in zip(found.slips, found.lag[1:], strict=True):
            axes.annotate(f"{slip.samples:+,}", (slip.at_s, span.samples), (3, 4), textcoords="offset points")
