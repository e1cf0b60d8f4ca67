"""Gröbner bases over the rationals, and the operations on ideals that need them.

An ideal is a list of elements of a `PolynomialRing`. A job starts in this process. If it proves long it moves to a
child, which can be stopped at any moment: Singular where that is on PATH, and otherwise the same code. The reduced
basis is unique, so the route does not affect the answer. Work cannot be foreseen, so its time is charged.
"""

import math
import pickle
import re
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import flint
import sympy

from ..budget import Budget
from ..errors import AlgstatError
from . import buchberger
from .buchberger import Basis, integer_context, plain_terms
from .children import run
from .polynomials import PolynomialRing, Term

# How long a job stays in this process: about the cost of starting each kind of child.
SECONDS_BEFORE_SINGULAR = 0.015
SECONDS_BEFORE_PYTHON = 0.5
# A job with more polynomials than this would not end in that time.
MOST_BEFORE_SINGULAR = 36
# flint's division cannot be interrupted, so only small ones are made in this process.
MAX_LOCAL_TERMS = 3000
MAX_LOCAL_BITS = 20_000


class _TooLong(Exception):
    pass


def _to_integers(polynomial: Any, context: Any) -> Any:
    # Text is the one way between flint's rings that does not spell out every variable's exponent in every term.
    return flint.fmpz_mpoly(str(polynomial * math.lcm(*(int(value.q) for value in polynomial.coeffs()))), context)


def _watch(seconds: float) -> Callable[[Any], None]:
    end = time.thread_time() + seconds

    def watch(polynomial: Any) -> None:
        is_large = len(polynomial) > MAX_LOCAL_TERMS or polynomial.leading_coefficient().bit_length() > MAX_LOCAL_BITS
        if is_large or time.thread_time() > end:
            raise _TooLong

    return watch


class _Job(NamedTuple):
    polynomials: list[Any]
    ordering: str
    weights: list[list[int]]
    grading: list[int] | None
    dropped: list[int]


def _listed(items: Iterable[object]) -> str:
    return ",".join(map(str, items))


def _in_singular(program: str, job: _Job, context: Any, budget: Budget) -> list[Any]:
    # Comparing degrees first changes nothing in a homogeneous ideal, and lets Singular work a degree at a time.
    rows = [job.grading, *job.weights] if job.grading else job.weights
    order = [*(f"a({_listed(row)})" for row in rows), {"lex": "lp", "deglex": "Dp", "degrevlex": "dp"}[job.ordering]]
    if job.grading and not job.weights and job.ordering == "lex":
        order = [f"Wp({_listed(job.grading)})"]
    script = f"""
        ring r = 0, ({_listed(context.names())}), ({_listed(order)}); short = 0; option(redSB);
        ideal i = {_listed(job.polynomials)}; i = std(i);
        intvec dropped = {_listed(int(i in job.dropped) for i in range(context.nvars()))};
        for (int k = ncols(i); k > 0; k--) {{ if (deg(lead(i[k]), dropped) > 0) {{ i[k] = 0; }} }}
        print("<" + string(simplify(i, 2)) + ">"); quit;
    """
    output = run([program, "-q", "-t", "--no-rc", "--no-stdlib", "--no-shell"], script.encode(), budget).decode()
    if not (found := re.fullmatch(r"(?://.*\n)*<([-+*^x\d,]*)>\s*", output)):
        raise AlgstatError(f"Singular gave no Gröbner basis: {output[:300]}")
    return [flint.fmpz_mpoly(text, context) for text in found[1].split(",") if text != "0"]


def _solved(job: _Job, size: int, budget: Budget) -> list[Any]:
    grading, singular = job.grading or [1] * size, shutil.which("Singular")
    basis = Basis(job.ordering, job.weights, grading)
    if not singular or len(job.polynomials) <= MOST_BEFORE_SINGULAR:
        start = time.thread_time()
        watch = _watch(min(SECONDS_BEFORE_SINGULAR if singular else SECONDS_BEFORE_PYTHON, budget.remaining))
        try:
            basis.extend(job.polynomials, watch)
            return basis.reduced_basis(watch, job.dropped)
        except _TooLong:
            pass
        finally:
            budget.spend(time.thread_time() - start)
    if singular:
        return _in_singular(singular, job, basis.plain, budget)
    problem = (list(map(plain_terms, job.polynomials)), job.ordering, job.weights, grading, job.dropped)
    output = run([sys.executable, "-P", buchberger.__file__], pickle.dumps(problem), budget)
    return [basis.plain.from_dict(terms) for terms in pickle.loads(output)]


