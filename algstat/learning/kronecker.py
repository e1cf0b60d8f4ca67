"""Linear maps that act on each axis of a table by itself."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

# Axes are merged up to this size: a few matrix products cost less than many small ones.
_BLOCK = 48


def outer(factors: Sequence[np.ndarray]) -> np.ndarray:
    """The Kronecker product of vectors."""
    return reduce(np.multiply.outer, factors).ravel()


def contrasts(weights: np.ndarray) -> np.ndarray:
    """Helmert's contrasts, as columns after the constant, orthonormal under `weights`."""
    total = weights.cumsum()
    basis = np.triu(np.ones((len(weights), len(weights))), 1) - np.diag((total - weights) / weights)
    basis[:, 0] = 1
    return basis / np.sqrt(weights @ basis**2)


class Kronecker:
    """The Kronecker product of matrices, applied to flat tables without being formed."""

    def __init__(self, matrices: Sequence[np.ndarray]) -> None:
        self.blocks = [np.ones((1, 1))]
        for matrix in matrices:
            last = self.blocks[-1]
            if max(last.shape) * max(matrix.shape) <= _BLOCK:
                merged = last[:, None, :, None] * matrix[:, None, :]
                self.blocks[-1] = merged.reshape(len(last) * len(matrix), -1)
            else:
                self.blocks.append(matrix)

    def __call__(self, table: np.ndarray) -> np.ndarray:
        for block in self.blocks:
            table = table.reshape(block.shape[1], -1).T @ block.T
        return table.ravel()

    def transposed(self, table: np.ndarray) -> np.ndarray:
        for block in self.blocks:
            table = table.reshape(len(block), -1).T @ block
        return table.ravel()
