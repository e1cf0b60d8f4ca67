"""The errors that bad input raises. Each message names the cause and, where there is one, the way out."""

__all__ = [
    "AlgstatError",
    "DataError",
    "GraphError",
    "LimitError",
    "ModelError",
    "ParseError",
    "PointError",
    "UndecidedError",
]


class AlgstatError(Exception):
    """The base of every error that the package raises on purpose."""


class ParseError(AlgstatError):
    """Text or a file that cannot be read."""


class GraphError(AlgstatError):
    """A graph, or a question about one, that makes no sense: a cycle, an unknown node, overlapping sets."""


class ModelError(AlgstatError):
    """A model that cannot be built, or an argument that does not suit the model."""


class PointError(AlgstatError):
    """A point or a direction that is malformed, in doubtful order, or outside the model."""


class DataError(AlgstatError):
    """Data that cannot be analysed."""


class LimitError(AlgstatError):
    """Input past a stated limit of size."""


class UndecidedError(AlgstatError):
    """An `Undecided` answer was used as though it were known."""
