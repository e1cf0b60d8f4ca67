"""A long seeded campaign, outside CI: random pairs of every family, held to independent methods.

Run `PYTHONPATH=. python tests/campaign.py [pairs] [first seed]`. It prints each disagreement, then the counts.
"""

import math
import random
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import sympy
from graph_strategies import random_admg, random_dag
from joblib import Parallel, delayed
from oracles import (
    Bare,
    discrete_pair,
    elementary_statements,
    gaussian_pair,
    gradients,
    numerical_order,
    random_chain_graph,
    small_point,
)

from algstat import Graph, Independences, Undecided, arma, compare, discrete, gaussian, parametric, semialgebraic
from algstat.geometry.work import Work

BUDGET = 1.5
X = sympy.symbols("x:4")


def statements_pair(rng):
    names = list("1234")
    statements = list(elementary_statements(names))
    return *(gaussian(Independences(rng.sample(statements, rng.randint(1, 3))), variables=names) for _ in "ab"), None


def chain_pair(rng):
    graph = random_chain_graph(rng, 4)
    return *(discrete(graph, markov=markov) for markov in rng.sample(["lwf", "amp", "type3", "mvr"], 2)), None


def system_pair(rng):
    """Linear systems with bows or a latent node, at a generic point of a DAG that both contain."""
    dag = random_dag(rng, rng.randint(4, 5), 0.55)
    models = []
    for _ in "ab":
        extra = random_admg(rng, len(dag.nodes), 0, 0.2).edges
        hidden = [("h", "->", node) for node in rng.sample(dag.nodes, 2)] * (rng.random() < 0.3)
        graph = Graph.from_edges([*dag.edges, *extra, *hidden], nodes=dag.nodes, latent="h" if hidden else ())
        models.append(gaussian(graph))
    return *models, small_point(rng, gaussian(dag))


def arma_pair(rng):
    p, q, lags = rng.randint(0, 2), rng.randint(0, 2), rng.randint(5, 7)
    if not p + q or rng.random() < 0.5:
        return *(arma(*rng.choice([(k, 0), (0, k)]), lags=lags) for k in (rng.randint(1, 3), rng.randint(1, 3))), None
    return arma(p + 1, q, lags=lags), arma(p, q + 1, lags=lags), small_point(rng, arma(p, q, lags=lags))


def planted_pair(rng):
    """Two graphs of functions that part at a known order, in disguise, with extreme coefficients."""
    size, order = rng.randint(2, 4), rng.randint(1, 9)
    *free, last = coordinates = X[:size]
    plane = semialgebraic([last], coordinates)
    prime = Work("order 1", plane.space.point(), plane, plane, budget=1).field.prime
    scale = rng.choice(
        [1, -3, prime, 7 * prime**2, sympy.Rational(1, prime), 2**61 - 1, 10**80, sympy.Rational(1, 10**80)]
    )
    shared = sum(rng.randint(-3, 3) * rng.choice(free) * rng.choice(free) for _ in range(2))
    parting = scale * math.prod(rng.choice(free) for _ in range(order)) + free[0] ** (order + 1)
    at = [rng.choice([0, 1, sympy.Rational(1, 10**40), 10**30]) for _ in coordinates]
    if rng.random() < 0.25:
        images = ([*(x + c for x, c in zip(free, at, strict=False)), f + at[-1]] for f in (shared, shared + parting))
        return *(parametric(image, free, coordinates) for image in images), at, order
    mixing = sympy.Matrix(size, size, lambda i, j: 7 * (i == j) + rng.randint(-2, 2))
    change = dict(zip(coordinates, mixing * (sympy.Matrix(coordinates) - sympy.Matrix(at)), strict=True))
    equations = ((last - f) * (1 + rng.randint(-2, 2) * last) for f in (shared, shared + parting))
    return *(semialgebraic([equation.xreplace(change)], coordinates) for equation in equations), at, order


FAMILIES = {
    "Gaussian graphs, 4 or 5 nodes": (24, lambda rng: gaussian_pair(rng, rng.randint(4, 5))),
    "Gaussian graphs, 6 to 8 nodes": (16, lambda rng: gaussian_pair(rng, rng.randint(6, 8))),
    "discrete, 3 variables": (10, lambda rng: discrete_pair(rng, 3)),
    "discrete, 4 or 5 variables": (22, lambda rng: discrete_pair(rng, rng.choice([4, 4, 4, 5]))),
    "discrete chain graphs of two types": (4, chain_pair),
    "Gaussian statements": (4, statements_pair),
    "linear systems": (5, system_pair),
    "ARMA": (3, arma_pair),
    "planted sets": (12, planted_pair),
}


