"""Mixed graphs: separation, projection, equivalence, files and pictures."""

from .edges import Edge
from .formats import parse_graph, read_graph, read_parameters, write_graph
from .formats.matrices import from_matrix
from .graph import Graph
from .independences import Independence, Independences
from .interop import as_graph

__all__ = [
    "Edge",
    "Graph",
    "Independence",
    "Independences",
    "as_graph",
    "from_matrix",
    "parse_graph",
    "read_graph",
    "read_parameters",
    "write_graph",
]
