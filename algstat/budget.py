"""A limit on work, counted so that the same call gives the same answer twice."""

import math
from numbers import Real

from .errors import AlgstatError, ModelError

__all__ = ["OutOfBudget"]

DEFAULT_SECONDS = 30.0


class OutOfBudget(AlgstatError):
    """The work allowed has been spent. Questions that can be `Undecided` return that instead."""


class Budget:
    """Work in nominal seconds. Each step charges an estimate of its cost; no clock is read."""

    def __init__(self, seconds: float = DEFAULT_SECONDS) -> None:
        if not isinstance(seconds, Real) or math.isnan(seconds) or seconds <= 0:
            raise ModelError(f"budget must be a positive number of seconds of work, not {seconds!r}.")
        self.seconds = float(seconds)
        self.spent = 0.0

    @property
    def remaining(self) -> float:
        return max(self.seconds - self.spent, 0.0)

    def spend(self, seconds: float) -> None:
        """Charge for a step before taking it."""
        self.spent += seconds
        if self.spent > self.seconds:
            raise OutOfBudget(f"the budget of {self.seconds:g} s of work ran out; pass a larger budget=")
