"""A space of models, and its points."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from ...errors import LimitError, PointError
from ...exact.numbers import Number, Rational, abridged, is_float, rounded, times_root, to_exact, to_float, to_sympy
from ...notation.display import Displayed
from ...notation.fragments import Fragment, Heading, Paragraph, Table
from ...notation.names import listed
from ...progress import progress

# An element of a space, over any number, in the form that charts give and equations take. States are indexed by name,
# so two models need no common order of variables.
State = Any
# A coordinate, in a form that is cheaper than its symbol and sorts in the order of the space.
Key = Any

ROUNDING = 1e-9
SHOWN_CHARACTERS = 14
SHOWN_VARIABLES = 10
REPORTED_VARIABLES = 8
MAX_REPORTED_COORDINATES = 2_000
MAX_LISTED_COORDINATES = 2**20
QUICKLY_LISTED_COORDINATES = 50_000


class Space(ABC):
    """All the distributions or vectors on some variables."""

    variables: tuple[Any, ...]
    # Whether the order of the variables is beyond doubt, so that an unlabelled array can be read.
    ordered: bool = True
    # Whether that of the coordinates is too, so that a flat sequence can be.
    reads_sequences = True
    how_to_order = "Build the model with variables=[...]"
    kind: str
    origin_name: str

    @property
    @abstractmethod
    def dimension(self) -> int: ...

    @abstractmethod
    def keys(self) -> Iterable[Key]: ...

    @abstractmethod
    def symbol(self, key: Key) -> sympy.Symbol: ...

    @abstractmethod
    def key(self, symbol: Any) -> Key:
        """The inverse of `symbol`; `PointError` if there is no such coordinate."""

    @cached_property
    def coordinates(self) -> tuple[sympy.Symbol, ...]:
        return tuple(map(self.symbol, self.listed_keys()))

    def listed_keys(self) -> Iterable[Key]:
        """All the keys, for work that makes a SymPy object for each."""
        if self.dimension > MAX_LISTED_COORDINATES:
            raise LimitError(
                f"{self.dimension:,} coordinates are too many to list: the limit is {MAX_LISTED_COORDINATES:,}. "
                "Comparisons and fits do not need the list."
            )
        is_slow = self.dimension > QUICKLY_LISTED_COORDINATES
        return progress(self.keys(), "coordinates", self.dimension) if is_slow else self.keys()

    @property
    def polynomial_coordinates(self) -> tuple[sympy.Symbol, ...]:
        """The coordinates in which models are semialgebraic, and constraints are written."""
        return self.coordinates

    @abstractmethod
    def values(self, state: State) -> list[Number]:
        """The polynomial coordinates of a state."""

    @abstractmethod
    def state(self, values: Sequence[Number]) -> State:
        """The inverse of `values`."""

    @abstractmethod
    def mapped(self, state: State, function: Callable[[Number], Number]) -> State: ...

    @abstractmethod
    def entries(self, state: State) -> Iterable[Number]:
        """Every number that the state holds."""

    @abstractmethod
    def array(self, state: State) -> np.ndarray:
        """The state as users write it, with axes in the order of the variables."""

    @abstractmethod
    def displacement(self, state: State) -> dict[Key, Number]:
        """How far a state over a truncated ring has moved from its constant part, times the unit, less the zeros."""

    def unit_square(self, key: Key, point: "Point") -> Number:
        """The square of a coordinate's unit in `displacement`. The unit keeps that rational at a rational point."""
        return 1

    def unit(self, key: Key, point: "Point") -> sympy.Expr:
        return times_root(1, self.unit_square(key, point))

    @abstractmethod
    def parameters(self, state: State) -> list[Number]:
        """Free parameters of the whole space, for a state that is constant or over a truncated ring."""

    @abstractmethod
    def chart(self, point: "Point") -> Callable[[Sequence[Number]], State]:
        """The inverse of `parameters`, for states near the point."""

    @abstractmethod
    def _read(self, at: Any, convert: Callable[[Any], Number]) -> State:
        """The state that a user's point means. It is checked to lie in the space."""

    @abstractmethod
    def is_origin(self, state: State) -> bool: ...

    def loglinear(self, point: "Point", margin: Iterable[Any] | None) -> dict[sympy.Symbol, float]:
        raise PointError("Only a probability table has log-linear parameters.")

    def rows(self, state: State, most_columns: int) -> tuple[Sequence[Any], list[Sequence[Any]]]:
        """A header and rows that display a state. Each row is a label, and then numbers."""
        return (), list(zip(self.polynomial_coordinates, self.values(self.mapped(state, _for_display)), strict=True))

    def checked(self, state: State) -> State:
        """The state, if it lies in the space; else `PointError`."""
        return state

    def standardised(self, point: "Point") -> "Point":
        """The representative of the point that exact work prefers."""
        return point

    def point(self, at: Any = None, *, exact: bool = True) -> "Point":
        """Read a user's point: exactly, or in floats."""
        if isinstance(at, Point):
            if at.space.signature != self.signature:
                raise PointError(f"The point lies in {at.space}, not in {self}.")
            if at.is_exact == exact:
                return at if at.space is self else Point(self, at.state)
            if not exact:
                return Point(self, self.mapped(at.state, to_float))
            return Point(self, at.space._read(at.space.array(at.state), to_exact))
        if is_unlabelled(at):
            self.require_order(at, "point")
        return Point(self, self._read(at, to_exact if exact else to_float))

    def direction(self, direction: Any, point: "Point") -> dict[Key, sympy.Expr]:
        """Read a user's direction at a point: its non-zero coordinates."""
        if is_unlabelled(direction):
            self.require_order(direction, "direction")
            values = as_array(direction, "direction").ravel()
            if len(values) != self.dimension:
                raise PointError(f"A direction has {self.dimension} coordinates here, not {len(values)}.")
            pairs = zip(self.keys(), values, strict=True)
        elif hasattr(direction, "items"):
            pairs = ((self.key(symbol), value) for symbol, value in direction.items())  # type: ignore[assignment]
        else:
            raise PointError(f"A direction is a sequence, or a mapping from coordinates, not {direction!r}.")
        return {key: exact for key, value in pairs if (exact := to_sympy(to_exact(value))) != 0}

    def require_order(self, unlabelled: Any, what: str) -> None:
        if not self.reads_sequences and (what == "direction" or as_array(unlabelled, what).ndim == 1):
            raise PointError(f"The models list their coordinates in different orders. Give the {what} as a mapping.")
        if not self.ordered:
            raise PointError(
                f"The order of the variables in an unlabelled {what} is in doubt: the model has "
                f"{listed(self.variables)}. {self.how_to_order}, or label the {what}."
            )

    def require_names(self, names: Iterable[str], what: str) -> None:
        names = list(names)
        if len(set(names)) < len(names):
            raise PointError(f"The {what} repeats a label: {listed(names)}.")
        if unknown := [name for name in names if name not in self.variables]:
            raise PointError(f"The {what} has variables that the model lacks: {listed(unknown)}.")
        if missing := [name for name in self.variables if name not in names]:
            raise PointError(f"The {what} lacks the variables {listed(missing)}.")

    @property
    def signature(self) -> object:
        """Equal for spaces that differ at most in the order of their variables."""
        return self.kind, frozenset(self.variables)

    def __str__(self) -> str:
        return f"the {self.kind} on {listed(self.variables)}"


