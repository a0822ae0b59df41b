"""The figure that plots return. This module loads matplotlib, so import it lazily."""

from matplotlib import pyplot
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine


class DisplayOnceFigure(Figure):
    """Prevents a notebook from displaying a figure both as a cell's value and as an open figure."""

    def _repr_html_(self) -> None:
        # Only a notebook that displays the figure calls this; None makes it fall back to an image.
        if pyplot.get_backend().endswith("inline"):
            pyplot.close(self)


def create_figure(size: tuple[float, float]) -> Figure:
    layout = ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.06)
    return pyplot.figure(figsize=size, layout=layout, FigureClass=DisplayOnceFigure)