def _basis(
    polynomials: Iterable[Any],
    ring: PolynomialRing,
    budget: Budget,
    weights: Sequence[Sequence[int]],
    grading: Sequence[int] | None,
    dropped: list[int],
) -> list[Any]:
    ordering, size = ring.context.ordering().value, ring.context.nvars()
    context = integer_context(size, ordering)
    given = [_to_integers(ring(polynomial), context) for polynomial in polynomials if polynomial]
    job = _Job(given, ordering, [list(row) for row in weights if any(row)], list(grading) if grading else None, dropped)
    monic = [flint.fmpq_mpoly(g, ring.context) / g.leading_coefficient() for g in _solved(job, size, budget)]
    return sorted(monic, key=lambda g: (0 if ordering == "lex" else g.total_degree(), g.monomial(0), len(g)))


def groebner_basis(
    polynomials: Iterable[Any],
    ring: PolynomialRing,
    budget: Budget,
    *,
    weights: Sequence[Sequence[int]] = (),
    grading: Sequence[int] | None = None,
) -> list[Any]:
    """The reduced Gröbner basis, or `OutOfBudget`. It is `[]` for the zero ideal, and `[1]` for the whole ring.

    Monomials compare by each row of non-negative `weights` in turn, and then as in the ring. Elements are monic in the
    ring's own order. `grading`, positive degrees in which the input is homogeneous, only makes the work shorter.

    >>> x, y = sympy.symbols("x y")
    >>> ring = PolynomialRing([x, y], "lex")
    >>> u, v = ring.generators.values()
    >>> [ring.expression(g) for g in groebner_basis([u**2 - v, u * v - 1], ring, Budget())]
    [y**3 - 1, x - y**2]
    """
    return _basis(polynomials, ring, budget, weights, grading, [])


def minimal_generators(basis: Sequence[Any], ring: PolynomialRing, grading: Sequence[int], budget: Budget) -> list[Any]:
    """Minimal generators among a reduced Gröbner basis for the ring's order, or among its elements up to a degree.

    The ideal is homogeneous for the positive `grading`. The finer that is, the less the work.
    """
    if len({g.total_degree() for g in basis}) <= 1:
        return list(basis)
    builder, clock = Basis(ring.context.ordering().value, (), grading), [time.thread_time()]

    def charge(_: Any) -> None:
        start, clock[0] = clock[0], time.thread_time()
        budget.spend(clock[0] - start)

    return [basis[index] for index in builder.minimal([_to_integers(g, builder.plain) for g in basis], charge)]


def moved(polynomial: Any, source: PolynomialRing, target: PolynomialRing) -> Any:
    """The same polynomial in another ring, which has every symbol that it uses."""
    zero = target(0)
    images = [target.generators.get(symbol, zero) for symbol in source.symbols] or [zero]
    return source(polynomial).compose(*images, ctx=target.context)


def eliminate(
    polynomials: Iterable[Any],
    ring: PolynomialRing,
    symbols: Iterable[sympy.Symbol],
    budget: Budget,
    *,
    grading: Sequence[int] | None = None,
) -> list[Any]:
    """The reduced Gröbner basis of the ideal's elements that are free of `symbols`, in the same ring."""
    dropped = set(symbols)
    row = [int(symbol in dropped) for symbol in ring.symbols]
    is_natural = ring.context.ordering().value == "lex" and row == sorted(row, reverse=True)
    return _basis(polynomials, ring, budget, [] if is_natural else [row], grading, [i for i, x in enumerate(row) if x])