def _for_display(value: Number) -> Number:
    return value if isinstance(value, float) else to_sympy(value)


def is_unlabelled(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray | sympy.MatrixBase)


def has_floats(at: Any) -> bool:
    """Whether a user's point has a number that may be rounded."""
    if isinstance(at, Point):
        return not at.is_exact
    if hasattr(at, "to_numpy"):
        at = at.to_numpy()
    elif isinstance(at, Mapping):
        at = list(at.values())
    return is_unlabelled(at) and any(map(is_float, as_array(at, "point").flat))


def by_name(values: Any) -> dict[str, Any] | None:
    """A mapping or a pandas Series, with its keys as text; None for anything else."""
    return {str(name): value for name, value in values.items()} if hasattr(values, "items") else None


def in_order(values: Any) -> list[Any] | None:
    """The items of a collection that has an order; None for anything else."""
    is_collection = isinstance(values, Iterable) and getattr(values, "ndim", 1) > 0
    return list(values) if is_collection and not isinstance(values, str | set | frozenset) else None


def as_array(value: Any, what: str) -> np.ndarray:
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    if not is_unlabelled(value):
        raise PointError(f"A {what} is an array, or a mapping from coordinates, not {value!r:.80}.")
    return np.array(value.tolist() if isinstance(value, sympy.MatrixBase) else value, dtype=object)


