"""Gröbner bases against SymPy's, by every route."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import sympy

from algstat.budget import Budget, OutOfBudget
from algstat.exact import groebner
from algstat.exact.dense import leading_minors
from algstat.exact.polynomials import PolynomialRing

SYMBOLS = x, y, z = sympy.symbols("x y z")
ORDERS = {"lex": "lex", "degrevlex": "grevlex", "deglex": "grlex"}


@pytest.fixture(params=["in this process", "in Singular", "in a child"])
def route(request, monkeypatch):
    if request.param == "in Singular" and not shutil.which("Singular"):
        pytest.skip("Singular is not installed")
    if request.param != "in Singular":
        monkeypatch.setenv("PATH", "")
    if request.param != "in this process":
        monkeypatch.setattr(groebner, "SECONDS_BEFORE_SINGULAR", -1)
        monkeypatch.setattr(groebner, "SECONDS_BEFORE_PYTHON", -1)
    return request.param


def quadrics(seed):
    rng, factors = random.Random(seed), (*SYMBOLS, 1)
    term = lambda: sympy.Rational(rng.randint(-3, 3), 2) * rng.choice(factors) * rng.choice(factors)  # noqa: E731
    return [term() + term() + term() for _ in range(2 + seed % 2)]


@pytest.mark.parametrize("order", ORDERS)
def test_bases_and_elimination_agree_with_sympy(order, route):
    ring = PolynomialRing(SYMBOLS, order)
    for seed in range(8 if route == "in this process" else 1):
        given = [ring.fraction(polynomial)[0] for polynomial in quadrics(seed)]
        expected = sympy.groebner(quadrics(seed), *SYMBOLS, order=ORDERS[order], domain="QQ").exprs
        assert set(map(ring.expression, groebner.groebner_basis(given, ring, Budget()))) == set(expected)
        free = [g for g in sympy.groebner(quadrics(seed), *SYMBOLS, order="lex").exprs if not g.has(x)]
        expected = sympy.groebner(free, *SYMBOLS, order=ORDERS[order], domain="QQ").exprs if free else []
        assert set(map(ring.expression, groebner.eliminate(given, ring, [x], Budget()))) == set(expected)


def test_saturation_drops_the_plane_from_a_plane_and_a_line(route):
    ring = PolynomialRing(SYMBOLS)
    u, v, w = ring.generators.values()
    for plane in u, u + v, u * u + v * w:
        both = groebner.intersect([plane], [v, w], ring, Budget())
        assert groebner.krull_dimension(both, ring) == 2
        assert groebner.saturate(both, ring, plane, Budget()) == [w, v]
    assert groebner.in_ideal(
        [v, w],
        groebner.groebner_basis(groebner.saturate_homogeneous(both, ring, plane, Budget()), ring, Budget()),
        ring,
    )


def cyclic(size):
    ring = PolynomialRing(sympy.symbols(f"x:{size}"))
    v = ring.symbols * 2
    sums = [sum(sympy.prod(v[i : i + k]) for i in range(size)) for k in range(1, size)]
    return [ring.fraction(polynomial)[0] for polynomial in (*sums, sympy.prod(ring.symbols) - 1)], ring


def test_a_hard_basis_stops_at_the_budget(route):
    with pytest.raises(OutOfBudget):
        groebner.groebner_basis(*cyclic(9), Budget(0.2))


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="children are found through /proc")
@pytest.mark.parametrize("path", ["", os.environ["PATH"]], ids=["alone", "with PATH"])
def test_ctrl_c_leaves_no_child(path):
    script = """
import signal, sympy
from algstat.budget import Budget
from algstat.exact.groebner import groebner_basis
from algstat.exact.polynomials import PolynomialRing
signal.signal(signal.SIGINT, signal.default_int_handler)
ring = PolynomialRing(sympy.symbols("x:12"))
v = list(ring.generators.values()) * 2
groebner_basis([sum(v[i] * v[i + k] * v[i + 1] for i in range(9)) - k for k in range(12)], ring, Budget(60))
"""
    with subprocess.Popen(
        [sys.executable, "-c", script], env=os.environ | {"PATH": path}, stderr=subprocess.PIPE
    ) as job:
        children = Path(f"/proc/{job.pid}/task/{job.pid}/children")
        while not (found := children.read_text().split()):
            assert job.poll() is None
            time.sleep(0.02)
        time.sleep(0.1)
        job.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in job.communicate(timeout=30)[1]
    assert not Path(f"/proc/{found[0]}").exists()


def test_leading_minors_agree_with_sympy():
    rng = random.Random(0)
    for size in range(1, 7):
        matrix = [[rng.randint(-2, 2) for _ in range(size)] for _ in range(size)]
        assert leading_minors(matrix) == [sympy.Matrix(matrix)[:k, :k].det() for k in range(1, size + 1)]
