"""Real number fields, with exact signs and real roots. A rational element is always a plain `Rational`."""

from collections.abc import Iterator, Sequence
from functools import cached_property, cmp_to_key
from itertools import count
from typing import Any

import flint
import sympy

from ..errors import LimitError
from .numbers import Number, Rational, to_exact, to_sympy

MAX_FIELD_DEGREE = 96

_PLANE = flint.fmpq_mpoly_ctx.get(("a", "x"), "lex")
_X = sympy.Symbol("x")


def _precisions() -> Iterator[int]:
    return (64 * 2**step for step in count())


def _at(coefficients: Sequence[Number], value: Number) -> Number:
    total = 0 * value
    for coefficient in reversed(coefficients):
        total = total * value + coefficient
    return total


def _real_balls(polynomial: Any) -> list[Any]:
    """Disjoint enclosures of the distinct real roots, in increasing order."""
    roots = [root.real for root, _ in polynomial.numer().complex_roots() if root.imag.is_zero()]
    return sorted(roots, key=lambda ball: ball.mid())


def _roots(polynomial: Any) -> list["RealField"]:
    factors = [factor for factor, _ in polynomial.factor()[1]]
    return [RealField(factor, index) for factor in factors for index in range(len(_real_balls(factor)))]


def _enclosed(candidates: list["RealField"], ball: Any) -> "RealField":
    """The one candidate whose generator lies in `ball(bits)` at every precision."""
    for bits in _precisions():
        if len(candidates) <= 1:
            break
        with flint.ctx.workprec(bits):
            target = ball(bits)
            candidates = [root for root in candidates if root.ball(bits).overlaps(target)]
    return candidates[0]


