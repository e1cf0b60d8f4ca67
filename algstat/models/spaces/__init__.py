"""The spaces that models lie in: correlation matrices, probability tables, and plain coordinates."""

from .base import Key, Point, Space, State
from .correlations import CorrelationSpace
from .euclidean import EuclideanSpace
from .tables import TableSpace

__all__ = ["CorrelationSpace", "EuclideanSpace", "Key", "Point", "Space", "State", "TableSpace"]
