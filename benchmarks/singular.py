"""Singular pairs whose orders are known by construction, disguised, and put to `compare`.

Each pair is moved by a random affine map, may gain variables, and has its equations squared or multiplied by units.
No peer computes real orders: computer algebra systems give the complex cone alone.
"""

import math
import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import sympy

from algstat import Graph, Undecided, arma, compare, gaussian, rho, semialgebraic

from .harness import Row

PAIRS = 120
X = sympy.symbols("x1:7")
x, y, z, w = X[:4]


@dataclass(frozen=True)
class Pair:
    size: int
    a: list[Any]
    b: list[Any]
    one_sided: tuple[Any, Any]
    overlap: bool


def _cusps(rng: random.Random) -> Pair:
    """y = x^(q/p) against y = x^(q/p) (1 + c x^k)^(1/p)."""
    p, q = rng.choice([(2, 3), (2, 5), (3, 4), (3, 5), (2, 7), (4, 5)])
    k, c = rng.randint(1, 4), rng.randint(1, 5)
    return Pair(2, [y**p - x**q], [y**p - x**q - c * x ** (q + k)], (Fraction(q, p) + k,) * 2, True)


def _regions(rng: random.Random) -> Pair:
    k, c = rng.randint(2, 7), rng.randint(1, 5)
    return Pair(2, [y >= 0], [y >= c * x**k], (k, k if k % 2 else math.inf), False)


def _horns(rng: random.Random) -> Pair:
    size, k = rng.randint(3, 6), rng.choice([3, 5, 7])
    axis, across = X[0], X[1:size]
    horn = sum(rng.randint(1, 4) * v**2 for v in across) - axis**k
    if rng.random() < 0.5:
        return Pair(size, [horn], [*across, axis >= 0], (Fraction(k, 2),) * 2, True)
    j = rng.randint(1, 3)
    return Pair(size, [horn], [horn - axis ** (k + j)], (Fraction(k, 2) + j,) * 2, True)


def _cones(rng: random.Random) -> Pair:
    size, k = rng.randint(3, 5), rng.randint(3, 5)
    cone = X[0] ** 2 - sum(rng.randint(1, 3) * v**2 for v in X[1:size])
    return Pair(size, [cone], [cone - y**k], (k - 1, k - 1), True)


def _umbrellas(rng: random.Random) -> Pair:
    """The second is the first, moved along z by y^k."""
    k = rng.randint(2, 4)
    return Pair(3, [x**2 - y**2 * z], [x**2 - y**2 * (z + rng.randint(1, 3) * y**k)], (k, k), True)


def _folds(rng: random.Random) -> Pair:
    k = rng.choice([3, 5])
    return Pair(3, [z**2 - x**k - y**k], [z, x + y >= 0], (Fraction(k, 2),) * 2, True)


def _crossings(rng: random.Random) -> Pair:
    k = rng.randint(3, 6)
    return Pair(3, [x * y], [x * y - z**k], (Fraction(k, 2),) * 2, True)


def _unions(rng: random.Random) -> Pair:
    k = rng.choice([3, 5])
    if rng.random() < 0.5:
        return Pair(3, [z], [(z**2 - x**k) * (z**2 + x**k)], (Fraction(k, 2),) * 2, True)
    return Pair(3, [z * (z - x**k - y**2 * x)], [z], (3, math.inf), False)


def _corners(rng: random.Random) -> Pair:
    j, k = rng.choice([2, 4]), rng.choice([3, 5])
    return Pair(4, [z >= 0, w >= 0], [z >= x**j, w >= y**k], (min(j, k), k), False)


def _space_curves(rng: random.Random) -> Pair:
    k = rng.choice([5, 7])
    return Pair(3, [y**2 - x**3, z**2 - x**k], [y**2 - x**3, z], (Fraction(k, 2),) * 2, True)