def _without_new_variable(
    build: Callable[[Any, Callable[[Any], Any]], list[Any]], ring: PolynomialRing, budget: Budget
) -> list[Any]:
    extra = sympy.Dummy("t")
    larger = PolynomialRing((extra, *ring.symbols), ring.context.ordering().value)
    polynomials = build(larger.generators[extra], lambda polynomial: moved(polynomial, ring, larger))
    return [moved(g, larger, ring) for g in eliminate(polynomials, larger, [extra], budget)]


def saturate(polynomials: Iterable[Any], ring: PolynomialRing, divisor: Any, budget: Budget) -> list[Any]:
    """The reduced Gröbner basis of the saturation: the ideal without its components on which `divisor` vanishes."""
    return _without_new_variable(lambda t, lift: [*map(lift, polynomials), t * lift(divisor) - 1], ring, budget)


def saturate_homogeneous(polynomials: Sequence[Any], ring: PolynomialRing, divisor: Any, budget: Budget) -> list[Any]:
    """Generators of a saturation where everything is homogeneous; `polynomials` itself if that changes nothing.

    With the divisor as the last variable of a reverse lexicographic order, it divides an element of the basis just as
    often as it divides its leading term (Bayer).
    """
    if len(divisor) == 1 and divisor.total_degree() == 1:
        last = ring.symbols[divisor.monomial(0).index(1)]
        other = PolynomialRing([*(symbol for symbol in ring.symbols if symbol != last), last])
        basis = groebner_basis((moved(p, ring, other) for p in polynomials), other, budget)
    else:
        other = PolynomialRing([*ring.symbols, last := sympy.Dummy("z")])
        given = [*(moved(p, ring, other) for p in polynomials), moved(divisor, ring, other) - other.generators[last]]
        grading = [1] * len(ring.symbols) + [int(divisor.total_degree())]
        basis = groebner_basis(
            given, other, budget, weights=[grading, [*grading[:-1], 0]] * (grading[-1] > 1), grading=grading
        )
    powers = [g.term_content().degrees()[-1] for g in basis]
    if not any(powers):
        return polynomials  # type: ignore[return-value]
    images = [ring.generators[symbol] for symbol in other.symbols[:-1]] + [divisor]
    divided = (g / other.generators[last] ** power for g, power in zip(basis, powers, strict=True))
    return [image for g in divided if (image := g.compose(*images, ctx=ring.context))]


def intersect(first: Iterable[Any], second: Iterable[Any], ring: PolynomialRing, budget: Budget) -> list[Any]:
    """The reduced Gröbner basis of the intersection of two ideals."""
    return _without_new_variable(
        lambda t, lift: [*(t * lift(f) for f in first), *((1 - t) * lift(g) for g in second)], ring, budget
    )


def in_ideal(polynomials: Iterable[Any], basis: Sequence[Any], ring: PolynomialRing) -> bool:
    """Whether all the polynomials lie in the ideal of a Gröbner basis for the ring's own order."""
    context = integer_context(ring.context.nvars(), ring.context.ordering().value)
    divisors = flint.fmpz_mpoly_vec([_to_integers(g, context) for g in basis], context)
    return all(
        bool(basis) and _to_integers(ring(polynomial), context).reduction_primitive_part(divisors).is_zero()
        for polynomial in polynomials
        if polynomial
    )


def from_terms(terms: Iterable[Term], ring: PolynomialRing) -> Any:
    indices = range(ring.context.nvars())
    return ring.context.from_dict({tuple(powers.get(i, 0) for i in indices): value for powers, value in terms})


def krull_dimension(basis: Sequence[Any], ring: PolynomialRing) -> int:
    """The dimension of the complex variety of a Gröbner basis for the ring's own order; -1 if it is empty."""
    supports = {frozenset(i for i, e in enumerate(g.monomial(0)) if e) for g in basis}
    if frozenset() in supports:
        return -1

    def can_meet_all(rest: list[frozenset[int]], size: int) -> bool:
        if not rest or not size:
            return not rest
        return any(can_meet_all([s for s in rest if i not in s], size - 1) for i in min(rest, key=len))

    return len(ring.symbols) - next(size for size in range(len(ring.symbols) + 1) if can_meet_all([*supports], size))
