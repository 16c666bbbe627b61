"""Figures that show in a notebook, and leave pyplot, its backend and its list of open figures alone."""

import io

from matplotlib.figure import Figure

WIDTH_IN = 7.5


class NotebookFigure(Figure):
    """IPython draws a plain Figure only once pyplot has chosen a backend."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def new_figure(height_in: float, width_in: float = WIDTH_IN) -> Figure:
    return NotebookFigure(figsize=(width_in, height_in), layout="constrained")
