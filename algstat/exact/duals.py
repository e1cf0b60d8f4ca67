"""Numbers that carry their gradient: one evaluation gives a whole Jacobian."""

import weakref
from collections.abc import Sequence
from typing import Any

from ..errors import LimitError
from .numbers import QQ, Field, Number, height
from .truncated import Truncated

# flint aborts the interpreter where it cannot allocate, and gradients that fill in can take any amount.
MAX_HELD_BYTES = 500_000_000
BYTES_BETWEEN_COUNTS = 50_000_000
BYTES_PER_DERIVATIVE = 16
SHORT_GRADIENT = 32


class DualRing:
    """It keeps count of the memory that its elements with long gradients hold."""

    def __init__(self, field: Field) -> None:
        self.field = field
        self._held: dict[weakref.ref[Dual], int] = {}
        self._since_count = 0

    def hold(self, dual: "Dual") -> None:
        # A rational derivative is taken to be as long as the value.
        size = len(dual.slope) * (BYTES_PER_DERIVATIVE + (height(dual.value) // 4 if self.field is QQ else 0))
        # The callback is built in, because Python code there could swallow a Ctrl-C.
        self._held[weakref.ref(dual, self._held.pop)] = size
        self._since_count += size
        if self._since_count > BYTES_BETWEEN_COUNTS:
            self._since_count = 0
            if sum(self._held.values()) > MAX_HELD_BYTES:
                raise LimitError(
                    f"An exact Jacobian would take more than the limit of {MAX_HELD_BYTES // 10**6} MB. "
                    "Use fewer variables or levels, or a point with shorter numbers."
                )


class Dual(Truncated):
    __slots__ = ("__weakref__", "ring", "slope", "value")

    def __init__(self, value: Number, slope: Any, ring: DualRing) -> None:
        self.value = value
        self.slope = slope
        self.ring = ring
        if len(slope) > SHORT_GRADIENT:
            ring.hold(self)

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
            return Dual(self.value + other.value, self.slope + other.slope, self.ring)
        return Dual(self.value + other, self.slope, self.ring)

    def __sub__(self, other: Number) -> "Dual":
        if type(other) is Dual:
            return Dual(self.value - other.value, self.slope - other.slope, self.ring)
        return Dual(self.value - other, self.slope, self.ring)

    def __mul__(self, other: Number) -> "Dual":
        if type(other) is Dual:
            return Dual(self.value * other.value, self.slope * other.value + other.slope * self.value, self.ring)
        other = self.ring.field(other)
        return Dual(self.value * other, self.slope * other, self.ring)

    __radd__ = __add__
    __rmul__ = __mul__

    def inverse(self) -> "Dual":
        inverse = 1 / self.value
        return Dual(inverse, self.slope * (-inverse * inverse), self.ring)


def dual_variables(field: Field, centre: Sequence[Number]) -> list[Dual]:
    """Independent variables, with these values."""
    ring, vectors = DualRing(field), field.sparse_vectors()
    return [Dual(field(value), vectors.from_dict({(index,): 1}), ring) for index, value in enumerate(centre)]


def gradient(value: Number) -> dict[int, Number]:
    """The non-zero partial derivatives, by the index of the variable."""
    if not isinstance(value, Dual):
        return {}
    field = value.ring.field
    return {int(index): field(slope) for (index,), slope in value.slope.terms()}
