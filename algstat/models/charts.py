"""The two ways in which a family shows the engine its shape: a chart of the whole, and a patch near a point."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..answers import Evidence
from ..exact.numbers import Number, Rational
from .spaces import State

Equations = Callable[[State], Iterable[Number]]

RANDOM_BITS = 64


def random_rational(rng: random.Random, low: Number, high: Number) -> Number:
    """One of 2^64 evenly spaced rationals between the two."""
    return low + (high - low) * Rational(rng.getrandbits(RANDOM_BITS), 2**RANDOM_BITS)


class Chart(ABC):
    """A rational map, written once for any number, whose image over the admissible parameters is the model.

    The admissible parameters are those where `slacks` hold and the state lies in the space. They have an interior,
    so the model is irreducible. The map need not be one-to-one. A Gaussian image counts up to rescaling the variables.
    """

    # Whether all parameters whose image lies in the space are admissible, so that the slacks add nothing there.
    is_range_implied = False

    @property
    @abstractmethod
    def parameters(self) -> Sequence[str]:
        """The parameters' names."""

    @abstractmethod
    def __call__(self, values: Sequence[Number]) -> State: ...

    @abstractmethod
    def draw(self, rng: random.Random) -> list[Number]:
        """Admissible parameters, each from `random_rational`."""

    def slacks(self, values: Sequence[Number]) -> Iterable[tuple[Number, bool]]:
        """Numbers that must not be negative, each with whether it must be positive."""
        return ()


@dataclass(frozen=True)
class Patch:
    """A family's proof that, near a rational point, its model is a manifold.

    `equations` vanish on the model near the point, and their rank there is its codimension; they may be redundant.
    `chart` is rational, takes `centre` to the point, and has one parameter for each dimension and full rank there.
    `project` takes any state near the point to one in the model, and leaves those in the model where they are.
    Without a chart and a projection, the engine solves the equations instead.
    """

    evidence: Evidence
    equations: Equations
    chart: Callable[[Sequence[Number]], State] | None = None
    centre: Sequence[Number] = ()
    project: Callable[[State], State] | None = None


@dataclass(frozen=True)
class LiftedCone:
    """A tangent cone as a projection: the directions v for which some `hidden` numbers h satisfy the conditions.

    `equations(v, h)` must vanish, and `slacks(h)` must not be negative.
    """

    evidence: Evidence
    hidden: int
    equations: Callable[[Sequence[Number], Sequence[Number]], Iterable[Number]]
    slacks: Callable[[Sequence[Number]], Iterable[Number]]


class Stratum(Protocol):
    """The states where `zeros` vanish and `test` does not. The model holds all of them if `is_inside`, else none."""

    @property
    def is_inside(self) -> bool: ...

    def zeros(self, state: State) -> Iterable[Number]: ...

    def test(self, state: State) -> Iterable[Number]: ...
