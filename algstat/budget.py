"""A limit on work, counted so that the same call gives the same answer twice."""

from numbers import Real

from .errors import AlgstatError, ModelError

__all__ = ["OutOfBudget"]

DEFAULT_SECONDS = 30.0


class OutOfBudget(AlgstatError):
    """The work allowed has been spent. Questions that can be `Undecided` return that instead."""


def _is_positive(seconds: object) -> bool:
    return isinstance(seconds, Real) and float(seconds) > 0


class Budget:
    """Work in nominal seconds. Each step charges an estimate of its cost; no clock is read."""

    def __init__(self, seconds: float = DEFAULT_SECONDS) -> None:
        if not _is_positive(seconds):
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
