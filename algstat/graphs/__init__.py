"""Mixed graphs: separation, projection, equivalence, files and pictures."""

from .edges import Edge
from .graph import Graph
from .independences import Independence, Independences
from .interop import as_graph

__all__ = ["Edge", "Graph", "Independence", "Independences", "as_graph"]
