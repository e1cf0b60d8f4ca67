"""What one question may spend, and the randomness that it uses."""

from collections.abc import Callable
from numbers import Integral
from typing import TypeVar

from ..answers import Undecided
from ..budget import Budget, OutOfBudget
from ..errors import LimitError, ModelError
from ..exact.numbers import NoSquareRoot, PrimeField
from ..models import Model, Point

Result = TypeVar("Result")

PRIMES_TRIED = 4
# Error bounds allow each coefficient this many bits for each character of the input, and each power of t.
BITS_PER_CHARACTER = 256


def check_options(seed: int, budget: float) -> None:
    """Refuse bad options at the call, though the work may come later."""
    if not isinstance(seed, Integral):
        raise ModelError(f"seed must be an integer, not {seed!r}.")
    Budget(budget)


class Work:
    """A budget, and a prime field that the seed, the question and the whole input determine."""

    def __init__(
        self, question: str, point: Point | None, *models: Model, seed: int = 0, budget: float | Budget
    ) -> None:
        self.seed = seed
        self.budget = budget if isinstance(budget, Budget) else Budget(budget)
        entries = () if point is None else point.space.entries(point.state)
        self._material = " ".join([question, str(seed), *(model.fingerprint for model in models), *map(str, entries)])
        self.field = PrimeField(self._material)

    def chance_of_false_zero(self, order: int) -> float:
        """The chance that a term of a series, before this power, vanishes by accident."""
        return self.field.chance_of_false_zero(order, order * BITS_PER_CHARACTER * len(self._material))

    def attempt(self, task: Callable[[], Result]) -> Result | Undecided:
        """The result of a task, with another prime if a denominator vanishes; `Undecided` if it is too large."""
        for _ in range(PRIMES_TRIED):
            try:
                with self.budget.shown():
                    return task()
            except ZeroDivisionError:
                self.field = PrimeField(self._material, self.field.prime)
            except (OutOfBudget, LimitError) as error:
                return Undecided(str(error))
            except NoSquareRoot:
                return Undecided("the coordinates are not rational functions on the model")
        return Undecided("a denominator vanishes at the point")