KINDS: dict[str, Callable[[random.Random], Pair]] = {
    "plane cusps": _cusps,
    "plane regions": _regions,
    "horns": _horns,
    "cones": _cones,
    "Whitney umbrellas": _umbrellas,
    "folded surfaces": _folds,
    "crossing planes": _crossings,
    "unions": _unions,
    "corners": _corners,
    "space curves": _space_curves,
}


def _disguised(pair: Pair, rng: random.Random) -> tuple[Any, Any, list[int]]:
    """The pair in other coordinates and by other equations. New variables are free, or a function of the old."""
    variables = X[: rng.randint(pair.size, min(pair.size + 2, len(X)))]
    shared = [v - x * y for v in variables[pair.size :] if rng.random() < 0.5]
    matrix = sympy.zeros(1)
    while not matrix.det():
        matrix = sympy.Matrix(len(variables), len(variables), lambda *_: rng.randint(-2, 2))
    at = [rng.randint(-2, 2) for _ in variables]
    change = dict(zip(variables, matrix * (sympy.Matrix(variables) - sympy.Matrix(at)), strict=True))

    def rewritten(condition: Any) -> Any:
        if isinstance(condition, sympy.Expr):
            condition = condition ** rng.choice([1, 1, 2]) * rng.choice([1, 1 + x, 3 - y**2])
        return condition.xreplace(change)

    a, b = (semialgebraic([rewritten(c) for c in (*side, *shared)], variables) for side in (pair.a, pair.b))
    return a, b, at


def _seconds(work: Callable[[], object]) -> float:
    """Elapsed time, which counts the child process that runs z3."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _judge(pair: Pair, models: tuple[Any, Any, list[int]], verdicts: list[str]) -> None:
    result = compare(models[0], models[1], at=models[2])
    answers = list(zip((*result.one_sided, result.overlap), (*pair.one_sided, pair.overlap), strict=True))
    settled = [got == expected for got, expected in answers if not isinstance(got, Undecided)]
    verdicts.append("wrong" if not all(settled) else "decided" if len(settled) == len(answers) else "undecided")


def _summary(verdicts: list[str]) -> str:
    return f"{verdicts.count('decided')} of {len(verdicts)} decided, {verdicts.count('wrong')} wrong"


def run() -> Iterator[Row]:
    rng, verdicts, times = random.Random(0), defaultdict(list), []
    for name, kind in KINDS.items():
        pairs = [kind(rng) for _ in range(PAIRS // len(KINDS))]
        own = [_seconds(partial(_judge, pair, _disguised(pair, rng), verdicts[name])) for pair in pairs]
        times += own
        yield Row(f"Both orders and overlap, slowest of the {name}", max(own), "2 s", note=_summary(verdicts[name]))
    everything = [verdict for each in verdicts.values() for verdict in each]
    work = f"All {len(times)} singular pairs in 2 to 6 variables, mean"
    yield Row(work, sum(times) / len(times), "90% decided, none wrong", note=_summary(everything))
    for count in 4, 8:
        model = gaussian(Graph("; ".join(f"h -> {k}" for k in range(count)), latent=["h"]))
        direction = {rho(i, j): (i + 1) * (j + 1) for i in range(count) for j in range(i)}
        seconds = _seconds(lambda model=model, direction=direction: bool(model.tangent_cone().contains(direction)))
        yield Row(f"A curve in a given direction, one factor with {count} indicators", seconds, "2 s")
    seconds = _seconds(lambda: bool(arma(3, 3, lags=12).tangent_cone().contains([0.5**k for k in range(12)])))
    yield Row("A direction of ARMA(3, 3) at white noise", seconds, "2 s")
    system, chain = gaussian("a -> x; b -> x; a -> b; x -> y; x <-> y"), gaussian("a -> b -> x -> y; a -> y")
    yield Row("Both orders, two instruments against a DAG", _seconds(lambda: compare(system, chain).one_sided), "2 s")
