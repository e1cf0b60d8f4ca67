"""The factors of discrete graphs: conditional tables, log-linear components, and districts."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product as cartesian

import numpy as np

from ...models.spaces.factors import Distribution, product
from ...models.spaces.interactions import from_effects
from ...models.tables import blocks
from ...models.tables.loglinear import OrdinaryModel
from ..likelihoods import Multinomial
from ..matrices import anywhere, flattened
from ..samples import Names
from .descent import NEARLY_EMPTY, VANISHED, ChartPart, Image
from .parts import Part, Solution
from .stepping import stepped, unstepped

MAX_SWEEPS = 60
MAX_LARGE_SWEEPS = 2_000
MAX_NEWTON_ENTRIES = 2**22


def _given_parents(table: np.ndarray, heads: int) -> np.ndarray:
    return table / table.sum(tuple(range(1, 1 + heads)), keepdims=True)


class ConditionalTable(Part):
    """Any distribution of one node given its parents. An empty stratum gets the uniform one."""

    method = "closed form"
    likelihood: Multinomial

    def __init__(self, whole: Multinomial, node: str, parents: Sequence[str]) -> None:
        super().__init__(whole, [node], parents, "saturated")
        self.dimension = self.likelihood.size - self.likelihood.size // whole.levels[node]

    def solve(self, data: np.ndarray, tolerance: float, near: Solution | None = None) -> Solution:
        kernel = _given_parents(np.where(data.any(1, keepdims=True), data, 1), 1)
        return Solution.of(kernel, flattened(kernel[:, 1:]), boundary=anywhere(data == 0))

    def scores(self, solution: Solution) -> np.ndarray:
        shape = self.likelihood.shape
        slopes = np.zeros((self.dimension, *shape))
        slopes[:, 1:] = np.eye(self.dimension).reshape(self.dimension, shape[0] - 1, *shape[1:])
        slopes[:, 0] = -slopes.sum(1)
        return slopes / np.maximum(solution.kernel, 1e-13)[:, None]

    def variances(self, solution: Solution, distribution: np.ndarray) -> np.ndarray:
        chances, strata = solution.kernel[0, 1:], distribution[0].sum(0)
        return np.where(strata > 0, chances * (1 - chances) / (strata + 1e-300), np.inf).ravel()

    def estimates(self, solution: Solution) -> dict[str, float]:
        ranges = [range(index == 0, count) for index, count in enumerate(self.likelihood.shape)]
        cells = ([f"{name}={level}" for name, level in zip(self.names, c, strict=True)] for c in cartesian(*ranges))
        names = (f"p({head} | {', '.join(given)})" if given else f"p({head})" for head, *given in cells)
        return dict(zip(names, solution.parameters[0].tolist(), strict=True))


def _scope(whole: Multinomial, block: blocks.Block) -> tuple[list[str], list[str]]:
    """The heads and the parents of one block of a model's chart."""
    parents = frozenset().union(*block.scopes()) - block.heads
    return [name for name in whole.names if name in block.heads], [name for name in whole.names if name in parents]


