"""A limit on work, counted so that the same call gives the same answer twice."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

from .errors import AlgstatError, ModelError
from .progress import progress

__all__ = ["OutOfBudget"]

DEFAULT_SECONDS = 30.0
REPORT_SECONDS = 0.25


class OutOfBudget(AlgstatError):
    """The work allowed has been spent. Questions that can be `Undecided` return that instead."""


class Budget:
    """Work in nominal seconds. Each step charges an estimate of its cost; no clock is read."""

    def __init__(self, seconds: Any = DEFAULT_SECONDS) -> None:
        is_number = isinstance(seconds, Real)
        if not (is_number and seconds > 0):
            raise ModelError(f"budget must be a positive number of seconds of work, not {seconds!r}.")
        self.seconds = float(seconds) if seconds < sys.float_info.max else math.inf
        self.spent = 0.0
        self._next_report = math.inf
        self._bar: Any = None

    @property
    def remaining(self) -> float:
        return max(self.seconds - self.spent, 0.0)

    def spend(self, seconds: float) -> None:
        """Charge for a step before taking it."""
        self.spent += seconds
        if self._next_report < self.spent <= self.seconds:
            self._report()
        if self.spent > self.seconds:
            raise OutOfBudget(f"the budget of {self.seconds:g} s of work ran out; pass a larger budget=")

    @contextmanager
    def shown(self) -> Iterator[None]:
        """Show how much is spent during a block, if that comes to much. Quick work never builds the bar."""
        self._next_report = self.spent + REPORT_SECONDS
        try:
            yield
        finally:
            if self._bar is not None:
                self._bar.close()
            self._next_report, self._bar = math.inf, None

    def _report(self) -> None:
        if self._bar is None:
            self._bar = progress(None, "budget spent", self.seconds, bar_format="{l_bar}{bar}| {elapsed}")
        self._bar.update(self.spent - self._bar.n)
        self._next_report = self.spent + REPORT_SECONDS
