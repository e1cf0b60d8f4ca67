"""Linear structural equations with latent nodes or bows, where the likelihood does not factorise."""

from collections.abc import Sequence

import numpy as np

from ...graphs import Edge, Graph
from ..likelihoods import Likelihood
from ..matrices import inverse
from .descent import ChartPart, Image
from .parts import Solution, Tick

# The least error variance of a standardised latent node that is reported. At zero its weights would be infinite.
LEAST_LATENT_ERROR = 1e-8


class StructuralEquations(ChartPart):
    """Σ = F Ω F', where F holds the observed rows of (I - B)⁻¹. A latent node's error has variance one.

    The parameters are the arrows, the bidirected edges, and the observed nodes' error variances. Ω is kept positive
    semidefinite, so a Heywood case ends on the boundary.
    """

    is_smooth = False
    is_degenerate = True
    restarts = 16

    def __init__(self, whole: Likelihood, graph: Graph, dimension: int, free: Sequence[str] = ()) -> None:
        """The latent nodes in `free` have their error variances as parameters too."""
        super().__init__(whole, whole.names, (), graph)
        self.dimension = dimension
        self.nodes = whole.names + tuple(node for node in graph.nodes if node not in whole.names)
        arrows = [edge for edge in graph.edges if edge.arrow == "->"]
        links = [edge for edge in graph.edges if edge.arrow == "<->"]
        self.edges = arrows + links + [Edge(node, "<->", node) for node in (*whole.names, *free)]
        self.parameter_count = len(self.edges)
        self._split = len(arrows)
        ends = np.array([(self.nodes.index(u), self.nodes.index(v)) for u, _, v in self.edges]).T
        self._tails, self._children = ends[:, : self._split]
        self._rows, self._columns = ends[:, self._split :]
        self._districts = [np.array(sorted(map(self.nodes.index, district))) for district in graph.districts()]
        caused = [node for node in self.nodes[len(whole.names) :] if graph.parents(node)]
        self._caused = np.array([self.nodes.index(node) for node in caused], int)
        self._freed = StructuralEquations(whole, graph, dimension, caused) if caused and not free else None

    def _matrices(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(I - B)⁻¹ and Ω."""
        system, errors = np.tile(np.eye(len(self.nodes)), (2, len(parameters), 1, 1))
        system[:, self._children, self._tails] = -parameters[:, : self._split]
        errors[:, self._rows, self._columns] = errors[:, self._columns, self._rows] = parameters[:, self._split :]
        return inverse(np.nan_to_num(system)), errors

    def _image(self, parameters: np.ndarray) -> Image:
        count, size, observed = len(parameters), len(self.nodes), len(self.names)
        effects, errors = self._matrices(parameters)
        onto_observed = effects[:, :observed].mT
        with_observed = effects @ errors @ onto_observed
        halving = np.where(self._rows == self._columns, 0.5, 1.0)
        left = np.concatenate([onto_observed[:, self._children], onto_observed[:, self._rows] * halving[:, None]], 1)
        right = np.concatenate([with_observed[:, self._tails], onto_observed[:, self._columns]], 1)
        half = left[:, :, :, None] * right[:, :, None]
        # Each district's eigenvalues, with their eigenvectors as rows over all nodes.
        values, vectors = errors.diagonal(0, 1, 2).copy(), np.tile(np.eye(size), (count, 1, 1))
        for district in self._districts:
            if len(district) > 1:
                block = (slice(None), district[:, None], district)
                values[:, district], columns = np.linalg.eigh(np.nan_to_num(errors[block]))
                vectors[block] = columns.mT
        slopes = np.zeros((count, self.parameter_count, size))
        slopes[:, self._split :] = (2 * halving * vectors[:, :, self._rows] * vectors[:, :, self._columns]).mT
        if self._freed is None and len(self._caused):
            gauges, gauge_slopes = self._gauges(parameters)
            values, slopes = np.hstack([values, gauges]), np.concatenate([slopes, gauge_slopes], 2)
        return Image(with_observed[:, :observed], half + half.mT, values, slopes, np.arange(values.shape[1]) < size)

    def _gauges(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Equations that fix the scale of each freed node: its error variance and squared weights sum to one."""
        count = len(self._caused)
        slopes = np.zeros((*parameters.shape, count))
        slopes[:, : self._split] = 2 * parameters[:, : self._split, None] * (self._children[:, None] == self._caused)
        squares = (parameters[:, :, None] * slopes).sum(1) / 2
        slopes[:, -count:] = np.eye(count)
        return squares + parameters[:, -count:] - 1, slopes

    def _growth(self, scale: np.ndarray) -> np.ndarray:
        """The factor by which each parameter grows when the nodes are multiplied by `scale`."""
        weights = scale[:, self._children] / scale[:, self._tails]
        return np.concatenate([weights, scale[:, self._rows] * scale[:, self._columns]], 1)

    def _climb(self, data: np.ndarray, start: np.ndarray, tolerance: float, tick: Tick) -> Solution:
        """A latent node that its parents determine lies at infinity, so the search frees its error variance."""
        if self._freed is None:
            return super()._climb(data, start, tolerance, tick)
        effects, errors = self._matrices(start)
        scale, own = np.ones((len(data), len(self.nodes))), self.parameter_count
        scale[:, self._caused] = np.maximum((effects @ errors * effects).sum(2)[:, self._caused], 1) ** -0.5
        start = np.hstack([start * self._growth(scale), scale[:, self._caused] ** 2])
        solution = self._freed._climb(data, start, tolerance, tick)
        scale[:, self._caused] = np.maximum(solution.parameters[:, own:], LEAST_LATENT_ERROR) ** -0.5
        solution.parameters = solution.parameters[:, :own] * self._growth(scale)
        return solution

    def _start(self, data: np.ndarray, near: Solution | None) -> np.ndarray:
        """Each latent node loads on the first principal component of its observed children."""
        if near is not None:
            return np.tile(near.parameters, (len(data), 1))
        start, observed = np.zeros((len(data), self.parameter_count)), len(self.names)
        start[:, : self._split][:, self._children >= observed] = 0.3
        start[:, -observed:] = 0.6
        for latent in range(observed, len(self.nodes)):
            if len(own := np.flatnonzero((self._tails == latent) & (self._children < observed))):
                children = self._children[own]
                leading = np.linalg.eigh(data[:, children[:, None], children])[1][:, :, -1]
                start[:, own] = 0.6 * leading * np.where(leading[:, :1] < 0, -1, 1) * np.sqrt(len(own)) + 0.01
        return start

    def _random_start(self, data: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        start = np.zeros((len(data), self.parameter_count))
        start[:, : self._split] = rng.uniform(-0.9, 0.9, (len(data), self._split))
        start[:, -len(self.names) :] = rng.uniform(0.1, 1, (len(data), len(self.names)))
        return start

    def _values(self, solution: Solution) -> np.ndarray:
        """With the signs that make each latent node's first observed child load positively."""
        signs = np.ones((1, len(self.nodes)))
        for latent in range(len(self.names), len(self.nodes)):
            own = np.flatnonzero((self._tails == latent) & (self._children < len(self.names)))
            signs[0, latent] = -1 if len(own) and solution.parameters[0, own[0]] < 0 else 1
        return solution.parameters[0] * self._growth(signs)[0]