class RealField:
    """The field of one real root of an irreducible polynomial: the root at `index`, counting from the least.

    A field made by `adjoin` remembers its parent, and calling it converts the elements of any ancestor.
    """

    def __init__(self, modulus: Any, index: int = 0) -> None:
        self.modulus = modulus / modulus.leading_coefficient()
        self.index = index
        self.degree = int(modulus.degree())
        self.generator = self.element(flint.fmpq_poly([0, 1]))
        self._parent: tuple[RealField, Number] | None = None
        self._balls: dict[int, Any] = {}
        self._adjoined: dict[tuple[str, int], tuple[RealField, Number]] = {}

    def element(self, polynomial: Any) -> Number:
        """The value at the generator of a polynomial, or of a list of its coefficients."""
        rest = flint.fmpq_poly(polynomial) % self.modulus
        return rest[0] if rest.degree() < 1 else Algebraic(self, rest)

    def __call__(self, value: Number) -> Number:
        if not isinstance(value, Algebraic):
            return Rational(value)
        if value.field is self:
            return value
        assert self._parent, "the number belongs to no subfield"
        parent, image = self._parent
        return _at(coefficients(parent(value)), image)

    def ball(self, bits: int) -> Any:
        if bits not in self._balls:
            with flint.ctx.workprec(bits):
                self._balls[bits] = _real_balls(self.modulus)[self.index]
        return self._balls[bits]

    def adjoin(self, root: "RealField") -> tuple["RealField", Number]:
        """A field that holds this one and the generator of `root`, and that generator in it."""
        if root.degree == 1:
            return self, root.generator
        if self.degree == 1:
            return root, root.generator
        key = str(root.modulus), root.index
        if key not in self._adjoined:
            self._adjoined[key] = self._compositum(root)
            self._adjoined[key][0]._adjoined[key] = self._adjoined[key]
        return self._adjoined[key]

    def _compositum(self, root: "RealField") -> tuple["RealField", Number]:
        if (self.modulus, self.index) == (root.modulus, root.index):
            return self, self.generator
        if self.degree * root.degree > MAX_FIELD_DEGREE:
            raise LimitError(f"The algebraic numbers need a field of degree above the limit of {MAX_FIELD_DEGREE}.")
        a, x = _PLANE.gens()
        for shift in count(1):
            norm = _norm(self, _at(root.modulus.coeffs(), x - shift * a))
            if norm.gcd(norm.derivative()).degree() == 0:
                break
        field = _enclosed(_roots(norm), lambda bits: root.ball(bits) + shift * self.ball(bits))
        # The old generator is the only common root of its own polynomial and the shifted one.
        second: list[Number] = []
        for coefficient in reversed(root.modulus.coeffs()):
            second = [field.generator * p - shift * q for p, q in zip([*second, 0], [0, *second], strict=True)]
            second[0] += coefficient
        constant, slope = _gcd(self.modulus.coeffs(), second)
        image = -constant / slope
        field._parent = self, image
        return field, field.generator - shift * image

    def merged(self, other: "RealField", values: Sequence[Number]) -> tuple["RealField", list[Number]]:
        """A field that also holds some numbers of another field, and the numbers in it."""
        if not any(isinstance(value, Algebraic) for value in values):
            return self, list(values)
        field, generator = self.adjoin(RealField(other.modulus, other.index))
        return field, [_at(coefficients(value), generator) for value in values]

    def including(self, values: Sequence[Any]) -> tuple["RealField", list[Number]]:
        """A field that also holds these real algebraic numbers, SymPy's among them, and the numbers in it."""
        field, found = self, []
        for value in values:
            field, number = field._read(value) if isinstance(value, sympy.Expr) else (field, value)
            found.append(number)
        return field, [field(number) for number in found]

    def _read(self, value: sympy.Expr) -> tuple["RealField", Number]:
        if value.is_Rational:
            return self, to_exact(value)
        if (value.is_Add or value.is_Mul) and all(part.is_real for part in value.args):
            field, (total, *rest) = self.including(value.args)
            for part in rest:
                total = total + part if value.is_Add else total * part
            return field, total
        if value.is_Pow and value.exp.is_Integer and value.base.is_real:
            field, base = self._read(value.base)
            return field, base ** int(value.exp)
        minimal = sympy.minimal_polynomial(value, _X, polys=True).all_coeffs()[::-1]

        def ball(bits: int) -> Any:
            close = flint.arb(to_exact(sympy.Rational(sympy.re(value.evalf(bits // 2)))))
            return close * flint.arb(1, flint.arb(2) ** -bits)

        return self.adjoin(_enclosed(_roots(flint.fmpq_poly([to_exact(c) for c in minimal])), ball))

    def real_roots(self, polynomial: Sequence[Number]) -> list[tuple["RealField", Number]]:
        """The distinct real roots in increasing order, each in a field of its own. The constant comes first."""
        a, x = _PLANE.gens()
        lifted = _at([_at(coefficients(value), a) for value in polynomial], x)
        is_rational = not lifted.degrees()[0]
        candidates = _roots(flint.fmpq_poly(list(polynomial)) if is_rational else _norm(self, lifted))
        found = []
        for root in sorted(candidates, key=cmp_to_key(_compare_generators)):
            if self.degree == 1:
                found.append(self.adjoin(root))
            elif _at([_ball(value, 64) for value in polynomial], root.ball(64)).contains(0):
                found += self._as_root_of(polynomial, root)
        return found

    def _as_root_of(self, polynomial: Sequence[Number], root: "RealField") -> list[tuple["RealField", Number]]:
        """The generator of `root`, if it is a root of a polynomial. The field grows only if it must."""
        common = _gcd(polynomial, root.modulus.coeffs())
        if len(common) == 2:
            value = -common[0] / common[1]
            is_same = _enclosed(_roots(root.modulus), lambda bits: _ball(value, bits)).index == root.index
            return [(self, value)] * is_same
        field, value = self.adjoin(root)
        return [] if _at([field(coefficient) for coefficient in common], value) else [(field, value)]

    @cached_property
    def interval(self) -> tuple[Number, Number]:
        """Rationals between which the generator is the only root of its polynomial."""
        roots = [RealField(self.modulus, index).generator for index in range(len(_real_balls(self.modulus)))]
        for bits in (2**step for step in count()):
            low = Rational((approximation(self.generator, 64 * bits) * 2**bits).floor() - 1, 2**bits)
            high = low + Rational(3, 2**bits)
            if [i for i, root in enumerate(roots) if sign(root - low) > 0 > sign(root - high)] == [self.index]:
                break
        return low, high


def _compare_generators(first: RealField, second: RealField) -> int:
    bits = next(bits for bits in _precisions() if not first.ball(bits).overlaps(second.ball(bits)))
    return -1 if first.ball(bits) < second.ball(bits) else 1


def _norm(field: RealField, polynomial: Any) -> Any:
    """The product of a polynomial in x over all conjugates of the generator a."""
    terms = _at(field.modulus.coeffs(), _PLANE.gen(0)).resultant(polynomial, "a").to_dict()
    return flint.fmpq_poly([terms.get((0, power), 0) for power in range(max(e for _, e in terms) + 1)])


def _gcd(first: Sequence[Number], second: Sequence[Number]) -> Sequence[Number]:
    """A greatest common divisor of polynomials over one field, constant first. The second's last term is not zero."""
    while second:
        first, second = second, _remainder(first, second)
    return first


def _remainder(first: Sequence[Number], second: Sequence[Number]) -> list[Number]:
    rest = list(first)
    while rest and (len(rest) >= len(second) or not rest[-1]):
        scale = rest.pop() / second[-1]
        for offset in range(1, len(second) if scale else 0):
            rest[-offset] -= scale * second[-offset - 1]
    return rest


class Algebraic:
    """An irrational element of a real field."""

    __slots__ = ("field", "polynomial")

    def __init__(self, field: RealField, polynomial: Any) -> None:
        self.field = field
        self.polynomial = polynomial

    def _lifted(self, other: Number) -> Any:
        if not isinstance(other, Algebraic):
            return other
        assert other.field is self.field, "the numbers belong to different fields"
        return other.polynomial

    def __add__(self, other: Number) -> Number:
        return self.field.element(self.polynomial + self._lifted(other))

    def __mul__(self, other: Number) -> Number:
        return self.field.element(self.polynomial * self._lifted(other))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Number:
        return self * -1

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __rtruediv__(self, other: Number) -> Number:
        return self.field.element(self.polynomial.xgcd(self.field.modulus)[1]) * other

    def __truediv__(self, other: Number) -> Number:
        return self * (Rational(1) / other)

    def __pow__(self, exponent: int) -> Number:
        return 1 / self**-exponent if exponent < 0 else self.field.element(self.polynomial**exponent)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Algebraic) and self.polynomial == self._lifted(other)

    def __hash__(self) -> int:
        return hash(str(self.polynomial))

    def __repr__(self) -> str:
        return str(as_sympy(self))


RATIONALS = RealField(flint.fmpq_poly([0, 1]))


def real_root(polynomial: Sequence[Number], index: int) -> RealField:
    """The field of the real root at `index`, from the least, of a rational polynomial given constant first."""
    return sorted(_roots(flint.fmpq_poly(list(polynomial))), key=cmp_to_key(_compare_generators))[index]


def coefficients(value: Number) -> list[Number]:
    """A number as a polynomial in its field's generator."""
    return list(value.polynomial.coeffs()) if isinstance(value, Algebraic) else [Rational(value)]


def _ball(value: Number, bits: int) -> Any:
    with flint.ctx.workprec(bits):
        return _at(coefficients(value), value.field.ball(bits)) if isinstance(value, Algebraic) else flint.arb(value)


def sign(value: Number) -> int:
    if isinstance(value, Algebraic):
        value = next(ball for bits in _precisions() if not (ball := _ball(value, bits)).contains(0))
    return (value > 0) - (value < 0)


def approximation(value: Number, bits: int) -> Number:
    """A rational that agrees with a number to about this many bits."""
    if not isinstance(value, Algebraic):
        return Rational(value)
    ball = next(ball for more in _precisions() if (ball := _ball(value, bits + more)).rel_accuracy_bits() >= bits)
    mantissa, exponent = ball.mid().man_exp()
    return mantissa * Rational(2) ** int(exponent)


def as_sympy(value: Number) -> sympy.Expr:
    """A number in radicals where they are simple, and otherwise as a root of its polynomial."""
    if not isinstance(value, Algebraic):
        return to_sympy(Rational(value))
    a, x = _PLANE.gens()
    root = _enclosed(_roots(_norm(value.field, x - _at(coefficients(value), a))), lambda bits: _ball(value, bits))
    polynomial = sympy.Poly([to_sympy(c) for c in reversed(root.modulus.coeffs())], _X)
    return sympy.CRootOf(polynomial, root.index, radicals=True)
