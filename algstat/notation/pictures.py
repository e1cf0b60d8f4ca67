"""Which graphs are drawn in displays and reports."""

from collections.abc import Callable

from ..errors import LimitError
from .fragments import Picture

MAX_DRAWN_NODES = 120


def drawn(picture: Picture, draw: Callable[..., str]) -> str | None:
    """The picture, by its graph's method `draw`; None if the graph is too large to read as one."""
    if max(len(picture.graph.nodes), len(picture.graph.edges) / 3) > MAX_DRAWN_NODES:
        return None
    try:
        return draw(other=picture.other, styles=picture.styles)
    except LimitError:
        return None
