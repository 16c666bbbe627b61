"""A waveform difference as a figure: A, B, and the lag between them."""

import textwrap

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evalkit.audio.seams import seams_of
from evalkit.audio.waveform import Side
from evalkit.reporting.plots.figure import new_figure
from evalkit.waveforms.diff.difference import AudioDiff

HEIGHT_IN, WIDTH_IN = 6, 10
TITLE_WIDTH = 110
MAX_LABELS = 12


def plot_difference(difference: AudioDiff) -> Figure:
    """Plot each waveform on its own clock, with its recorded seams dotted, and the lag below them."""
    figure = new_figure(HEIGHT_IN, WIDTH_IN)
    figure.suptitle(textwrap.fill(difference.summary, TITLE_WIDTH), fontsize="medium")
    top, middle, bottom = figure.subplots(3, sharex=True)
    middle.sharey(top)
    _draw_side(top, difference.a, "A", "C0")
    _draw_side(middle, difference.b, "B", "C1")
    _draw_lag(bottom, difference)
    return figure


def _draw_side(axes: Axes, side: Side, name: str, colour: str) -> None:
    times = np.linspace(0, side.duration_s, side.outline.shape[1], endpoint=False)
    axes.fill_between(times, *side.outline, color=colour, linewidth=0.5)
    seams = [seam / side.rate for seam in seams_of(side.chunk_samples)]
    axes.vlines(seams, 0, 1, colors="0.3", linestyles=":", transform=axes.get_xaxis_transform())
    axes.set_ylabel(name)


def _draw_lag(axes: Axes, difference: AudioDiff) -> None:
    axes.set(xlabel="seconds", ylabel="lag of B, in samples")
    if not difference.lag:
        axes.set_yticks([])
        axes.text(0.5, 0.5, f"no lag: {difference.kind}", ha="center", transform=axes.transAxes)
        return
    edges = [difference.lag[0].start_s, *(slip.at_s for slip in difference.slips), difference.lag[-1].end_s]
    axes.stairs([span.samples for span in difference.lag], edges, baseline=None, color="C3", linewidth=2)
    axes.locator_params("y", integer=True, min_n_ticks=1)
    axes.margins(y=0.2)
    if len(difference.slips) <= MAX_LABELS:
        for slip, span in zip(difference.slips, difference.lag[1:], strict=True):
            axes.annotate(f"{slip.samples:+,}", (slip.at_s, span.samples), (3, 4), textcoords="offset points")
