"""Linear coordinates that are fitted to a singularity, so that the work does not depend on those it was given in.

The first are the linear forms on which the polynomials' lowest forms depend. Then come those on which their lowest
forms depend where the earlier ones vanish, and so on. Any choice is correct; a good one makes the polynomials sparse.
"""

import random
from collections.abc import Iterator, Sequence
from itertools import chain

from ...exact.linear import Vector, combination, transposed
from ...exact.numbers import Rational
from ...exact.real_polynomials import Polynomial, Ring
from .spans import Span, axes

MAX_FITTED_VARIABLES = 16
MAX_FACTORED_TERMS = 400


def essential_forms(polynomials: Sequence[Polynomial]) -> list[Polynomial]:
    """The fewest linear forms in which some polynomials can be written."""
    rows = (transposed((i, p.derivative(i).terms) for i in sorted(p.support)).values() for p in polynomials)
    return [polynomials[0].ring.linear(row) for row in Span(row for each in rows for row in each).rows.values()]


def _forms(polynomial: Polynomial) -> list[Polynomial]:
    return [polynomial.form(degree) for degree in sorted({sum(powers) for powers in polynomial.terms})]


def fitted_forms(polynomials: Sequence[Polynomial], size: int) -> list[Vector]:
    """A basis of linear forms in the first `size` variables. Earlier polynomials have the first say."""
    used = frozenset().union(*(polynomial.support for polynomial in polynomials))
    if not used or len(used) > MAX_FITTED_VARIABLES or max(used) >= size:
        return axes(size)
    ring, rng = polynomials[0].ring, random.Random(0)
    graded = [_forms(polynomial) for polynomial in polynomials]
    small = (form for forms in graded for form in forms if len(form) <= MAX_FACTORED_TERMS)
    factors = [f.gradient_at_origin for form in small for f, _ in form.factors[1] if f.degree == 1]
    chosen: list[Vector] = []
    span = Span()

    def include(form: Polynomial, directions: list[Vector]) -> None:
        if len(span) < size:
            slopes = _gradients(form, directions, ring, rng)
            together = Span([*span.rows.values(), *slopes.rows.values()])
            natural = sorted((factor for factor in factors if factor in together), key=lambda f: f not in slopes)
            squares = _squares(form, span, size) if form.degree == 2 else ()
            chosen.extend(dict(vector) for vector in chain(natural, squares, slopes.rows.values()) if span.add(vector))

    for forms in sorted(graded, key=lambda forms: forms[0].degree > 1):
        include(forms[0], axes(size))
    for _ in range(size):
        for forms in graded:
            kernel = span.kernel(size)
            point = _random_point(kernel, ring, rng)
            for form in [form for form in forms if kernel and form.value(point, ring.field)][:1]:
                include(form, kernel)
    for form in sorted((form for forms in graded for form in forms), key=lambda form: form.degree):
        include(form, axes(size))
    chosen += [axis for axis in axes(size) if span.add(axis)]
    # Where the forms are the axes, they keep their places.
    return sorted(chosen, key=sorted)


def _squares(quadric: Polynomial, span: Span, size: int) -> Iterator[Vector]:
    """Linear forms that complete squares. Each must join the span before the next is taken."""
    ring = quadric.ring
    while True:
        points = ([vector.get(index, 0) for index in range(ring.size)] for vector in span.kernel(size))
        if (point := next((point for point in points if quadric.value(point, ring.field)), None)) is None:
            return
        slopes = {index: quadric.derivative(index).value(point, ring.field) for index in quadric.support}
        yield from Span([slopes]).rows.values()


def _random_point(directions: list[Vector], ring: Ring, rng: random.Random) -> list[Rational]:
    point = combination({place: Rational(rng.randint(1, 999)) for place in range(len(directions))}, directions)
    return [point.get(index, 0) for index in range(ring.size)]


def _gradients(form: Polynomial, directions: list[Vector], ring: Ring, rng: random.Random) -> Span:
    """The span of a form's gradients at the points of a linear space."""
    slopes = {index: form.derivative(index) for index in form.support}
    found = Span()
    while True:
        point = _random_point(directions, ring, rng)
        if not found.add({index: slope.value(point, ring.field) for index, slope in slopes.items()}):
            return found
