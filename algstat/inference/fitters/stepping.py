"""Derivatives of code that is written for any number, by the complex step: f(x + ih) = f(x) + ih·f'(x)."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

STEP = 1e-60


def stepped(parameters: np.ndarray) -> np.ndarray:
    """From (data set, parameter) to (parameter, data set, direction), with a step along each direction."""
    return parameters.T[:, :, None] + 1j * STEP * np.eye(parameters.shape[1])[:, None]


def unstepped(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From (..., data set, direction) to the values (data set, ...) and the derivatives (data set, direction, ...)."""
    values = np.moveaxis(values, (-2, -1), (0, 1))
    return np.ascontiguousarray(values[:, 0].real), np.ascontiguousarray(values.imag) / STEP


def unboxed(value: Any) -> Any:
    if isinstance(value, Batch):
        return value.array
    return value if isinstance(value, np.ndarray) else float(value)


def _lifted(operation: Callable[[Any, Any], Any], *, reflected: bool = False) -> Callable[["Batch", Any], "Batch"]:
    def method(self: "Batch", other: Any) -> "Batch":
        if isinstance(other, np.ndarray):
            return NotImplemented
        return Batch(operation(unboxed(other), self.array) if reflected else operation(self.array, unboxed(other)))

    return method


class Batch:
    """Many complex numbers as one number, which is never taken for zero and never changes in place."""

    __slots__ = ("array",)

    def __init__(self, array: np.ndarray) -> None:
        self.array = array

    __add__ = __radd__ = _lifted(operator.add)
    __mul__ = __rmul__ = _lifted(operator.mul)
    __sub__, __rsub__ = _lifted(operator.sub), _lifted(operator.sub, reflected=True)
    __truediv__, __rtruediv__ = _lifted(operator.truediv), _lifted(operator.truediv, reflected=True)

    def __neg__(self) -> "Batch":
        return Batch(-self.array)

    def __pow__(self, exponent: int) -> "Batch":
        # NumPy takes high powers in polar form, which loses the step beside a negative number.
        if abs(exponent) > 64:
            return (self * self) ** (exponent // 2) * self ** (exponent % 2)
        return Batch(self.array ** int(exponent))

    def sqrt(self) -> "Batch":
        return Batch(np.sqrt(self.array))


def boxed(array: np.ndarray) -> np.ndarray:
    """From (..., data set, direction) to an object array of batches."""
    flat = array.reshape(-1, *array.shape[-2:])
    return np.fromiter(map(Batch, flat), dtype=object, count=len(flat)).reshape(array.shape[:-2])


def stacked(values: Any, shape: tuple[int, ...]) -> np.ndarray:
    """From batches and constants to (value, data set, direction)."""
    values = list(values)
    array = np.empty((len(values), *shape), complex)
    for row, value in zip(array, values, strict=True):
        row[...] = unboxed(value)
    return array