class TableDistrict(ChartPart):
    likelihood: Multinomial
    # Its boundary is curved, and a search that comes too close too soon must creep along it.
    stage_power = 1

    def __init__(self, whole: Multinomial, block: blocks.District) -> None:
        shape = frozenset((part, frozenset(head), frozenset(tail)) for part, (head, tail) in block.parts.items())
        super().__init__(whole, *_scope(whole, block), shape)
        self.block = block
        self.dimension = self.parameter_count = block.size

    def _image(self, parameters: np.ndarray) -> Image:
        return Image.free(*unstepped(product(self.block.factors(stepped(parameters))).aligned(self.names)))

    def _frequencies(self, table: np.ndarray) -> np.ndarray:
        """Each head's frequencies given its tail."""
        values = []
        for head, tail in self.block.parts.values():
            given = _given_parents(self.likelihood.margin(table, head + tail), len(head))
            values.append(flattened(given[(slice(None), *[slice(1, None)] * len(head))]))
        return np.concatenate(values, 1)

    def _kernel(self, parameters: np.ndarray) -> np.ndarray:
        return product(self.block.factors(parameters.T)).array.reshape(-1, len(parameters))

    def _start(self, data: np.ndarray, near: Solution | None) -> np.ndarray:
        """The data's frequencies, drawn towards those under independence until every cell is well inside."""
        likelihood = self.likelihood
        smoothed = data + 1e-2 / likelihood.size * anywhere(data <= NEARLY_EMPTY).reshape(-1, *[1] * len(self.names))
        independent = likelihood.joined(((name,), likelihood.margin(smoothed, (name,))) for name in self.names)
        parameters, centre = self._frequencies(smoothed), self._frequencies(independent)
        floor = self._kernel(centre) / 20
        for _ in range(40):
            if not (outside := ~(self._kernel(parameters) > floor).all(0)).any():
                break
            parameters[outside] = 0.6 * parameters[outside] + 0.4 * centre[outside]
        return parameters

    def _random_start(self, data: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._start(self.likelihood.scattered(self.likelihood.scattered(data, rng), rng), None)

    def estimates(self, solution: Solution) -> dict[str, float]:
        return dict(zip(self.block.names(), solution.parameters[0].tolist(), strict=True))


class _Exponential(ChartPart):
    """Kernels whose logarithm is a combination of the tables in `_design`. The likelihood is concave."""

    likelihood: Multinomial
    is_canonical = True
    _design: np.ndarray

    def _centred(self, kernel: np.ndarray) -> np.ndarray:
        axes = tuple(range(2, 2 + len(self.heads)))
        return self._design - (self._design * kernel[:, None]).sum(axes, keepdims=True)

    def _image(self, parameters: np.ndarray) -> Image:
        kernel = _given_parents(np.exp(np.tensordot(parameters, self._design, 1)), len(self.heads))
        return Image.free(kernel, self._centred(kernel) * kernel[:, None])

    def _start(self, data: np.ndarray, near: Solution | None) -> np.ndarray:
        return np.zeros((len(data), self.dimension))

    def _random_start(self, data: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_normal((len(data), self.dimension))

    def scores(self, solution: Solution) -> np.ndarray:
        return self._centred(solution.kernel)

    variances = Part.variances


class OrdinaryZeros(_Exponential):
    """A log-linear model that need not be hierarchical."""

    def __init__(self, whole: Multinomial, model: OrdinaryModel) -> None:
        self.symbols = [model.space.symbol(key) for key in model.free]
        super().__init__(whole, whole.names, (), frozenset(self.symbols))
        self.dimension = self.parameter_count = len(self.symbols)
        self._places = [model.space.index(key, whole.names) for key in model.free]

    @cached_property
    def _design(self) -> np.ndarray:  # type: ignore[override]
        design = np.zeros((self.dimension, *self.likelihood.shape))
        for table, place in zip(design, self._places, strict=True):
            table[place] = 1
            table[...] = from_effects(table)
        return design

    def solve(self, data: np.ndarray, tolerance: float, near: Solution | None = None) -> Solution:
        return self._climb_all(data, self._start(data, None), tolerance)

    def estimates(self, solution: Solution) -> dict[str, float]:
        return dict(zip(map(str, self.symbols), solution.parameters[0].tolist(), strict=True))


def _is_decomposable(cliques: Sequence[Names]) -> bool:
    """Whether they can be removed in turn, each meeting those that are left within one of them."""
    left = [set(clique) for clique in cliques]
    while len(left) > 1:
        splits = ((own, left[:i] + left[i + 1 :]) for i, own in enumerate(left))
        smaller = (rest for own, rest in splits if any(own & set().union(*rest) <= other for other in rest))
        if not (left := next(smaller, [])):
            return False
    return True


class LogLinear(_Exponential):
    """A hierarchical model of the heads given the parents.

    Iterative proportional fitting comes first. Where it is slow, as on some boundaries, Newton's method takes over.
    """

    method = "iterative proportional fitting"

    def __init__(self, whole: Multinomial, block: blocks.Potentials) -> None:
        self.terms = frozenset(map(frozenset, block.interactions()))
        super().__init__(whole, *_scope(whole, block), self.terms)
        self.block = block
        self.dimension = self.parameter_count = block.size
        self._cliques = [clique for clique, parts in block.by_clique.items() if parts]

    @cached_property
    def margins(self) -> Sequence[Names]:
        cliques = [tuple(clique) for clique in (*self._cliques, self.parents) if clique]
        return cliques if _is_decomposable(cliques) else [self.names]

    @cached_property
    def _design(self) -> np.ndarray:  # type: ignore[override]
        """The indicator of each parameter's cell."""
        likelihood, columns = self.likelihood, [np.zeros((0, *self.likelihood.shape))]
        for names in map(tuple, self.block.interactions()):
            margin = likelihood.on(names)
            cells = np.eye(margin.size).reshape(*margin.shape, *margin.shape)[(slice(1, None),) * len(names)]
            cells = likelihood.aligned(cells.reshape(-1, *margin.shape), names)
            columns.append(np.broadcast_to(cells, (len(cells), *likelihood.shape)))
        return np.concatenate(columns)

    def solve(self, data: np.ndarray, tolerance: float, near: Solution | None = None) -> Solution:
        likelihood, lent = self.likelihood, self._lent(data, 1e-16)
        is_small = self.dimension * likelihood.size <= MAX_NEWTON_ENTRIES
        cliques = self._cliques + [self.parents] * bool(self.parents)
        axes = [tuple(axis for axis, name in enumerate(self.names, 1) if name not in clique) for clique in cliques]
        targets = [lent.sum(summed, keepdims=True) for summed in axes]
        fitted, converged = np.full(data.shape, 1 / likelihood.size), np.ones(len(data), bool)
        for _ in range(MAX_SWEEPS if is_small else MAX_LARGE_SWEEPS):
            moved = np.zeros(len(data))
            for summed, target in zip(axes, targets, strict=True):
                margin = fitted.sum(summed, keepdims=True)
                moved += flattened((target - margin) ** 2 / (target + margin)).sum(1)
                fitted *= target / margin
            # A sweep's movement understates what is left, by as much as the iteration is slow.
            if (converged := moved < max(tolerance * 1e-3, 1e-29)).all():
                break
        kernel = _given_parents(fitted, len(self.heads))
        if is_small and not converged.all():
            slow = ~converged
            finished = self._climb_all(data[slow], self._start(data[slow], None), tolerance)
            kernel[slow], converged[slow] = finished.kernel, finished.converged
        boundary = anywhere((data == 0) & ((kernel < VANISHED) | (self._strata(data) == 0)))
        return Solution.of(kernel, np.zeros((len(data), 0)), converged=converged, boundary=boundary)

    def estimates(self, solution: Solution) -> dict[str, float]:
        odds = self.block.parameters_of(Distribution.of_table(self.names, solution.kernel[0] + 1e-300))
        return {f"log {name}": float(np.log(value)) for name, value in zip(self.block.names(), odds, strict=True)}
