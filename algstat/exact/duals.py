"""Numbers that carry their gradient: one evaluation gives a whole Jacobian."""

from collections.abc import Sequence
from typing import Any

from .numbers import Field, Number
from .truncated import Truncated


class Dual(Truncated):
    __slots__ = ("field", "slope", "value")

    def __init__(self, value: Number, slope: Any, field: Field) -> None:
        self.value = value
        self.slope = slope
        self.field = field

    @property
    def constant(self) -> Number:
        return self.value

    @property
    def precision(self) -> int:
        return 2

    def __bool__(self) -> bool:
        return bool(self.value) or not self.slope.is_zero()

    def __add__(self, other: Number) -> "Dual":
        if type(other) is Dual:
            return Dual(self.value + other.value, self.slope + other.slope, self.field)
        return Dual(self.value + other, self.slope, self.field)

    def __sub__(self, other: Number) -> "Dual":
        if type(other) is Dual:
            return Dual(self.value - other.value, self.slope - other.slope, self.field)
        return Dual(self.value - other, self.slope, self.field)

    def __mul__(self, other: Number) -> "Dual":
        if type(other) is Dual:
            return Dual(self.value * other.value, self.slope * other.value + other.slope * self.value, self.field)
        other = self.field(other)
        return Dual(self.value * other, self.slope * other, self.field)

    __radd__ = __add__
    __rmul__ = __mul__

    def inverse(self) -> "Dual":
        inverse = 1 / self.value
        return Dual(inverse, self.slope * (-inverse * inverse), self.field)


def dual_variables(field: Field, centre: Sequence[Number]) -> list[Dual]:
    """Independent variables, with these values."""
    vectors = field.sparse_vectors()
    return [Dual(field(value), vectors.from_dict({(index,): 1}), field) for index, value in enumerate(centre)]


def gradient(value: Number) -> dict[int, Number]:
    """The non-zero partial derivatives, by the index of the variable."""
    if not isinstance(value, Dual):
        return {}
    return {int(index): value.field(slope) for (index,), slope in value.slope.terms()}
