"""Taylor expansions of rational functions of the coordinates, on the whole space or on a model."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import sympy

from ..answers import Evidence, Undecided
from ..budget import DEFAULT_SECONDS
from ..errors import ModelError, PointError
from ..exact.jets import JetRing, jet_terms
from ..exact.numbers import Number, sign
from ..exact.polynomials import MAX_DEGREE, PolynomialRing, RationalFunction, evaluate
from ..models import Model, Point
from ..models.conditions import as_expression
from ..models.embedded import in_one_space, plain_state
from ..models.semialgebraic import solution_set
from ..models.spaces import CorrelationSpace, EuclideanSpace, Space, State
from ..models.spaces.base import is_unlabelled
from ..notation.display import Displayed
from ..notation.fragments import Equation, Fragment, Heading, Paragraph, Table
from ..notation.names import is_integer, listed, natural_key
from ..notation.symbols import Coordinate
from .sites import Result, Site
from .smooth.contact import Contact, Search
from .smooth.frames import Frame
from .smooth.leading import leading_forms
from .smooth.manifolds import Manifold, smooth_germ
from .work import Work
from .writing import in_coordinates


def taylor(
    expression: Any, *, at: Any = None, modulo: Any = (), seed: int = 0, budget: float = DEFAULT_SECONDS
) -> "Expansion":
    """The expansion of a rational function of coordinates at a point: by default where they are all zero.

    `modulo` is a list of equations, or a model. The function is then restricted to that set, which must be smooth at
    the point, and expanded in coordinates that are free on it. The symbols in the result stand for displacements.

    >>> from algstat import rho
    >>> difference = rho(1, 2) * rho(2, 3) * rho(3, 4) - rho(1, 3) * rho(3, 4)
    >>> taylor(difference).leading, taylor(difference, modulo=[rho(1, 3)]).order
    (-rho(1, 3)*rho(3, 4), 3)
    """
    expression = as_expression(expression)
    model, at = (modulo, at) if isinstance(modulo, Model) else _restricted(expression, modulo, at)
    site = Site.of(at, model, seed=seed, budget=budget)
    return Expansion(expression, site, _Function(expression, model.space, site.point))


def _restricted(expression: sympy.Expr, equations: Any, at: Any) -> tuple[Model, Any]:
    """The set where some equations hold, in the coordinates that matter, and the point in those."""
    equations = [equations] if isinstance(equations, str) or not isinstance(equations, Iterable) else list(equations)
    symbols = expression.free_symbols.union(*(getattr(equation, "free_symbols", ()) for equation in equations))
    if isinstance(at, Model):
        return in_one_space(solution_set(equations, EuclideanSpace(_coordinates_of(at.space, symbols))), at)[0], at
    space = EuclideanSpace(sorted(symbols, key=str) or [sympy.Dummy()])
    return solution_set(equations, space), _as_coordinates(at, symbols)


def _coordinates_of(space: Space, symbols: set[sympy.Symbol]) -> tuple[sympy.Symbol, ...]:
    for coordinates in (space.polynomial_coordinates, space.coordinates):
        if symbols.issubset(coordinates):
            return coordinates
    raise ModelError(f"The symbols {listed(sorted(symbols, key=str))} are not all coordinates of one kind in {space}.")


def _as_coordinates(at: Any, symbols: set[sympy.Symbol]) -> Mapping[sympy.Symbol, Any] | None:
    """A point's values for these symbols."""
    kinds = {symbol.kind if isinstance(symbol, Coordinate) else None for symbol in symbols}
    if at is None and "prob" in kinds:
        raise PointError("An expansion in cell probabilities needs a table: give at=, or a model as modulo=.")
    if kinds == {"rho"} and (hasattr(at, "columns") or is_unlabelled(at)):
        if hasattr(at, "columns"):
            space = CorrelationSpace(map(str, at.columns))
        else:
            names = sorted({name for symbol in symbols for name in symbol.names}, key=natural_key)
            space = CorrelationSpace(names, ordered=all(map(is_integer, names)))
        at = space.point(at)
    if at is None:
        return None
    if not hasattr(at, "items"):
        raise PointError("The order of an unlabelled point is in doubt. Give a mapping from the symbols.")
    given = dict(at.items())
    if not all(isinstance(key, sympy.Symbol) for key in given):
        raise PointError("A point maps SymPy symbols to numbers.")
    # A coordinate that is left out is zero, unless the point may give it under another name.
    if missing := symbols.difference(given):
        given_names, is_whole = {key.name for key in given}, isinstance(at, Point)
        other_kinds = {_kind(key) for key in given.keys() - symbols} - {None}
        for symbol in sorted(missing, key=str):
            kind = _kind(symbol)
            if is_whole or symbol.name in given_names or (kind and (kind[0] == "prob" or other_kinds - {kind})):
                raise PointError(f"The point has no coordinate {symbol}: it gives {listed(given)}.")
    return {symbol: value for symbol, value in given.items() if symbol in symbols}