def by_singular(a, b, point):
    """Both orders by local normal forms, and overlap by the local dimension of the intersection."""
    symbols = a.space.polynomial_coordinates
    moved = {x: sympy.Symbol(f"x{i}") + point[x] for i, x in enumerate(symbols)}
    simplex = [sum(symbols) - 1] if len(symbols) > a.space.dimension else []

    def ideal(model):
        polynomials = [
            sympy.Poly(f.xreplace(moved), *sympy.symbols(f"x:{len(symbols)}")) for f in (*model.constraints(), *simplex)
        ]
        return ", ".join(str(f.clear_denoms()[1].as_expr()).replace("**", "^") for f in polynomials) or "0"

    script = f"""
        ring R = 0, ({", ".join(f"x{i}" for i in range(len(symbols)))}), ds;
        ideal a = {ideal(a)}; ideal b = {ideal(b)};
        proc least(ideal forms) {{
            int found = -1;
            for (int i = 1; i <= ncols(forms); i++) {{
                if (forms[i] != 0 && (found < 0 || ord(forms[i]) < found)) {{ found = ord(forms[i]); }}
            }}
            return(found);
        }}
        least(reduce(b, std(a))); least(reduce(a, std(b))); dim(std(a + b)); dim(std(jet(a + b, 1))); quit;
    """
    try:
        output = subprocess.run(["Singular", "-q"], input=script, text=True, capture_output=True, timeout=2).stdout
    except subprocess.TimeoutExpired:
        return None
    forward, backward, dimension, tangent_dimension = map(int, output.split())
    return *(math.inf if order < 0 else order for order in (forward, backward)), dimension < tangent_dimension


def is_defined_by_constraints(model, point):
    rows = gradients(model.constraints(), point)
    return (np.linalg.matrix_rank(rows) if rows else 0) == model.space.dimension - model.dimension


def references(rng, result, at):
    """Each independent method that suits the pair, with its orders and overlap."""
    a, b, point = result.a, result.b, result.point
    swapped = compare(b, a, at, seed=1, budget=BUDGET)
    yield "swapped, with another seed", (*swapped.one_sided[::-1], swapped.overlap)
    if not all(not isinstance(answer, Undecided) and answer for answer in result.smooth):
        return
    if a.is_implicit and b.is_implicit and a.space.dimension <= 21:
        general = compare(Bare(a), Bare(b), at, budget=BUDGET / 10)
        yield "the general route", (*general.one_sided, general.overlap)
    # The other methods read the constraints alone, so those must define the models. Planted sets are too extreme.
    by_distances, by_normal_forms = rng.random() < 0.12, rng.random() < 0.3 and shutil.which("Singular")
    if a.space.dimension > 10 or isinstance(at, list) or not (by_distances or by_normal_forms):
        return
    if all(is_defined_by_constraints(model, point) for model in (a, b)):
        if by_distances:
            yield "distances in 150 digits", (numerical_order(a, b, point), numerical_order(b, a, point), None)
        if (
            by_normal_forms
            and all(value.is_Rational for value in point.values())
            and (found := by_singular(a, b, point))
        ):
            yield "Singular", found


def trial(seed):
    rng, counts = random.Random(seed), Counter()
    (family,) = rng.choices(list(FAMILIES), [weight for weight, _ in FAMILIES.values()])
    a, b, at, *planted = FAMILIES[family][1](rng)
    result = compare(a, b, at, budget=BUDGET)
    answers = (*result.one_sided, result.overlap)
    counts[f"pairs: {family}"] += 1
    counts["pairs away from the origin"] += not result.point.space.is_origin(result.point.state)
    counts[f"undecided: {family}"] += any(isinstance(answer, Undecided) for answer in answers)
    known = [("the planted order", (planted[0], planted[0], planted[0] > 1))] if planted else []
    for method, expected in (*known, *references(rng, result, at)):
        pairs = [
            (x, y) for x, y in zip(answers, expected, strict=True) if not {type(x), type(y)} & {Undecided, type(None)}
        ]
        counts[f"checked by {method}"] += bool(pairs)
        if any(x != y for x, y in pairs):
            counts[f"DISAGREEMENTS with {method}"] += 1
            print(f"seed {seed}, {family}: {answers}, but {expected} by {method}", flush=True)
    return counts


def guarded(seed):
    try:
        return trial(seed)
    except Exception as error:
        print(f"seed {seed}: {type(error).__name__}: {error}"[:300], flush=True)
        return Counter(ERRORS=1)


if __name__ == "__main__":
    pairs, first = (*map(int, sys.argv[1:]), 0)[:2] if sys.argv[1:] else (10_000, 0)
    total = sum(Parallel(n_jobs=-1)(map(delayed(guarded), range(first, first + pairs))), Counter())
    print(*(f"{count:7,}  {name}" for name, count in sorted(total.items())), sep="\n")
    sys.exit(any(name.startswith(("DISAGREEMENTS", "ERRORS")) for name in total))
