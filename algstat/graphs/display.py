"""The methods of a graph that show it, or hand it to other programs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

from ..errors import LimitError
from .names import written
from .structure import Structure

if TYPE_CHECKING:
    import networkx
    import numpy

    from .drawing import Layout
    from .graph import Graph

_MOST_PRINTED = 40
_MOST_DRAWN_UNASKED = 120


class Shown(Structure):
    """Drawing and the formats depend on `Graph`, so they are imported when first used."""

    def __str__(self) -> str:
        isolated = [written(node) for node in self.nodes if not self._marks[node]]
        return "; ".join([*map(str, self.edges), *isolated])

    def __repr__(self) -> str:
        if max(len(self.edges), len(self.nodes)) > _MOST_PRINTED:
            counts = {"nodes": self.nodes, "edges": self.edges, "latent": self.latent, "selection": self.selection}
            sizes = ", ".join(f"{len(items):,} {label}" for label, items in counts.items() if items)
            start = "".join(f"{edge}; " for edge in self.edges[:5])
            return f"<{self.kind.upper() if self.kind else 'Graph'} with {sizes}: {start}...>"
        options = {
            "latent": list(self._ordered(self.latent)),
            "selection": list(self._ordered(self.selection)),
            "levels": dict(self.levels),
            "kind": self.kind,
        }
        return f"Graph({str(self)!r}{''.join(f', {key}={value!r}' for key, value in options.items() if value)})"

    @property
    def _graph(self) -> Graph:
        return cast("Graph", self)

    def layout(self, other: Any = None) -> Layout:
        """The outlines of the nodes and the curves of the edges that every picture uses. No edge passes behind a node.

        With `other` it has room for both graphs, and is the same whichever of them is asked.
        """
        from . import drawing, interop

        return drawing.layout(self._graph, *([] if other is None else [interop.as_graph(other)]))

    def svg(self, *, other: Any = None, styles: Mapping[Any, str] | None = None) -> str:
        """The picture as SVG. Latent nodes are dashed, and selection nodes grey.

        With `other`, edges that differ from that graph's are red, and pairs that only it joins have a dotted red line.
        `styles` maps pairs of nodes to words such as `"green bold"` or `"#0072b2 dashed"`; a pair with no edge gets a
        line with no marks.
        """
        from . import drawing

        return drawing.svg(drawing.picture(self._graph, other, styles))

    def tikz(self, *, other: Any = None, styles: Mapping[Any, str] | None = None) -> str:
        """The picture of `svg` for LaTeX's text mode. It needs the tikz package, and shrinks to fit the line."""
        from . import drawing

        return drawing.tikz(drawing.picture(self._graph, other, styles))

    def plot(self, ax: Any = None, *, other: Any = None, styles: Mapping[Any, str] | None = None) -> Any:
        """Draw the picture of `svg` on matplotlib axes, new ones by default, and return them."""
        from . import drawing

        return drawing.plot(drawing.picture(self._graph, other, styles), ax)

    def latex(self) -> str:
        """The TikZ picture or, for a graph too large to read as one, its size in words."""
        return self._brief(self.tikz) or f"A graph with {len(self.nodes):,} nodes and {len(self.edges):,} edges."

    def _repr_svg_(self) -> str | None:
        return self._brief(self.svg)

    def _brief(self, draw: Any) -> str | None:
        try:
            return draw() if max(len(self.nodes), len(self.edges) / 3) <= _MOST_DRAWN_UNASKED else None
        except LimitError:
            return None

    def to_text(self, format: str | None = None, *, coding: str | None = None) -> str:
        """The graph in a format of `read_graph`, by default dagitty, or as a CSV matrix under a named coding.

        A format that cannot hold the graph is refused.

        >>> from algstat import Graph
        >>> print(Graph("a -> b <- c").to_text("bnlearn"))
        [a][b|a:c][c]
        """
        from .formats import conversion

        return conversion.to_text(self._graph, format, coding)

    def to_matrix(self, coding: str) -> numpy.ndarray:
        """The adjacency matrix, in the order of `nodes`, under a coding of `from_matrix`."""
        from .formats import conversion

        return conversion.to_matrix(self._graph, coding)

    def to_networkx(self) -> networkx.Graph:
        """A DiGraph, a Graph or a MultiDiGraph, with `arrow` attributes, that `as_graph` reads back."""
        from . import interop

        return interop.to_networkx(self._graph)
