"""Answers found without the engine's shortcuts, and random models to ask about."""

import math
import random
from fractions import Fraction
from itertools import combinations

import mpmath
import numpy as np
import sympy
from graph_strategies import node_names, random_admg, random_mag

from algstat import Graph, Independence, Model, Point, discrete, gaussian, lam, loglinear
from algstat.exact.numbers import Rational
from algstat.models.graphoid import subsets
from algstat.models.independence import residuals
from benchmarks.inputs import remarked


class Bare(Model):
    """A model's equations and nothing else, so that the engine must take its general route."""

    reading = "Bare equations"

    def __init__(self, model):
        self.model = model
        self.space = model.space

    @property
    def definition(self):
        return self.model.fingerprint

    def equations(self, state):
        return self.model.equations(state)

    def constraints(self):
        return self.model.constraints()


def elementary_statements(names):
    for u, v in combinations(names, 2):
        for given in subsets(w for w in names if w not in (u, v)):
            yield Independence(u, v, given)


def holds_at(point, statement):
    return not any(residuals(point.state, statement))


def random_chain_graph(rng, n, density=0.6):
    names = node_names(n)
    tier = {name: rng.randrange(3) for name in names}
    pairs = [sorted(pair, key=tier.get) for pair in combinations(names, 2) if rng.random() < density]
    return Graph.from_edges([(u, "--" if tier[u] == tier[v] else "->", v) for u, v in pairs], nodes=names)


def random_gaussian(rng, n):
    if rng.random() < 0.3:
        return gaussian(random_chain_graph(rng, n), markov=rng.choice(["lwf", "amp", "type3", "mvr"]))
    return gaussian(random_mag(rng, n, 0.4, 0.25, undirected=rng.choice([0, 0, 0, 3, n])))


def random_discrete(rng, n, levels=2):
    names = node_names(n)
    match rng.randrange(6):
        case 0:
            return discrete(random_chain_graph(rng, n), markov=rng.choice(["lwf", "mvr"]), levels=levels)
        case 1:
            return discrete(random_admg(rng, n, 0.5, 0.3), markov="nested", levels=levels)
        case 2:
            generators = [rng.sample(names, rng.randint(1, min(n, 3))) for _ in range(n)]
            return loglinear(names, generators=generators, levels=levels)
        case 3:
            zero = [lam(*rng.sample(names, rng.randint(2, n))) for _ in range(2)]
            return loglinear(names, zero=zero, levels=levels)
    return discrete(random_mag(rng, n, 0.4, 0.25, undirected=rng.choice([0, 0, 3])), levels=levels)


def small_point(rng, model):
    """A point of a model with a chart, whose parameters have few digits."""
    values = [Fraction(int(x.p), int(x.q)).limit_denominator(4000) for x in model.chart.draw(rng)]
    return Point(model.space, model.chart([Rational(x.numerator, x.denominator) for x in values]))


def common_point(rng, a, b, family, **options):
    """A point of both models: of a random graph with few edges if one lies in both, else the origin."""
    pairs = list(combinations(a.variables, 2))
    for _ in range(12):
        edges = [(u, "->", v) for u, v in rng.sample(pairs, rng.randint(1, min(3, len(pairs))))]
        point = small_point(rng, family(Graph.from_edges(edges, nodes=a.variables), variables=a.variables, **options))
        if a.contains(point) and b.contains(point):
            return point
    return None


def _random_pair(rng, n, family, random_model, share_with_one_skeleton):
    if rng.random() < share_with_one_skeleton:
        mag = random_mag(rng, n, 0.45, 0.3)
        a, b = family(mag), family(remarked(rng, mag, 2))
    else:
        a, b = random_model(rng, n), random_model(rng, n)
    return a, b, common_point(rng, a, b, family) if rng.random() < 0.5 else None


def gaussian_pair(rng, n):
    return _random_pair(rng, n, gaussian, random_gaussian, 0.6)


def discrete_pair(rng, n):
    return _random_pair(rng, n, discrete, random_discrete, 0.4)


def _nearest(start, equations, jacobian):
    """The nearest zero to a point that is very near one, by Gauss-Newton steps of least norm."""
    point = mpmath.matrix(start)
    for _ in range(12 if equations(*point) else 0):
        values, slopes = mpmath.matrix(equations(*point)), mpmath.matrix(jacobian(*point))
        point -= slopes.T * mpmath.lu_solve(slopes * slopes.T, values)
    return point


def gradients(equations, point):
    values = {symbol: float(value) for symbol, value in point.items()}
    return [[float(equation.diff(symbol).xreplace(values)) for symbol in point] for equation in equations]


def independent_equations(equations, point):
    """Redundant equations would make the steps unstable."""
    rows, kept = gradients(equations, point), []
    for index in range(len(rows)):
        if np.linalg.matrix_rank([rows[i] for i in (*kept, index)]) > len(kept):
            kept.append(index)
    return [equations[index] for index in kept]


def numerical_order(a, b, point, seed=0):
    """The exponent of the distance from a to b, from their expanded polynomials alone, in 150 digits."""
    symbols = a.space.polynomial_coordinates
    simplex = [sum(symbols) - 1] if len(symbols) > a.space.dimension else []
    systems = []
    for model in a, b:
        equations = independent_equations([*model.constraints(), *simplex], point)
        jacobian = [[equation.diff(symbol) for symbol in symbols] for equation in equations]
        systems.append([sympy.lambdify(symbols, f, "mpmath", dummify=True) for f in (equations, jacobian)])
    rng = random.Random(seed)
    with mpmath.workdps(150):
        centre = mpmath.matrix([mpmath.mpf(point[symbol].evalf(150)) for symbol in symbols])
        direction = mpmath.matrix([rng.uniform(-1, 1) for _ in symbols])
        distances = []
        for radius in mpmath.mpf(10) ** -7, mpmath.mpf(10) ** -8:
            on_a = _nearest(centre + radius * direction, *systems[0])
            distances.append(mpmath.norm(_nearest(on_a, *systems[1]) - on_a))
        if distances[1] < mpmath.mpf(10) ** -90:
            return math.inf
        return round(float(mpmath.log10(distances[0] / distances[1])), 2)
