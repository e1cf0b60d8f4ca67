"""A number that records only how large a rational function can be. It gives random tests their error bounds."""

from collections.abc import Callable, Iterable, Sequence

from .numbers import Number, Rational, height


class Size:
    """Bounds on the degree of an integer polynomial, and on the bits in the sum of its coefficients' sizes."""

    __slots__ = ("bits", "degree")

    def __init__(self, degree: int, bits: int) -> None:
        self.degree = degree
        self.bits = bits


class Bound:
    """A numerator's size, and the factors of a denominator. Factors are told apart by identity, so sums share them."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: Size, denominator: dict[Size, int]) -> None:
        self.numerator = numerator
        self.denominator = denominator

    @staticmethod
    def of(value: Number) -> "Bound":
        if isinstance(value, Bound):
            return value
        value = Rational(value)
        return Bound(Size(0, height(value)), {} if value.q == 1 else {Size(0, height(value)): 1})

    def _numerator_over(self, common: dict[Size, int]) -> Size:
        degree, bits = self.numerator.degree, self.numerator.bits
        for factor, power in common.items():
            missing = power - self.denominator.get(factor, 0)
            degree, bits = degree + missing * factor.degree, bits + missing * factor.bits
        return Size(degree, bits)

    def __add__(self, other: Number) -> "Bound":
        if not other:
            return self
        other = Bound.of(other)
        common = dict(self.denominator)
        for factor, power in other.denominator.items():
            common[factor] = max(power, common.get(factor, 0))
        first, second = self._numerator_over(common), other._numerator_over(common)
        return Bound(Size(max(first.degree, second.degree), max(first.bits, second.bits) + 1), common)

    def __mul__(self, other: Number) -> "Bound":
        other = Bound.of(other)
        denominator = dict(self.denominator)
        for factor, power in other.denominator.items():
            denominator[factor] = power + denominator.get(factor, 0)
        size = Size(self.numerator.degree + other.numerator.degree, self.numerator.bits + other.numerator.bits)
        return Bound(size, denominator)

    def __neg__(self) -> "Bound":
        return self

    def __truediv__(self, other: Number) -> "Bound":
        return self * Bound.of(other) ** -1

    def __rtruediv__(self, other: Number) -> "Bound":
        return self**-1 * other

    def __pow__(self, exponent: int) -> "Bound":
        base = self
        if exponent < 0:
            product = Bound(Size(0, 0), {})._numerator_over(self.denominator)
            base, exponent = Bound(product, {self.numerator: 1}), -exponent
        size = Size(base.numerator.degree * exponent, base.numerator.bits * exponent)
        return Bound(size, {factor: power * exponent for factor, power in base.denominator.items()})

    def sqrt(self) -> "Bound":
        # The norm from the extension by the root doubles the degree of whatever the root enters.
        return self * self

    __radd__ = __sub__ = __rsub__ = __add__
    __rmul__ = __mul__


def sizes(function: Callable[[Sequence[Number]], Iterable[Number]], variables: int) -> list[Size]:
    """Bounds on the numerators of a rational map. Their denominators vanish only where the map's own divisors do."""
    return [Bound.of(value).numerator for value in function([Bound(Size(1, 0), {}) for _ in range(variables)])]
