"""Log-linear parameters in effect coding, and the fast transform between them and a table.

The transform of a table has the table's shape. Along each axis, position j < k - 1 stands for the variable at level j,
and the last position for its absence from the interaction. It costs one pass over the table for each variable.
"""

import math
from collections.abc import Iterable
from functools import reduce
from numbers import Integral

import numpy as np

from ...errors import LimitError, ModelError

MAX_DESIGN_CELLS = 2**12


def to_effects(logarithms: np.ndarray, axes: int | None = None) -> np.ndarray:
    """The parameters of a table of log-probabilities, over any number. Axes after the first `axes` are a batch."""
    effects = logarithms
    for axis, levels in enumerate(logarithms.shape[:axes]):
        mean = effects.sum(axis, keepdims=True) / levels
        effects = np.concatenate([effects.take(range(levels - 1), axis) - mean, mean], axis)
    return effects


def from_effects(effects: np.ndarray) -> np.ndarray:
    """The inverse of `to_effects`."""
    logarithms = effects
    for axis, levels in enumerate(effects.shape):
        contrasts, mean = np.split(logarithms, [levels - 1], axis)
        logarithms = np.concatenate([mean + contrasts, mean - contrasts.sum(axis, keepdims=True)], axis)
    return logarithms


def to_odds(table: np.ndarray) -> np.ndarray:
    """exp(cells * to_effects(log(table))): a rational function of the table that is one where a parameter is zero."""
    for axis, levels in enumerate(table.shape):
        product = table.prod(axis, keepdims=True)
        table = np.concatenate([table.take(range(levels - 1), axis) ** levels / product, product], axis)
    return table


def design_matrix(levels: Iterable[int]) -> np.ndarray:
    """The matrix M with log p = M λ. The first variable changes fastest along both its rows and its columns.

    Along a variable, the rows are its levels; the columns are its absence and then its levels but the last. For binary
    variables the entry for the sets A and B is (-1)^|A ∩ B|.

    >>> design_matrix([2, 2])
    array([[ 1,  1,  1,  1],
           [ 1, -1,  1, -1],
           [ 1,  1, -1, -1],
           [ 1, -1, -1,  1]])
    """
    counts = list(levels) if isinstance(levels, Iterable) else []
    if not counts or not all(isinstance(count, Integral) and int(count) >= 2 for count in counts):
        raise ModelError(f"levels must list a number of levels, at least 2, for each variable, not {levels!r:.80}.")
    if (cells := math.prod(map(int, counts))) > MAX_DESIGN_CELLS:
        raise LimitError(
            f"A design matrix may have {MAX_DESIGN_CELLS:,} rows, not {cells:,}. point.loglinear() needs no matrix."
        )
    blocks = [np.column_stack([[1] * k, np.vstack([np.eye(k - 1, dtype=int), [-1] * (k - 1)])]) for k in counts]
    return reduce(np.kron, reversed(blocks))
