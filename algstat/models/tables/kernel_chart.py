"""The chart of a discrete model that is a product of kernels."""

import random
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from ...answers import Evidence
from ...errors import ModelError
from ...exact.numbers import Number, to_exact
from ...notation.names import listed
from ..base import Model, admissible_point
from ..charts import Chart, Patch, random_rational
from ..spaces import Key, Point, State, TableSpace
from ..spaces.base import as_array, by_name, objects
from ..spaces.factors import Distribution, Factorisation, Kernel, as_values, require_cells
from .blocks import Block, District


class KernelChart(Chart):
    def __init__(self, blocks: Iterable[Block]) -> None:
        self.blocks = tuple(blocks)
        self.size = sum(block.size for block in self.blocks)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        require_cells(self.size)
        return tuple(name for block in self.blocks for name in block.names())

    @cached_property
    def structure(self) -> Factorisation:
        return Factorisation([(block.heads, block.scopes()) for block in self.blocks])

    def uniform(self) -> list[tuple[Number, Number]]:
        require_cells(self.size)
        return [pair for block in self.blocks for pair in block.uniform()]

    def draw(self, rng: random.Random) -> list[Number]:
        return [value * random_rational(rng, 1 - change, 1 + change) for value, change in self.uniform()]

    def __call__(self, values: Any) -> State:
        values = as_values(values)
        parts = np.split(values, np.cumsum([block.size for block in self.blocks[:-1]], dtype=int))
        return Distribution(Kernel(b.heads, b.factors(part)) for b, part in zip(self.blocks, parts, strict=True))


class KernelModel(Model):
    """A discrete model that is a manifold, where it has `blocks`."""

    space: TableSpace

    def blocks(self) -> Iterable[Block] | None:
        raise NotImplementedError

    @cached_property
    def chart(self) -> KernelChart | None:
        blocks = self.blocks()
        return None if blocks is None else KernelChart(blocks)

    def parameters_of(self, state: State) -> list[Number]:
        """An inverse of `chart` that is defined near the model."""
        assert self.chart is not None
        return [value for block in self.chart.blocks for value in block.parameters_of(state)]

    def _project(self, state: State) -> State:
        return self.required_chart()(self.parameters_of(state))

    def patch(self, point: Point) -> Patch | None:
        if self.chart is None:
            return None
        is_origin = point.is_origin
        centre = [value for value, _ in self.chart.uniform()] if is_origin else self.parameters_of(point.state)
        evidence = Evidence("its kernels' parameters are a rational chart with a rational inverse")
        return Patch(evidence, self.equations, self.chart, centre, self._project)

    def known_dimension(self) -> int | None:
        return None if self.chart is None else self.chart.size

    def free_coordinates(self, space: Any) -> Iterable[Key]:
        blocks = () if self.chart is None else self.chart.blocks
        return (key for block in blocks for names in block.interactions() for key in space.interaction(names))

    def tangent_coordinates(self, point: Point, space: Any) -> frozenset[Key] | None:
        if self.chart is None or not point.is_origin:
            return None
        require_cells(self.chart.size)
        keys = self._axes if space.variables == self.variables else frozenset(self.free_coordinates(space))
        return keys if len(keys) == self.chart.size else None

    @cached_property
    def _axes(self) -> frozenset[Key]:
        return frozenset(self.free_coordinates(self.space))

    def point(self, parameters: Any = None) -> Point:
        """The exact table with these parameters; those left out keep their values at the uniform table.

        Names are those of `chart.parameters`, such as `"p(Z=1 | X=0)"`. A node that has only parents may be given
        its whole conditional table instead, with an axis for each parent in the order of `variables`, and then its own.
        """
        given = by_name({} if parameters is None else parameters)
        if self.chart is None or given is None:
            return super().point(parameters)
        values = {name: value for name, (value, _) in zip(self.chart.parameters, self.chart.uniform(), strict=True)}
        for name, value in given.items():
            values |= {name: to_exact(value)} if name in values else self.conditional_table(name, value)
        return admissible_point(self.space, self.chart, list(values.values()))

    def conditional_table(self, node: str, table: Any) -> dict[str, Number]:
        assert self.chart is not None
        block = next((b for b in self.chart.blocks if isinstance(b, District) and b.heads == {node}), None)
        if block is None:
            raise ModelError(f"{node!r} is not a parameter. They are {listed(self.chart.parameters)}.")
        names = (*block.parts[block.heads][1], node)
        array, shape = as_array(table, "conditional table"), tuple(self.space.levels[name] for name in names)
        if array.shape != shape:
            raise ModelError(f"The table of {node} has axes ({listed(names)}) and shape {shape}, not {array.shape}.")
        exact = np.moveaxis(objects(map(to_exact, array.flat)).reshape(shape), -1, 0)
        if any(abs(float(total) - 1) > 1e-9 for total in exact.sum(0, keepdims=True).flat):
            raise ModelError(f"The table of {node} must sum to 1 along its last axis.")
        return dict(zip(block.names(), exact[1:].flat, strict=True))
