"""Checks of the numbers that users pass: sizes, counts and probabilities."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..errors import DataError, LimitError, ModelError

LARGEST_SIZE = 1e100


def as_real(value: Any) -> float:
    """The value as a float, infinite if it is too large for one; NaN, which fails every test, if it is no number."""
    if isinstance(value, bool) or not (isinstance(value, Real) or getattr(value, "is_comparable", False) is True):
        return math.nan
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _shown(value: Any) -> str:
    # Python refuses to print a huge integer.
    return f"{as_real(value)}" if math.isinf(as_real(value)) else f"{value!r:.40}"


def checked_between(value: Any, name: str, low: float, high: float = math.inf, *, closed: bool = False) -> float:
    """A number between two bounds: strictly, unless `closed`."""
    number = as_real(value)
    if not (low < number < high or (closed and number in (low, high))):
        bounds = f"from {low:g} to {high:g}" if closed else f"strictly between {low:g} and {high:g}"
        bounds = f"above {low:g}" if high == math.inf else bounds
        wanted = "a finite number" if low == -math.inf else f"a number {bounds}"
        raise ModelError(f"{name} must be {wanted}, not {_shown(value)}.")
    return number


def checked_level(alpha: Any) -> float:
    return checked_between(alpha, "alpha", 0, 0.5)


def checked_size(n: Any, least: float = 1) -> float:
    if not least <= as_real(n) < LARGEST_SIZE:
        raise DataError(
            f"n must be a number of observations, at least {least:g} and below {LARGEST_SIZE:g}, not {_shown(n)}."
        )
    return float(n)


def checked_count(value: Any, name: str, least: int, most: float = math.inf) -> int:
    if not (as_real(value) >= least and (isinstance(value, Integral) or as_real(value) % 1 == 0)):
        raise ModelError(f"{name} must be a whole number, at least {least}, not {_shown(value)}.")
    if int(value) > most:
        raise LimitError(f"{name} may be at most {most:,.0f}, not {_shown(value)}.")
    return int(value)


def one_or_several(value: Any) -> list[Any]:
    return list(value) if np.iterable(value) and not isinstance(value, str) else [value]
