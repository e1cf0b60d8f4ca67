"""Pictures of graphs: rows (layers), then positions and curves (layout), then shapes (picture), then output."""

from .layout import Layout, layout
from .picture import picture
from .render import plot, svg, tikz

__all__ = ["Layout", "layout", "picture", "plot", "svg", "tikz"]
