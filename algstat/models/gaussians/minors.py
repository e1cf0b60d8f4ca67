"""The minors of a covariance matrix that vanish on a model, such as tetrads."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import sympy

from ...exact.dense import minor
from ...exact.numbers import Number
from ...exact.polynomials import expanded_determinant
from ...exact.relations import small_field
from ...notation.latex import math_name
from ...notation.symbols import rho
from ..base import Model
from ..constraints import Constraint
from ..spaces import State

# Minors of one size are searched while the variables have at most this many subsets of that size.
MAX_SUBSETS = 2100
PRIMES = 3


@dataclass(frozen=True, repr=False)
class VanishingMinor:
    """The statement that the covariances between `rows` and `columns` have determinant zero."""

    rows: tuple[str, ...]
    columns: tuple[str, ...]

    def __call__(self, covariance: State) -> list[Number]:
        return [minor([[covariance[u].get(v, 0) for v in self.columns] for u in self.rows])]

    @property
    def _name(self) -> str:
        return "tetrad" if len({*self.rows, *self.columns}) == 4 == 2 * len(self.rows) else "minor"

    def __repr__(self) -> str:
        return f"{self._name} {', '.join(self.rows)} | {', '.join(self.columns)}"

    def latex(self) -> str:
        rows, columns = (", ".join(map(math_name, side)) for side in (self.rows, self.columns))
        return rf"\text{{{self._name} }} {rows} \mid {columns}"

    def _matrix(self) -> list[list[sympy.Expr]]:
        return [[sympy.S.One if u == v else rho(u, v) for v in self.columns] for u in self.rows]

    def _polynomials(self) -> list[sympy.Expr]:
        return [expanded_determinant(self._matrix())]

    def _determinant(self) -> sympy.Basic:
        return sympy.Determinant(sympy.ImmutableMatrix(self._matrix()))

    def constraint(self) -> Constraint:
        return Constraint(self, self._polynomials, terms=math.factorial(len(self.rows)), compact=self._determinant)


def _zero_minors(model: Model, subsets: Sequence[np.ndarray], draw: int) -> Iterator[np.ndarray]:
    """For each size, which minors vanish at a random point modulo a prime. Laplace's expansion gives them all."""
    field, chart = small_field("minors", draw, model.fingerprint), model.required_chart()
    state = chart(field.draw(len(chart.parameters)))
    matrix = np.array([[int(field(state[u].get(v, 0))) for v in model.variables] for u in model.variables])
    minors: Any = np.ones((1, 1), np.int64)
    for members, faces in subsets:
        first, smaller = matrix[members[:, 0]], minors[faces[:, 0]]
        terms = (first[:, j] * smaller[:, face] % field.prime for j, face in zip(members.T, faces.T, strict=True))
        minors = sum(term * (-1) ** k for k, term in enumerate(terms)) % field.prime
        yield minors == 0


def minors_by_size(model: Model, outside: Model | None = None) -> Iterator[list[VanishingMinor]]:
    """By size, the vanishing minors whose largest proper minors do not vanish, and that do not vanish on `outside`.

    A minor counts as vanishing if it does at random points modulo three primes.
    """
    names, subsets = model.variables, []
    position: dict[tuple[int, ...], int] = {(): 0}
    for size in range(1, len(names)):
        if math.comb(len(names), size) > MAX_SUBSETS:
            break
        members = list(combinations(range(len(names)), size))
        faces = [[position[subset[:k] + subset[k + 1 :]] for k in range(size)] for subset in members]
        subsets.append(np.array([members, faces]))
        position = {subset: index for index, subset in enumerate(members)}
    smaller: Any = np.zeros((1, 1), bool)
    known = [] if outside is None else [_zero_minors(outside, subsets, draw) for draw in range(PRIMES)]
    own = [_zero_minors(model, subsets, draw) for draw in range(PRIMES)]
    for members, faces in subsets:
        zero = np.all([next(minors) for minors in own], axis=0)
        wanted = np.triu(zero & ~smaller[faces].any(axis=1)[:, faces].any(axis=2))
        if known:
            wanted &= ~np.all([next(minors) for minors in known], axis=0)
        labels = [tuple(names[i] for i in subset) for subset in members.tolist()]
        yield [VanishingMinor(labels[i], labels[j]) for i, j in np.argwhere(wanted).tolist()]
        smaller = zero
