"""The group lasso for a multinomial table, by accelerated proximal gradient steps.

The log-probabilities are expanded in products of contrasts that are orthonormal under a table of independent
variables, the *centre*. There the information is the identity, so that near it a few steps suffice. For binary
variables and the uniform centre the coefficients are the log-linear parameters λ.
"""

import math
from collections.abc import Sequence
from functools import reduce

import numpy as np

from ...progress import progress
from ..kronecker import Kronecker, contrasts, outer

MAX_ITERATIONS = 20_000


class TableLasso:
    """Minimises -loglik + penalty · Σ √df(A) ‖θ_A‖ over the interactions A of 2 to `order` variables.

    Main effects are free. Each `solve` starts from the last solution. A set of variables is the bits of an integer.
    """

    def __init__(
        self, counts: np.ndarray, order: int, centre: Sequence[np.ndarray], margins: Sequence[np.ndarray]
    ) -> None:
        self.n = float(counts.sum())
        bases = [contrasts(weights) for weights in centre]
        self._basis = Kronecker(bases)
        present = [np.arange(levels) > 0 for levels in counts.shape]
        masks = reduce(np.add.outer, [used << axis for axis, used in enumerate(present)]).ravel()
        sizes = np.bitwise_count(masks)
        self._cells = np.flatnonzero((sizes >= 1) & (sizes <= order))
        self.sets, self._group, self.df = np.unique(masks[self._cells], return_inverse=True, return_counts=True)
        self._weights = np.sqrt(self.df) * (np.bitwise_count(self.sets) > 1)
        self._moments = self._basis.transposed(counts.ravel() / self.n)[self._cells]
        self._all = np.zeros(counts.size)
        independence = np.log(outer(margins)) * outer(centre)
        self.coefficients = self._basis.transposed(independence)[self._cells] * (self._weights[self._group] == 0)
        self._step = 1.0
        pull = self.norms(self._gradient(self.coefficients))[self._weights > 0] / self._weights[self._weights > 0]
        # The least penalty at which the variables are independent.
        self.largest_penalty = self.n * float(pull.max())

    def norms(self, coefficients: np.ndarray) -> np.ndarray:
        """The size of each interaction in `sets`."""
        return np.sqrt(np.bincount(self._group, coefficients * coefficients))

    def probabilities(self, coefficients: np.ndarray) -> np.ndarray:
        """The flat table."""
        self._all[self._cells] = coefficients
        logarithms = self._basis(self._all)
        table = np.exp(logarithms - logarithms.max())
        return table / table.sum()

    def _gradient(self, coefficients: np.ndarray) -> np.ndarray:
        return self._basis.transposed(self.probabilities(coefficients))[self._cells] - self._moments

    def solve(self, penalty: float, tolerance: float, iterations: int = MAX_ITERATIONS) -> bool:
        """Whether the optimality conditions were met, within `tolerance` times the penalty."""
        thresholds, goal = self._weights * (penalty / self.n), max(tolerance * penalty / self.n, 1e-14)
        ahead, momentum = self.coefficients, 1.0
        gradient = self._gradient(ahead)
        for _ in progress(range(iterations), "iterations"):
            moved = ahead - self._step * gradient
            cut = self._step * thresholds
            shrunk = 1 - cut / np.maximum(self.norms(moved) + 1e-300, cut)
            new = moved * shrunk[self._group]
            change, new_gradient = new - ahead, self._gradient(new)
            turn = new_gradient - gradient
            # The test is on gradients: differences of the loss drown in rounding long before they do.
            if self._step * (turn @ change) > change @ change and abs(change).max() > 1e-15:
                self._step /= 2
                continue
            advance, self.coefficients = new - self.coefficients, new
            if abs(turn - change / self._step).max() <= goal:
                return True
            previous = 1.0 if change @ advance < 0 else momentum
            momentum = (1 + math.sqrt(1 + 4 * previous**2)) / 2
            ahead = new + (previous - 1) / momentum * advance
            gradient = new_gradient if previous == 1 else self._gradient(ahead)
            self._step *= 1.05
        return False
