"""The Gaussian and the multinomial likelihood, on batches: the first axis of every array runs over data sets.

A *distribution* is a covariance matrix or a probability table. A *kernel* is one factor of a density, on some of the
variables: a term of the precision matrix, or a conditional table. A *score* is the derivative of a kernel's logarithm.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from ..models.spaces import State
from ..models.spaces.factors import Distribution, require_cells
from .matrices import anywhere, cholesky, flattened, inverse, outer_scale
from .samples import Names

# Past these sample sizes NumPy's rejection samplers lose accuracy, and normal limits have none to lose.
EXACT_GAMMA = 1e9
EXACT_MULTINOMIAL = 1e13


def _triangular_divergence(ratio: np.ndarray) -> np.ndarray:
    """KL(N(0, TT') || N(0, I)) as a sum of squares, which is accurate where log-determinant and trace would cancel."""
    squares = ratio * ratio
    diagonal = np.einsum("ijj->ij", squares)
    diagonal -= 1
    diagonal -= np.log1p(diagonal)
    return squares.sum((1, 2)) / 2


class Likelihood(ABC):
    """The distributions on `names`."""

    names: Names
    # The number of free parameters, and of entries in a distribution.
    dimension: int
    size: int

    def positions(self, names: Iterable[str]) -> list[int]:
        return [self._position[name] for name in names]

    @cached_property
    def _position(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def scale(self, distribution: np.ndarray) -> np.ndarray | float:
        """What a distribution is divided by to be free of units. Fitters see only such standardised data."""
        return 1.0

    @abstractmethod
    def independence(self) -> np.ndarray:
        """The identity, the uniform table or white noise, with no batch axis."""

    @abstractmethod
    def on(self, names: Sequence[str]) -> "Likelihood": ...

    @abstractmethod
    def margin(self, distribution: np.ndarray, names: Names) -> np.ndarray: ...

    @abstractmethod
    def joined(self, kernels: Iterable[tuple[Names, np.ndarray]]) -> np.ndarray:
        """The kernel of all the variables, from its factors."""

    @abstractmethod
    def inverted(self, array: np.ndarray) -> np.ndarray:
        """The distribution of a kernel of all the variables, or the reverse."""

    @abstractmethod
    def divergence(self, distribution: np.ndarray, kernel: np.ndarray) -> np.ndarray:
        """The Kullback-Leibler divergence from a distribution to a kernel of all the variables."""

    @abstractmethod
    def squared_hellinger(self, first: np.ndarray, second: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def linearised(
        self, data: np.ndarray, fitted: np.ndarray, slopes: np.ndarray, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The divergence from `data` to `fitted`, infinite outside the space; its gradient; and an information matrix.

        `slopes` are the derivatives of `fitted`. The information is Fisher's, or that observed in the table `weights`.
        """

    @abstractmethod
    def scores(self, distribution: np.ndarray, slopes: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def whitened(self, scores: np.ndarray, names: Names, distribution: np.ndarray) -> np.ndarray:
        """Scores on some of the variables, as vectors whose inner products are their covariances."""

    @abstractmethod
    def drawn(self, distribution: np.ndarray, n: float, count: int, rng: np.random.Generator) -> np.ndarray:
        """The empirical distributions of `count` samples of size n, at a cost that does not grow with n."""

    @abstractmethod
    def scattered(self, distribution: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Random distributions on the same scale, to start searches from."""

    @abstractmethod
    def state(self, distribution: np.ndarray) -> State:
        """One distribution, with no batch axis, as a state of its space."""

    @abstractmethod
    def array(self, state: State) -> np.ndarray:
        """The margin of a state on `names`."""


class Gaussian(Likelihood):
    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self.dimension = len(names) * (len(names) + 1) // 2
        self.size = len(names) ** 2

    def scale(self, distribution: np.ndarray) -> np.ndarray:
        return outer_scale(distribution)

    def independence(self) -> np.ndarray:
        return np.eye(len(self.names))

    def on(self, names: Sequence[str]) -> "Gaussian":
        return Gaussian(names)

    def margin(self, distribution: np.ndarray, names: Names) -> np.ndarray:
        index = self.positions(names)
        return distribution if names == self.names else distribution.take(index, 1).take(index, 2)

    def joined(self, kernels: Iterable[tuple[Names, np.ndarray]]) -> np.ndarray:
        kernels = list(kernels)
        precision = np.zeros((len(kernels[0][1]), len(self.names), len(self.names)))
        for names, kernel in kernels:
            index = np.array(self.positions(names))
            precision[:, index[:, None], index] += kernel
        return precision

    def inverted(self, array: np.ndarray) -> np.ndarray:
        inverted = inverse(array)
        return (inverted + inverted.mT) / 2

    def divergence(self, distribution: np.ndarray, kernel: np.ndarray) -> np.ndarray:
        root, _ = cholesky(distribution)
        ratio, valid = cholesky(root.mT @ kernel @ root)
        return np.where(valid, _triangular_divergence(ratio), np.inf)

    def squared_hellinger(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        whiten = inverse(np.linalg.cholesky(first))
        excess = np.linalg.eigvalsh(whiten @ (second - first) @ whiten.mT)
        return -np.expm1(np.log1p(-((excess / (2 + excess)) ** 2)).sum(1) / 4)

    def linearised(
        self, data: np.ndarray, fitted: np.ndarray, slopes: np.ndarray, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        root, valid = cholesky(fitted)
        whiten = inverse(root)
        ratio = whiten @ np.linalg.cholesky(data)
        vectors = flattened(whiten[:, None] @ slopes @ whiten.mT[:, None], 2)
        residual = flattened(np.eye(len(self.names)) - ratio @ ratio.mT)
        value = np.where(valid, _triangular_divergence(ratio), np.inf)
        return value, (vectors @ residual[:, :, None])[:, :, 0] / 2, vectors @ vectors.mT / 2

    def scores(self, distribution: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        precision = inverse(distribution)[:, None]
        return -precision @ slopes @ precision

    def whitened(self, scores: np.ndarray, names: Names, distribution: np.ndarray) -> np.ndarray:
        root = np.linalg.cholesky(distribution).take(self.positions(names), 1)[:, None]
        return flattened(root.mT @ scores @ root, 2) / math.sqrt(2)

    def drawn(self, distribution: np.ndarray, n: float, count: int, rng: np.random.Generator) -> np.ndarray:
        """Bartlett's decomposition of the covariance about the sample mean."""
        size = len(self.names)
        freedom = float(n) - 1 - np.arange(size)
        if n <= EXACT_GAMMA:
            squares = rng.chisquare(freedom, (count, size))
        else:
            # Wilson and Hilferty's cube root.
            variance = 2 / (9 * freedom)
            squares = freedom * (1 - variance + np.sqrt(variance) * rng.standard_normal((count, size))) ** 3
        triangle = np.zeros((count, size, size))
        rows, columns = np.tril_indices(size, -1)
        triangle[:, rows, columns] = rng.standard_normal((count, len(rows)))
        triangle[:, np.arange(size), np.arange(size)] = np.sqrt(squares)
        root = np.linalg.cholesky(distribution) @ triangle
        return root @ root.mT / n

    def scattered(self, distribution: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        size = len(self.names)
        vectors = rng.standard_normal((len(distribution), size, size + 3))
        vectors *= np.sqrt(distribution.diagonal(0, 1, 2) / (vectors**2).sum(2))[:, :, None]
        return (vectors @ vectors.mT + distribution) / 2

    def state(self, distribution: np.ndarray) -> State:
        rows = zip(self.names, distribution.tolist(), strict=True)
        return {u: {v: value for v, value in zip(self.names, row, strict=True) if value} for u, row in rows}

    def array(self, state: State) -> np.ndarray:
        return np.array([[state[u].get(v, 0.0) for v in self.names] for u in self.names])


class Multinomial(Likelihood):
    def __init__(self, levels: Mapping[str, int]) -> None:
        self.levels = dict(levels)
        self.names = tuple(levels)
        self.shape = tuple(levels.values())
        self.size = math.prod(self.shape)
        self.dimension = self.size - 1

    def independence(self) -> np.ndarray:
        return np.full(self.shape, 1 / self.size)

    def on(self, names: Sequence[str]) -> "Multinomial":
        return Multinomial({name: self.levels[name] for name in names})

    def margin(self, distribution: np.ndarray, names: Names) -> np.ndarray:
        kept = [1 + axis for axis in self.positions(names)]
        summed = distribution.sum(tuple(axis for axis in range(1, distribution.ndim) if axis not in kept))
        return summed.transpose(0, *(1 + sorted(kept).index(axis) for axis in kept))

    def aligned(self, array: np.ndarray, names: Names) -> np.ndarray:
        """An array whose last axes are `names`, with an axis for every variable instead."""
        lead = array.ndim - len(names)
        array = array.transpose(*range(lead), *(lead + np.argsort(self.positions(names))))
        return array[(..., *(slice(None) if name in names else None for name in self.names))]

    def joined(self, kernels: Iterable[tuple[Names, np.ndarray]]) -> np.ndarray:
        require_cells(self.size)
        table: Any = 1.0
        for names, kernel in kernels:
            table = table * self.aligned(kernel, names)
        return table

    def inverted(self, array: np.ndarray) -> np.ndarray:
        return array

    def divergence(self, distribution: np.ndarray, kernel: np.ndarray) -> np.ndarray:
        return flattened(cell_divergences(distribution, kernel)).sum(1)

    def squared_hellinger(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return flattened((np.sqrt(first) - np.sqrt(second)) ** 2).sum(1) / 2

    def linearised(
        self, data: np.ndarray, fitted: np.ndarray, slopes: np.ndarray, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        data, fitted, slopes = flattened(data), flattened(fitted), flattened(slopes, 2)
        valid = ~anywhere(~(fitted > 0))
        fitted = np.where(valid[:, None], fitted, 1)
        curvature = 1 / fitted if weights is None else flattened(weights) / fitted**2
        gradient = (slopes @ (1 - data / fitted)[:, :, None])[:, :, 0]
        value = np.where(valid, self.divergence(data, fitted), np.inf)
        return value, gradient, (slopes * curvature[:, None]) @ slopes.mT

    def scores(self, distribution: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        # A cell on the boundary gets a large weight, but not one that swamps the others in rounding.
        return slopes / np.sqrt(distribution * np.maximum(distribution, 1e-8))[:, None]

    def whitened(self, scores: np.ndarray, names: Names, distribution: np.ndarray) -> np.ndarray:
        scores = flattened(np.broadcast_to(self.aligned(scores, names), (*scores.shape[:2], *self.shape)), 2)
        table = flattened(distribution)
        return (scores - scores @ table[:, :, None]) * np.sqrt(table)[:, None]

    def drawn(self, distribution: np.ndarray, n: float, count: int, rng: np.random.Generator) -> np.ndarray:
        table = distribution.ravel() / distribution.sum()
        if n <= EXACT_MULTINOMIAL:
            return rng.multinomial(round(n), table, count).reshape(count, *self.shape) / round(n)
        noise = rng.standard_normal((count, self.size)) * np.sqrt(table / n)
        return np.maximum(table + noise - table * noise.sum(1, keepdims=True), 0).reshape(count, *self.shape)

    def scattered(self, distribution: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        table = flattened(distribution + 1 / self.size) * rng.lognormal(size=(len(distribution), self.size))
        return (table / table.sum(1, keepdims=True)).reshape(distribution.shape)

    def state(self, distribution: np.ndarray) -> State:
        return Distribution.of_table(self.names, distribution)

    def array(self, state: State) -> np.ndarray:
        return state.margin(self.names).aligned(self.names).astype(float)


def cell_divergences(observed: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """s·log(s / f) - s + f for each cell, accurately where the two are close."""
    with np.errstate(divide="ignore", invalid="ignore"):
        excess = (fitted - observed) / observed
        logarithm = np.where(excess > -0.5, np.log1p(excess), np.log(fitted / observed))
        return np.where(observed > 0, observed * (excess - logarithm), fitted)