def objects(values: Iterable[Number]) -> np.ndarray:
    """A flat array of numbers of any kind, even those that NumPy would take for sequences."""
    return np.fromiter(values, dtype=object)


def converted(array: np.ndarray, convert: Callable[[Any], Number]) -> np.ndarray:
    """The array over one kind of number: floats, rationals, or SymPy numbers if any is irrational."""
    if convert is to_float and array.dtype == float and np.isfinite(array).all():
        return array.copy()
    values = [convert(value) for value in array.flat]
    if values and isinstance(values[0], float):
        return np.array(values).reshape(array.shape)
    if any(isinstance(value, sympy.Expr) for value in values):
        values = [to_sympy(value) for value in values]
    return objects(values).reshape(array.shape)


class Point(Displayed, Mapping[sympy.Symbol, Any]):
    """A point of a space: a mapping from its polynomial coordinates, and an array in the order of `variables`.

    The array is the covariance matrix, the probability table or the vector. `numpy.asarray(point)` gives it in floats,
    and `point.exact` in SymPy numbers.
    """

    def __init__(self, space: Space, state: State) -> None:
        self.space = space
        self.state = state
        kinds = set(map(type, space.entries(state)))
        self.is_exact = not any(issubclass(kind, float | np.floating) for kind in kinds)
        self.is_rational = kinds <= {Rational, int}

    @property
    def variables(self) -> tuple[Any, ...]:
        return self.space.variables

    @cached_property
    def is_origin(self) -> bool:
        """Whether this is complete independence, the uniform table, or the origin."""
        return self.space.is_origin(self.state)

    @cached_property
    def _values(self) -> dict[sympy.Symbol, Any]:
        state = self.space.mapped(self.state, to_sympy if self.is_exact else float)
        values = map(to_sympy if self.is_exact else float, self.space.values(state))
        return dict(zip(self.space.polynomial_coordinates, values, strict=True))

    def __getitem__(self, coordinate: sympy.Symbol) -> Any:
        return self._values[coordinate]

    def __iter__(self) -> Iterator[sympy.Symbol]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        array = self.space.array(self.state)
        return converted(array, to_float).astype(dtype or float)

    @property
    def exact(self) -> Any:
        """A SymPy matrix where the array has two axes, else a SymPy array."""
        array = converted(self.space.array(self.state), lambda value: to_sympy(to_exact(value)))
        return (sympy.ImmutableMatrix if array.ndim == 2 else sympy.Array)(array.tolist())

    def loglinear(self, margin: Iterable[Any] | None = None) -> dict[sympy.Symbol, float]:
        """The log-linear parameters of a table, or of one of its margins. `at=` reads the ordinary ones back."""
        return self.space.loglinear(self, margin)

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"A point of {self.space}")
        most = SHOWN_VARIABLES if brief else REPORTED_VARIABLES
        if self.space.dimension > (most**2 if brief else MAX_REPORTED_COORDINATES):
            return
        header, rows = self.space.rows(self.state, most)
        is_short = self.is_exact and all(_is_short(value) for row in rows for value in row[1:])
        yield Table([(row[0], *map(to_sympy if is_short else rounded, row[1:])) for row in rows], header)
        if self.is_exact and not is_short:
            yield Paragraph("The point is exact, and rounded here.")


def _is_short(value: Number) -> bool:
    number = to_sympy(value)
    return abridged(number, SHOWN_CHARACTERS) is number and len(str(number)) <= SHOWN_CHARACTERS
