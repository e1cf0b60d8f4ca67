"""Tables where some ordinary or marginal log-linear parameters vanish."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial, reduce
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import sympy

from ...answers import Answer, Evidence
from ...errors import LimitError
from ...exact.numbers import Number, Rational
from ...exact.truncated import exp
from ...graphs import Independence
from ..base import Model
from ..charts import Chart, Patch, random_rational
from ..constraints import Constraint, Constraints
from ..spaces import Key, Point, State, TableSpace
from ..spaces.factors import Distribution, Factor, as_values
from ..spaces.interactions import to_effects, to_odds
from .blocks import Block, Potentials, ones
from .kernel_chart import KernelModel
from .loglinear_forms import zero_constraint

MAX_BINOMIAL_CELLS = 2**12


def from_zeros(space: TableSpace, zeros: dict[tuple[str, ...], set[Key]]) -> "LoglinearModel":
    """The model with these zeros in each margin, in the most specific form."""
    if zeros.keys() - {space.variables}:
        return LoglinearModel(space, zeros)
    ordinary = zeros.get(space.variables, set())
    absent = {frozenset(space.variables[i] for i in key[1]) for key in ordinary}
    is_whole = sum(1 for names in absent for _ in space.interaction(names)) == len(ordinary)
    if not is_whole or any(names | {other} not in absent for names in absent for other in space.variables):
        return OrdinaryModel(space, ordinary)
    # Each smallest absent interaction splits the generators that hold it.
    generators = {frozenset(space.variables)}
    for names in absent:
        if not any(names - {name} in absent for name in names):
            generators = _maximal(g - {name} if names <= g else g for g in generators for name in names)
    return HierarchicalModel(space, generators)


def _maximal(sets: Iterable[frozenset[str]]) -> set[frozenset[str]]:
    found: set[frozenset[str]] = set()
    for candidate in sorted(set(sets), key=len, reverse=True):
        if not any(candidate < larger for larger in found):
            found.add(candidate)
    return found


class LoglinearModel(Model):
    """Zeros in any margins. Such a model can be singular."""

    space: TableSpace
    reading = "Marginal log-linear model"

    def __init__(self, space: TableSpace, zeros: dict[tuple[str, ...], set[Key]]) -> None:
        self.space = space
        self.zeros = {margin: sorted(keys) for margin, keys in zeros.items() if keys}

    def _symbol(self, key: Key, margin: tuple[str, ...]) -> sympy.Symbol:
        return self.space.symbol(key, None if margin == self.variables else margin)

    @property
    def definition(self) -> str:
        return "; ".join(f"{self._symbol(key, margin)} = 0" for margin, keys in self.zeros.items() for key in keys)

    @property
    def shown_definition(self) -> Any:
        return [(self._symbol(key, margin), " = ", 0) for margin, keys in self.zeros.items() for key in keys]

    def equations(self, state: State) -> Iterator[Number]:
        for margin, keys in self.zeros.items():
            table = state.margin(margin).aligned(margin)
            transformed = to_odds(table) - 1 if table.dtype == object else to_effects(np.log(table), len(margin))
            yield from (transformed[self.space.index(key, margin)] for key in keys)

    def violation(self, point: Point) -> str | None:
        if point.is_origin:
            return None
        names = (self._symbol(key, margin) for margin, keys in self.zeros.items() for key in keys)
        floats = self.equations(self.space.point(point, exact=False).state)
        rows = zip(names, self.equations(point.state), floats, strict=True)
        return next((f"{name} is about {float(value):.3g}, not 0" for name, wrong, value in rows if wrong), None)

    def constraints(self, form: str = "polynomial", *, degree: int = 2) -> Constraints:
        """For each zero, a difference of two products of marginal probabilities. See `IndependenceModel` for `form`."""
        return Constraints(
            Constraint(self._symbol(key, margin), partial(self._binomial, key, margin), terms=self.space.cells(margin))
            if form == "polynomial"
            else zero_constraint(self.space, None, 1, [key].copy, margin, form, degree)
            for margin, keys in self.zeros.items()
            for key in keys
        )

    def _binomial(self, key: Key, margin: tuple[str, ...]) -> list[sympy.Expr]:
        space = self.space
        if space.dimension >= MAX_BINOMIAL_CELLS:
            raise LimitError(f"Polynomials in more than {MAX_BINOMIAL_CELLS:,} cells are too large to expand.")
        cells = space.state(space.polynomial_coordinates).margin(margin).aligned(margin)
        contrasts = [
            np.ones(space.levels[name], int)
            if j == space.levels[name] - 1
            else space.levels[name] * (np.arange(space.levels[name]) == j) - 1
            for name, j in zip(margin, space.index(key, margin), strict=True)
        ]
        powers = list(zip(cells.flat, reduce(np.multiply.outer, contrasts).ravel().tolist(), strict=True))
        above, below = (sympy.Mul(*(cell ** (sign * e) for cell, e in powers if sign * e > 0)) for sign in (1, -1))
        return [above - below]

    def known_dimension(self) -> int | None:
        """Parameters are independent if each comes from the first margin that holds it (Bergsma and Rudas, 2002)."""
        effects = {margin: {key[1] for key in keys} for margin, keys in self.zeros.items()}
        places = {margin: {self.space.position[name] for name in margin} for margin in effects}
        earlier = {
            margin: [
                other for other in effects if other != margin and any(map(places[margin].issuperset, effects[other]))
            ]
            for margin in effects
        }
        try:
            TopologicalSorter(earlier).prepare()
        except CycleError:
            return None
        return self.space.dimension - sum(map(len, self.zeros.values()))

    def includes(self, other: Model) -> Answer | None:
        if not isinstance(other, LoglinearModel) or other.variables != self.variables:
            return None
        if all(set(keys) <= set(other.zeros.get(margin, ())) for margin, keys in self.zeros.items()):
            return Answer(True, Evidence("the smaller model has every zero of the larger"))
        return None


class OrdinaryModel(LoglinearModel):
    """Zeros of ordinary parameters alone: a linear space of logarithms, so an exponential family."""

    reading = "Log-linear model"

    def __init__(self, space: TableSpace, zeros: Iterable[Key]) -> None:
        super().__init__(space, {space.variables: set(zeros)})

    @cached_property
    def free(self) -> list[Key]:
        return sorted(set(self.space.keys()).difference(*self.zeros.values()))

    @cached_property
    def chart(self) -> Chart:
        return MonomialChart(self.space, self.free, np.ones(self.space.shape, object))

    def parameters_of(self, state: State) -> list[float]:
        """An inverse of `chart`, in floats."""
        effects = to_effects(np.log(self.space.array(state).astype(float)))
        return [math.exp(effects[self.space.index(key, self.variables)]) for key in self.free]

    def _project(self, chart: Chart, state: State) -> State:
        moved = self.space.displacement(state)
        return chart([exp(moved.get(key, Rational(0))) for key in self.free])

    def patch(self, point: Point) -> Patch:
        chart = MonomialChart(self.space, self.free, self.space.array(point.state))
        evidence = Evidence("the model is linear in the logarithms of the cells")
        return Patch(evidence, self.equations, chart, [Rational(1)] * len(self.free), partial(self._project, chart))

    def free_coordinates(self, space: Any) -> Iterable[Key]:
        if space.variables == self.variables:
            return self.free
        return (space.effect(self.space.symbol(key)) for key in self.free)

    def tangent_coordinates(self, point: Point, space: Any) -> frozenset[Key]:
        return frozenset(self.free_coordinates(space))

    def common_submodels(self, other: Model) -> Iterator[Model]:
        if isinstance(other, OrdinaryModel | HierarchicalModel):
            common = set(self.free).intersection(other.free_coordinates(self.space))
            yield OrdinaryModel(self.space, set(self.space.keys()) - common)


class MonomialChart(Chart):
    """A table times the exponentials of the free parameters, raised to their contrasts, and scaled to sum to one."""

    def __init__(self, space: TableSpace, free: Sequence[Key], base: np.ndarray) -> None:
        self.space = space
        self.free = free
        self.base = base

    @property
    def parameters(self) -> list[str]:
        return [f"exp({self.space.symbol(key)})" for key in self.free]

    def draw(self, rng: random.Random) -> list[Number]:
        return [random_rational(rng, Rational(3, 4), Rational(5, 4)) for _ in self.free]

    def slacks(self, values: Sequence[Number]) -> Iterable[tuple[Number, bool]]:
        return ((value, True) for value in values)

    def __call__(self, values: Any) -> State:
        values = as_values(values)
        table = ones(self.space.shape, values)
        for key, value in zip(self.free, values, strict=True):
            table[self.space.index(key, self.space.variables)] = value
        # `from_effects`, with products for sums.
        for axis, levels in enumerate(self.space.shape):
            contrasts, mean = np.split(table, [levels - 1], axis)
            table = np.concatenate([mean * contrasts, mean / contrasts.prod(axis, keepdims=True)], axis)
        scaled = Factor(self.space.variables, table * self.base if values.dtype == object else table)
        return Distribution.of_table(scaled.names, scaled.conditional(scaled.names).array)


class HierarchicalModel(KernelModel, LoglinearModel):
    """The tables that are products of functions of the generators."""

    reading = "Hierarchical log-linear model"

    def __init__(self, space: TableSpace, generators: Iterable[frozenset[str]]) -> None:
        self.space = space
        self.generators = sorted(space.sorted(generator) for generator in _maximal(generators) if generator)

    @cached_property
    def zeros(self) -> dict[tuple[str, ...], list[Key]]:  # type: ignore[override]
        keys = sorted(set(self.space.keys()).difference(self.free_coordinates(self.space)))
        return {self.variables: keys} if keys else {}

    @property
    def definition(self) -> str:
        return " ".join(f"[{', '.join(generator)}]" for generator in self.generators)

    @property
    def shown_definition(self) -> Any:
        return self.definition

    def blocks(self) -> list[Block]:
        return [Potentials(self.space, self.variables, self.generators)]

    def implies(self, statement: Independence) -> bool:
        return self.required_chart().structure.separates(statement)  # type: ignore[attr-defined]

    def tangent_coordinates(self, point: Point, space: Any) -> frozenset[Key]:
        return frozenset(self.free_coordinates(space))

    def includes(self, other: Model) -> Answer | None:
        if isinstance(other, HierarchicalModel):
            inside = all(any(set(small) <= set(large) for large in self.generators) for small in other.generators)
            return Answer(inside, Evidence(f"{'each' if inside else 'not every'} generator lies in one of the other's"))
        return super().includes(other)

    def common_submodels(self, other: Model) -> Iterator[Model]:
        if isinstance(other, HierarchicalModel):
            yield HierarchicalModel(
                self.space, (frozenset(g) & frozenset(h) for g in self.generators for h in other.generators)
            )
