"""Random pairs of models of every family, each with a point of both, for the campaign."""

import math
from itertools import combinations
from typing import Any, NamedTuple

import sympy
from graph_strategies import node_names, random_admg, random_dag, random_mag
from oracles import discrete_pair, elementary_statements, gaussian_pair, random_chain_graph, small_point

from algstat import Graph, Independences, Model, arma, compare, discrete, gaussian, parametric, rho, semialgebraic
from algstat.geometry.work import Work
from benchmarks.inputs import remarked

X = sympy.symbols("x:4")


class Pair(NamedTuple):
    """`known` holds the orders both ways and the overlap, where the construction tells; None where it does not."""

    a: Model
    b: Model
    at: Any = None
    known: tuple[Any, Any, Any] | None = None


def engines_prime(model):
    return Work("order from 0", model.space.point(), model, model, budget=1).field.prime


def extreme_pair(rng):
    """Graphs at a point whose correlations are tiny, nearly one, or have the engine's prime above or below."""
    first = random_mag(rng, rng.randint(4, 5), 0.5, 0.3)
    a, b = gaussian(first), gaussian(remarked(rng, first, 2))
    prime, tiny = engines_prime(a), sympy.Rational(1, 10 ** rng.choice([20, 400]))
    sizes = [tiny, 1 - tiny, sympy.Rational(1, prime), sympy.Rational(prime, 2 * prime + 1)]
    at = {}
    for u, _, v in rng.sample(first.edges, len(first.edges)):
        further = at | {rho(u, v): rng.choice(sizes)}
        if all({u, v}.isdisjoint(known.names) for known in at) and a.contains(further) and b.contains(further):
            at = further
    return a, b, at


def union_pair(rng):
    """A union of two smooth models against a third. Its orders follow from those of its parts."""
    family, size = rng.choice([(gaussian, 3), (gaussian, 4), (gaussian, 4), (discrete, 3)])
    first = random_mag(rng, size, 0.5, 0.3)
    *parts, other = (family(graph) for graph in (first, remarked(rng, first, 2), remarked(rng, first, 1)))
    if rng.random() < 0.5:
        parts[1] = family(random_mag(rng, size, 0.5, 0.3))
    forward, backward = zip(*(compare(part, other).one_sided for part in parts), strict=True)
    return parts[0] | parts[1], other, None, (min(forward), max(backward), None)


def latent_class_pair(rng):
    """Two latent class models, at a generic point of one with fewer edges."""
    names = node_names(rng.randint(3, 4))
    star = [("h", "->", name) for name in rng.sample(names, rng.randint(3, len(names)))]
    extras = [[(u, "->", v)] for u, v in combinations(names, 2)] + [[("h", "->", name)] for name in names]
    a, b, common = (
        discrete(Graph.from_edges(star + extra, nodes=names, latent="h"), levels={"h": 2})
        for extra in (*rng.sample(extras, 2), [])
    )
    return a, b, small_point(rng, common)


def statements_pair(rng):
    names = list("1234")
    statements = list(elementary_statements(names))
    return *(gaussian(Independences(rng.sample(statements, rng.randint(1, 3))), variables=names) for _ in "ab"), None


def chain_pair(rng):
    graph = random_chain_graph(rng, 4)
    return *(discrete(graph, markov=markov) for markov in rng.sample(["lwf", "amp", "type3", "mvr"], 2)), None


def system_pair(rng):
    """Linear systems with bows or a latent node, at independence or a generic point of a DAG in both."""
    dag = random_dag(rng, rng.randint(4, 5), 0.55)
    models = []
    for _ in "ab":
        extra = random_admg(rng, len(dag.nodes), 0, 0.2).edges
        hidden = [("h", "->", node) for node in rng.sample(dag.nodes, 2)] * (rng.random() < 0.3)
        graph = Graph.from_edges([*dag.edges, *extra, *hidden], nodes=dag.nodes, latent="h" if hidden else ())
        models.append(gaussian(graph))
    return *models, small_point(rng, gaussian(dag)) if rng.random() < 0.8 else None


def arma_pair(rng):
    p, q, lags = rng.randint(0, 2), rng.randint(0, 2), rng.randint(5, 7)
    if not p + q or rng.random() < 0.5:
        return *(arma(*rng.choice([(k, 0), (0, k)]), lags=lags) for k in (rng.randint(1, 3), rng.randint(1, 3))), None
    return arma(p + 1, q, lags=lags), arma(p, q + 1, lags=lags), small_point(rng, arma(p, q, lags=lags))


def planted_pair(rng):
    """Two graphs of functions that part at a known order, in disguise, with extreme coefficients."""
    size, order = rng.randint(2, 4), rng.randint(1, 9)
    *free, last = coordinates = X[:size]
    prime = engines_prime(semialgebraic([last], coordinates))
    scale = rng.choice(
        [1, -3, prime, 7 * prime**2, sympy.Rational(1, prime), 2**61 - 1, 10**80, sympy.Rational(1, 10**80)]
    )
    shared = sum(rng.randint(-3, 3) * rng.choice(free) * rng.choice(free) for _ in range(2))
    parting = scale * math.prod(rng.choice(free) for _ in range(order)) + free[0] ** (order + 1)
    at = [rng.choice([0, 1, sympy.Rational(1, 10**40), 10**30]) for _ in coordinates]
    known = order, order, order > 1
    if rng.random() < 0.25:
        images = ([*(x + c for x, c in zip(free, at, strict=False)), f + at[-1]] for f in (shared, shared + parting))
        return *(parametric(image, free, coordinates) for image in images), at, known
    mixing = sympy.Matrix(size, size, lambda i, j: 7 * (i == j) + rng.randint(-2, 2))
    change = dict(zip(coordinates, mixing * (sympy.Matrix(coordinates) - sympy.Matrix(at)), strict=True))
    equations = ((last - f) * (1 + rng.randint(-2, 2) * last) for f in (shared, shared + parting))
    return *(semialgebraic([equation.xreplace(change)], coordinates) for equation in equations), at, known


# Each family, with its share of the pairs.
FAMILIES = {
    "Gaussian graphs, 4 or 5 nodes": (20, lambda rng: gaussian_pair(rng, rng.randint(4, 5))),
    "Gaussian graphs, 6 to 8 nodes": (14, lambda rng: gaussian_pair(rng, rng.randint(6, 8))),
    "Gaussian graphs at extreme points": (6, extreme_pair),
    "Gaussian statements": (4, statements_pair),
    "discrete, 3 variables": (10, lambda rng: discrete_pair(rng, 3)),
    "discrete, 4 or 5 variables": (18, lambda rng: discrete_pair(rng, rng.choice([4, 4, 4, 5]))),
    "discrete chain graphs of two types": (4, chain_pair),
    "latent class models": (2, latent_class_pair),
    "linear systems": (5, system_pair),
    "ARMA": (3, arma_pair),
    "unions": (3, union_pair),
    "planted sets": (11, planted_pair),
}


def random_pair(rng):
    (family,) = rng.choices(list(FAMILIES), [share for share, _ in FAMILIES.values()])
    return family, Pair(*FAMILIES[family][1](rng))
