"""A district of a Gaussian ancestral graph: regressions whose errors are correlated along bidirected edges.

The loss is (log |Ω| + tr Ω⁻¹ A S A') / 2, where the rows of A = I - B give the errors. Newton's method is fast near the
maximum. Wherever its step fails, a sweep of residual iterative conditional fitting (Drton and Richardson, 2004)
repairs or replaces it; a sweep never lowers the likelihood, and never leaves the model.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...graphs import Edge, Graph
from ..likelihoods import Likelihood
from ..matrices import TINY, cholesky, inverse, solve
from .gaussian import last_step, pair_information
from .parts import SearchedPart, Solution, Tick, require_entries

MAX_ITERATIONS = 400
MAX_NEWTON_PARAMETERS = 1_500
# A step may raise the loss by this much.
ROUNDING = 1e-11
# From this many data sets on, they first share one information matrix.
SHARED_BATCH = 64
SHARED_STEPS = 14
# A fit is close if it gets the variance of every combination right within this factor.
CLOSE_RATIO = 1.6


class _Local(NamedTuple):
    """What the loss and its derivatives are made of, at some parameters."""

    precision: np.ndarray  # Ω⁻¹
    with_data: np.ndarray  # Ω⁻¹ A S
    spread: np.ndarray  # Ω⁻¹ A S A' Ω⁻¹
    gradient: np.ndarray


class District(SearchedPart):
    """Its parameters are the weights of the arrows, and then the entries of Ω, with the diagonal halved."""

    method = "Newton's method and residual iterative conditional fitting"
    # On nearly singular data, as few as one start in fifty may lead to the best maximum.
    far_rounds = 3

    def __init__(
        self, whole: Likelihood, nodes: Sequence[str], parents: Sequence[str], edges: Sequence[Edge], graph: Graph
    ) -> None:
        super().__init__(whole, nodes, parents, frozenset(e if e.arrow == "->" else frozenset(e) for e in edges))
        arrows = [edge for edge in edges if edge.arrow == "->"]
        links = [edge for edge in edges if edge.arrow == "<->"] + [Edge(node, "<->", node) for node in nodes]
        self.edges = arrows + links
        self.dimension = len(self.edges)
        self._split = len(arrows)
        position = {name: index for index, name in enumerate(self.names)}
        starts, ends = np.array([position[e.u] for e in self.edges]), np.array([position[e.v] for e in self.edges])
        self._tails, self._children = starts[: self._split], ends[: self._split]
        self._rows, self._columns = starts[self._split :], ends[self._split :]
        self._graph = graph
        self._identity = np.eye(len(nodes), len(self.names))[None]
        self._doubling = np.array([1.0 + (edge.u == edge.v) for edge in links])

    @property
    def _entries(self) -> int:
        return min(self.dimension, MAX_NEWTON_PARAMETERS) ** 2 + len(self.names) ** 2

    @property
    def _reported(self) -> np.ndarray:
        """The factor from each parameter to its estimate."""
        return np.concatenate([np.ones(self._split), self._doubling])

    def _residual_map(self, weights: np.ndarray) -> np.ndarray:
        residual = self._identity.repeat(len(weights), 0)
        residual[:, self._children, self._tails] = -weights
        return residual

    def _matrices(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        errors = np.zeros((len(parameters), len(self.heads), len(self.heads)))
        errors[:, self._rows, self._columns] = parameters[:, self._split :]
        return self._residual_map(parameters[:, : self._split]), errors + errors.mT

    def _with_errors(self, data: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """These weights, with the residuals' covariances on the edges. Ω may fail to be positive definite."""
        residual = self._residual_map(weights)
        links = (residual @ data @ residual.mT)[:, self._rows, self._columns] / self._doubling
        return np.concatenate([weights, links], 1)

    def _uncorrelate(self, parameters: np.ndarray, rows: np.ndarray) -> None:
        parameters[rows, self._split : -len(self.heads)] = 0

    def _start(self, data: np.ndarray, near: Solution | None) -> np.ndarray:
        """Separate regressions, which are consistent in an ancestral graph."""
        weights = np.empty((len(data), self._split))
        for child in set(self._children.tolist()):
            own = (self._children == child).nonzero()[0]
            rows = data.take(self._tails[own], 1)
            weights[:, own] = solve(rows.take(self._tails[own], 2), rows[:, :, child, None])[:, :, 0]
        return self._with_errors(data, weights)

    def _random_start(self, data: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Rival maxima lie far out, at large weights or nearly singular errors, so the draws have heavy tails."""
        count, nodes = len(data), len(self.heads)
        deviations = np.sqrt(data.diagonal(0, 1, 2))
        weights = rng.standard_cauchy((count, self._split)) * rng.lognormal(size=(count, 1))
        weights *= deviations[:, self._children] / deviations[:, self._tails]
        shape = (count, len(self._rows))
        links = rng.standard_normal(shape) * rng.lognormal(size=shape) * (self._rows != self._columns)
        least = np.linalg.eigvalsh(self._matrices(np.hstack([weights, links]))[1])[:, :1]
        links /= -least * (1 + 10 ** rng.uniform(-3, 1, (count, 1)))
        links[:, -nodes:] = 1 / 2
        scale = deviations[:, :nodes] * rng.lognormal(size=(count, nodes))
        return self._sweep(data, np.hstack([weights, links * scale[:, self._rows] * scale[:, self._columns]]))

    def _loss(self, data: np.ndarray, parameters: np.ndarray) -> tuple[np.ndarray, _Local]:
        residual, errors = self._matrices(parameters)
        root, valid = cholesky(errors)
        local = self._local(data, residual, errors)
        loss = np.log(root.diagonal(0, 1, 2)).sum(1) + (local.with_data * residual).sum((1, 2)) / 2
        return np.where(valid, loss, np.inf), local

    def _local(self, data: np.ndarray, residual: np.ndarray, errors: np.ndarray) -> _Local:
        precision = inverse(errors)
        weighted = precision @ residual
        with_data = weighted @ data
        spread = with_data @ weighted.mT
        slopes = [-with_data[:, self._children, self._tails], (precision - spread)[:, self._rows, self._columns]]
        return _Local(precision, with_data, spread, np.concatenate(slopes, 1))

    def _hessian(self, data: np.ndarray, local: _Local) -> np.ndarray:
        split, rows, columns = self._split, self._rows, self._columns
        hessian = np.empty((len(data), self.dimension, self.dimension))
        hessian[:, split:, split:] = pair_information(
            local.precision, 2 * local.spread - local.precision, rows, columns
        )
        if split:
            by_child, by_tail = local.precision.take(self._children, 1), local.with_data.mT.take(self._tails, 1)
            among_tails = data.take(self._tails, 1).take(self._tails, 2)
            hessian[:, :split, :split] = by_child.take(self._children, 2) * among_tails
            cross = by_child.take(rows, 2) * by_tail.take(columns, 2)
            cross += by_child.take(columns, 2) * by_tail.take(rows, 2)
            hessian[:, :split, split:], hessian[:, split:, :split] = cross, cross.mT
        return hessian

    def _sweep(self, data: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """Regress each node on its parents and on the pseudo-variables Ω⁻¹ε of its spouses."""
        residual, errors = self._matrices(parameters)
        precision, selector = inverse(errors), np.eye(len(self.names))
        for node in range(len(self.heads)):
            parents = self._tails[self._children == node]
            touching = (self._rows == node) != (self._columns == node)
            spouses = (self._rows + self._columns - node)[touching]
            column = precision[:, :, node, None]
            others = precision - column * column.mT / column[:, node, None]
            design = np.concatenate([np.tile(selector[parents], (len(data), 1, 1)), others[:, spouses] @ residual], 1)
            with_data = design @ data
            solved = solve(with_data @ design.mT, with_data[:, :, node, None])
            variance = data[:, node, node] - (solved[:, :, 0] * with_data[:, :, node]).sum(1)
            links = solved[:, len(parents) :]
            direction = others[:, :, spouses] @ links
            residual[:, node, parents] = -solved[:, : len(parents), 0]
            errors[:, node, spouses] = errors[:, spouses, node] = links[:, :, 0]
            errors[:, node, node] = variance + (links * direction[:, spouses]).sum((1, 2))
            direction[:, node] = -1
            precision = others + direction * direction.mT / variance[:, None, None]
        links = errors[:, self._rows, self._columns] / self._doubling
        return np.concatenate([-residual[:, self._children, self._tails], links], 1)

    def _shared_steps(self, data: np.ndarray, parameters: np.ndarray, tolerance: float) -> np.ndarray:
        """Newton steps with the Hessian of the average data set, in place. Returns which data sets they settle."""
        settled = np.zeros(len(data), bool)
        average = data.mean(0, keepdims=True)
        centre = self._start(average, None)
        root, valid = cholesky(self._hessian(average, self._loss(average, centre)[1]))
        if not valid[0]:
            return settled
        whiten = inverse(root[0])
        active, current, last = np.arange(len(data)), parameters.copy(), np.full(len(data), 0.1)
        for _ in range(SHARED_STEPS):
            whitened = self._local(data, *self._matrices(current)).gradient @ whiten.T
            decrement = np.einsum("ij,ij->i", whitened, whitened)
            current -= whitened @ whiten
            # The step leaves about this much, if the iteration goes on contracting as it has.
            done = (decrement < 1e4 * tolerance) & (decrement * np.minimum(decrement / last, 1) < tolerance)
            parameters[active[done]], settled[active[done]] = current[done], True
            going = ~done & (decrement < last / 4)
            if not going.any():
                break
            if not going.all():
                active, current, data = active[going], current[going], data[going]
            last = decrement[going]
        return settled

    def _step(self, data: np.ndarray, parameters: np.ndarray, local: _Local) -> tuple[np.ndarray, np.ndarray]:
        """A step downhill, and an estimate of twice the loss that is left; infinite where the loss is not convex."""
        if self.dimension > MAX_NEWTON_PARAMETERS:
            step = parameters - self._sweep(data, parameters)
            return step, 1e3 * np.abs((step * local.gradient).sum(1))
        hessian, gradient = self._hessian(data, local), local.gradient[:, :, None]
        _, convex = cholesky(hessian)
        if not convex.all():
            # Reflecting the negative eigenvalues turns a saddle into a slope.
            scale = np.sqrt(np.abs(hessian[~convex].diagonal(0, 1, 2)))[:, :, None] + TINY
            values, axes = np.linalg.eigh(np.nan_to_num(hessian[~convex] / scale / scale.mT))
            hessian[~convex] = (axes * scale * (np.abs(values) + 1e-12)[:, None]) @ (axes * scale).mT
        step = solve(hessian, gradient)[:, :, 0]
        return step, np.where(convex, (step * local.gradient).sum(1), np.inf)

    def _repaired(self, data: np.ndarray, parameters: np.ndarray, trial: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The better of the sweeps from both ends of a failed step, and where that is the one from its start.

        Where Ω is nearly singular the likelihood has a curved ridge. A step leaves it, and a sweep climbs back.
        """
        twice = np.concatenate([data, data])
        swept = self._sweep(twice, np.concatenate([parameters, trial]))
        from_start, from_end = np.split(self._loss(twice, swept)[0], 2)
        is_wasted = ~(from_end < from_start)
        return np.where(is_wasted[:, None], *np.split(swept, 2)), is_wasted

    def _newton(
        self, data: np.ndarray, parameters: np.ndarray, tolerance: float, tick: Tick
    ) -> tuple[np.ndarray, np.ndarray]:
        result, converged = np.empty_like(parameters), np.zeros(len(data), bool)
        active: np.ndarray = np.arange(len(data))
        length: np.ndarray = np.ones((len(data), 1))
        enough = last_step(tolerance)
        loss, local = self._loss(data, parameters)
        if not loss.sum() < np.inf:
            self._uncorrelate(parameters, np.isinf(loss))
            loss, local = self._loss(data, parameters)
        for _ in range(MAX_ITERATIONS):
            tick()
            step, decrement = self._step(data, parameters, local)
            if finished := np.count_nonzero(done := decrement < enough):
                result[active[done]], converged[active[done]] = (parameters - step)[done], True
                if finished == len(done):
                    return result, converged
                active, data, parameters, step, loss, length = (
                    array[~done] for array in (active, data, parameters, step, loss, length)
                )
            trial = parameters - length * step
            trial_loss, local = self._loss(data, trial)
            longer = np.minimum(2 * length, 1)
            if len(rows := (~(trial_loss <= loss + ROUNDING)).nonzero()[0]):
                trial[rows], is_wasted = self._repaired(data[rows], parameters[rows], trial[rows])
                longer[rows[is_wasted]] = np.maximum(0.4 * length[rows[is_wasted]], 1e-3)
                trial_loss, local = self._loss(data, trial)
            parameters, loss, length = trial, trial_loss, longer
        result[active] = parameters
        return result, converged

    def _is_close(self, data: np.ndarray, solution: Solution, tolerance: float) -> np.ndarray:
        """Noise adds up over a large district, so the worst combination of errors and upstream parents decides."""
        close = super()._is_close(data, solution, tolerance)
        if (rows := ~close & solution.converged).any():
            count, (residual, errors) = len(self.heads), self._matrices(solution.parameters[rows])
            below = self._graph.descendants(self.heads)
            upstream = self.likelihood.positions(name for name in self.parents if name not in below)
            selector = np.tile(np.eye(len(self.names))[upstream], (len(errors), 1, 1))
            combinations = np.concatenate([residual, selector], 1)
            observed = combinations @ data[rows] @ combinations.mT
            fitted = observed.copy()
            fitted[:, :count], fitted[:, :, :count] = 0, 0
            fitted[:, :count, :count] = errors
            whiten = inverse(cholesky(fitted)[0])
            ratios = np.linalg.eigvalsh(whiten @ observed @ whiten.mT)
            close[rows] = (ratios.max(1) < CLOSE_RATIO) & (ratios.min(1) > 1 / CLOSE_RATIO)
        return close

    def _climb(self, data: np.ndarray, start: np.ndarray, tolerance: float, tick: Tick) -> Solution:
        parameters = start.copy()
        if len(data) < SHARED_BATCH or self.dimension > MAX_NEWTON_PARAMETERS:
            parameters, converged = self._newton(data, parameters, tolerance, tick)
        elif (rest := ~(converged := self._shared_steps(data, parameters, tolerance))).any():
            parameters[rest], converged[rest] = self._newton(data[rest], start[rest], tolerance, tick)
        residual, errors = self._matrices(parameters)
        root, valid = cholesky(errors)
        # Past this, rounding fills in the zeros of Ω.
        valid &= (root.diagonal(0, 1, 2) ** 2 > 1e-14 * errors.diagonal(0, 1, 2)).all(1)
        whitened = solve(root, residual)
        kernel = whitened.mT @ whitened
        # The divergence from the unrestricted regression of the district on its parents.
        unexplained = cholesky(data[:, ::-1, ::-1])[0].diagonal(0, 1, 2)[:, len(self.parents) :]
        loss = np.log(root.diagonal(0, 1, 2) / unexplained).sum(1) + ((kernel * data).sum((1, 2)) - len(self.heads)) / 2
        return Solution.of(kernel, parameters, converged=converged & valid, loss=np.where(valid, loss, np.inf))

    def scores(self, solution: Solution) -> np.ndarray:
        residual, errors = self._matrices(solution.parameters)
        weighted = solve(errors, residual)
        tails = np.tile(np.eye(len(self.names))[self._tails], (len(errors), 1, 1))
        left = np.concatenate([tails, weighted[:, self._rows] / self._doubling[:, None]], 1)
        half = -left[:, :, :, None] * weighted[:, np.concatenate([self._children, self._columns]), None]
        return half + half.mT

    def information(self, solution: Solution, distribution: np.ndarray) -> np.ndarray:
        """It is the Hessian of the loss, were the data their expectation."""
        require_entries(self.dimension**2)
        hessian = self._hessian(distribution, self._local(distribution, *self._matrices(solution.parameters)))[0]
        return hessian / self._reported / self._reported[:, None]

    def _values(self, solution: Solution) -> np.ndarray:
        return solution.parameters[0] * self._reported