def _kind(symbol: sympy.Symbol) -> tuple[str, Any] | None:
    return (symbol.kind, symbol.margin) if isinstance(symbol, Coordinate) else None


class _Function:
    """A rational function of coordinates, as a function of states."""

    def __init__(self, expression: sympy.Expr, space: Space, point: Point) -> None:
        self.space = space
        self.symbols = sorted(expression.free_symbols, key=str)
        self.is_polynomial = _coordinates_of(space, set(self.symbols)) == space.polynomial_coordinates
        self.function = RationalFunction.of(expression, PolynomialRing(self.symbols))
        values = [point[symbol] if self.is_polynomial else sympy.S.Zero for symbol in self.symbols]
        if values and not sign(evaluate(self.function.denominator, values)):
            raise PointError(f"The denominator of {expression} vanishes at the point, so it has no Taylor series.")

    def __call__(self, state: State) -> list[Number]:
        plain = state if isinstance(self.space, EuclideanSpace) else plain_state(self.space, state, self.is_polynomial)
        return [self.function([plain[symbol] for symbol in self.symbols] or [0])]


@dataclass(frozen=True, eq=False, repr=False)
class Expansion(Displayed):
    """The result of `taylor`: `expression` on `model` near `point`."""

    expression: sympy.Expr
    _site: Site
    _function: _Function

    @property
    def model(self) -> Model:
        return self._site.models[0]

    @property
    def point(self) -> Point:
        return self._site.point

    def _on_manifold(self, question: str, task: Callable[[Manifold, Work], Result]) -> Result | Undecided:
        def attempt(work: Work) -> Result | Undecided:
            manifold = smooth_germ(self.model, self.point, work)
            return task(manifold, work) if manifold else Undecided("the set is not shown to be smooth at the point")

        return self._site.ask(f"{question} {self._function.function}", attempt)

    @cached_property
    def _contact(self) -> Contact | Undecided:
        def search(manifold: Manifold, work: Work) -> Contact | Undecided:
            self._function(self.point.state)
            return Search(manifold.germ(work), self._function, work, at_least=0).run()

        return self._on_manifold("order", search)

    @property
    def order(self) -> int | float | Undecided:
        """The least degree of a term; infinite if the function is zero near the point."""
        return self._contact if isinstance(self._contact, Undecided) else self._contact.order

    @property
    def evidence(self) -> Evidence | None:
        if isinstance(self._contact, Undecided):
            return None
        return self._site.supported(self._contact.evidence, is_generic=self._site.is_algebraic)

    def _frame(self, manifold: Manifold, work: Work) -> Frame:
        return Frame(manifold.locus, self.point, self.model.free_coordinates(self.point.space), work.budget)

    @cached_property
    def leading(self) -> sympy.Expr | Undecided:
        """The terms of the least degree."""
        order = self.order
        if isinstance(order, Undecided) or order == math.inf:
            return order if isinstance(order, Undecided) else sympy.S.Zero

        def form(manifold: Manifold, work: Work) -> sympy.Expr:
            frame = self._frame(manifold, work)
            return leading_forms(frame, lambda state, *_: {None: self._function(state)[0]}, int(order), work)[None]

        return self._on_manifold("leading", form)

    def polynomial(self, degree: int) -> sympy.Expr | Undecided:
        """The Taylor polynomial: all the terms up to this degree."""
        return self._expanded(degree, None)

    def terms(self, degree: int) -> sympy.Expr | Undecided:
        """The terms of exactly this degree."""
        return self._expanded(degree, degree)

    def _expanded(self, degree: int, only: int | None) -> sympy.Expr | Undecided:
        if not isinstance(degree, Integral) or not 0 <= degree <= MAX_DEGREE:
            raise ModelError(f"A degree is a whole number from 0 to {MAX_DEGREE:,}, not {degree!r}.")

        def expand(manifold: Manifold, work: Work) -> sympy.Expr:
            frame = self._frame(manifold, work)
            keys = list(frame.moves)
            ring = JetRing(len(keys), int(degree), work.budget)
            state = frame.exact_state({key: ring.linear(0, {i: 1}) for i, key in enumerate(keys)}, ring.linear(0, {}))
            terms = (term for term in jet_terms(self._function(state)[0]) if only in (None, sum(term[0].values())))
            return in_coordinates({None: terms}, keys, self.point)[None]

        return self._on_manifold("terms", expand)

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        order, leading = self.order, self.leading
        yield Heading("Taylor expansion")
        facts = [("order", "infinite" if order is math.inf else str(order)), ("evidence", str(self.evidence or "none"))]
        yield Table([("on", f"{self.model.definition:.200}")] * bool(self.model.definition) + facts)
        if isinstance(leading, Undecided):
            yield Paragraph(f"Leading terms: {leading}")
        else:
            yield Equation(leading, "higher terms", "+") if leading else Paragraph("It vanishes near the point.")
