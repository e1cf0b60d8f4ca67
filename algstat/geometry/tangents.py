"""Tangent spaces, normal spaces, and the way to the tangent cone."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import islice
from typing import Any

import sympy

from ..answers import Answer, Evidence, Undecided
from ..exact.echelon import row_reduce
from ..exact.linear import Vector, transposed
from ..exact.numbers import QQ, sign, times_root, to_exact, to_sympy
from ..models import Model, Point
from ..models.spaces import Key
from ..notation.display import Displayed
from ..notation.fragments import Equation, Fragment, Heading, Paragraph, Table
from . import singular
from .sites import Site, agreed
from .smooth.frames import Frame
from .smooth.manifolds import Manifold, smooth_germ
from .work import Work
from .writing import as_direction, linear_forms

SHOWN = 12
REPORTED = 200


class TangentSpace(Displayed):
    """A linear space of directions at a point. At a smooth point it is also the tangent cone.

    `free` lists coordinates that are free on it, `basis` has one direction for each, and `equations` gives every other
    coordinate in terms of them. A normal space is held as the orthogonal complement of such a space.

    >>> from algstat import gaussian, rho
    >>> space = gaussian("X -> Z -> Y").tangent_space()
    >>> space.free, bool(space.contains({rho("X", "Y"): 1}))
    ((rho(X, Z), rho(Y, Z)), False)
    """

    def __init__(
        self, point: Point, rows: Mapping[Key, Vector], evidence: Evidence, *, is_normal: bool = False
    ) -> None:
        self.point = point
        self.evidence = evidence
        self.is_normal = is_normal
        # In reduced echelon form, and in the units of `Space.displacement`.
        self._rows = dict(rows)

    @classmethod
    def spanned_by(
        cls, point: Point, directions: Iterable[Mapping[Any, Any]], evidence: Evidence | None = None
    ) -> "TangentSpace":
        """The span of directions, which map coordinates to exact numbers."""
        evidence = evidence or Evidence("the span of the given directions")
        vectors = [_displacement(direction, point) for direction in directions]
        if all(value.is_Rational for vector in vectors for value in vector.values()):
            return cls(point, row_reduce([{k: to_exact(x) for k, x in v.items()} for v in vectors], QQ), evidence)
        keys = sorted({key for vector in vectors for key in vector})
        matrix = sympy.Matrix(len(vectors), len(keys), lambda i, j: vectors[i].get(keys[j], 0))
        reduced, pivots = matrix.rref(iszerofunc=lambda value: not sign(value))
        rows = {
            keys[pivot]: {key: sympy.radsimp(x) for key, x in zip(keys, reduced.row(i), strict=True) if sign(x)}
            for i, pivot in enumerate(pivots)
        }
        return cls(point, rows, evidence)

    @cached_property
    def _columns(self) -> dict[Key, Vector]:
        return transposed(self._rows.items())

    def _tied(self) -> Iterator[Key]:
        return (key for key in self.point.space.listed_keys() if key not in self._rows)

    def _equations(self, keys: Iterable[Key]) -> list[sympy.Expr]:
        """Each coordinate less its value on the span of the rows."""
        keys = list(keys)
        tied = {key: {key: 1} | {j: -x for j, x in self.value_of(key).items()} for key in keys if self.value_of(key)}
        forms = linear_forms(tied, self.point)
        return [forms[key] if key in forms else self.point.space.symbol(key) for key in keys]

    def _vector(self, pivot: Key) -> dict[sympy.Symbol, sympy.Expr]:
        return as_direction(self._rows[pivot], self.point, pivot)

    def value_of(self, key: Key) -> Vector:
        """A coordinate's displacement on the tangent space, as a combination of the free ones."""
        return self._columns.get(key, {})

    @property
    def support(self) -> set[Key]:
        """The coordinates that are not zero throughout the tangent space."""
        return set(self._columns)

    @property
    def dimension(self) -> int:
        return self.point.space.dimension - len(self._rows) if self.is_normal else len(self._rows)

    @property
    def free(self) -> tuple[sympy.Symbol, ...]:
        return tuple(map(self.point.space.symbol, self._tied() if self.is_normal else self._rows))

    @property
    def basis(self) -> list[dict[sympy.Symbol, sympy.Expr]]:
        """Directions that span the space, each without its zero coordinates."""
        if not self.is_normal:
            return list(map(self._vector, self._rows))
        return [dict(sorted(_slopes(form), key=lambda pair: str(pair[0]))) for form in self._equations(self._tied())]

    @property
    def equations(self) -> list[sympy.Expr]:
        """Independent linear forms that vanish exactly on the space."""
        if not self.is_normal:
            return self._equations(self._tied())
        return [sympy.Add(*(x * value for x, value in self._vector(pivot).items())) for pivot in self._rows]

    @property
    def description(self) -> sympy.Basic:
        return sympy.And(*(sympy.Eq(form, 0) for form in self.equations))

    @property
    def components(self) -> tuple["TangentSpace"]:
        return (self,)

    def is_linear(self) -> Answer:
        return Answer(True, self.evidence)

    def span(self) -> "TangentSpace":
        return self

    def complement(self) -> "TangentSpace":
        """The orthogonal complement, for the plain inner product of the coordinates."""
        return TangentSpace(self.point, self._rows, self.evidence, is_normal=not self.is_normal)

    def contains(self, direction: Any) -> Answer:
        """Whether a direction, a sequence or a mapping whose missing coordinates are zero, lies in the space."""
        if (failed := next(self._failed_equations(direction), None)) is None:
            return Answer(True, self.evidence)
        return Answer(
            False, Evidence("the direction fails an equation of the space", self.evidence.error_bound), failed
        )

    def _failed_equations(self, direction: Any) -> Iterator[sympy.Expr]:
        space = self.point.space
        if self.is_normal:
            along = {space.symbol(key): value for key, value in space.direction(direction, self.point).items()}
            yield from (
                form for form in self.equations if sign(form.xreplace(dict.fromkeys(form.free_symbols, 0) | along))
            )
            return
        moved = _displacement(direction, self.point)
        pivots = moved.keys() & self._rows.keys()
        for key in sorted(set(moved).union(*map(self._rows.__getitem__, pivots)) - self._rows.keys()):
            terms = (to_sympy(x) * moved[pivot] for pivot, x in self.value_of(key).items() if pivot in pivots)
            if sign(moved.get(key, 0) - sympy.Add(*terms)):
                yield from self._equations([key])

    def __contains__(self, direction: Any) -> bool:
        return bool(self.contains(direction))

    def __le__(self, other: object) -> bool:
        if not isinstance(other, TangentSpace):
            return NotImplemented
        return self.dimension <= other.dimension and all(map(other.contains, self.basis))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TangentSpace):
            return NotImplemented
        if self.is_normal and other.is_normal:
            return self.complement() == other.complement()
        return (
            self.point.space.signature == other.point.space.signature
            and self.dimension == other.dimension
            and self <= other
        )

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        space, most = self.point.space, SHOWN if brief else REPORTED
        kind = "Normal" if self.is_normal else "Tangent"
        yield Heading(f"{kind} space of dimension {self.dimension:,} in {space.dimension:,} coordinates")
        free = [part for key in islice(self._rows, most) for part in (", ", space.symbol(key))][1:] or ["none"]
        more = f" and {len(self._rows) - most:,} more" * (len(self._rows) > most)
        label = "orthogonal to the tangent space, on which these are free" if self.is_normal else "free"
        yield Table([(label, (*free, more))])
        tied = sorted(self.support - self._rows.keys())
        if not self.is_normal:
            forms = linear_forms({key: self.value_of(key) for key in tied[:most]}, self.point)
            yield from (Equation(space.symbol(key), form) for key, form in forms.items())
            if len(tied) > most:
                yield Paragraph(f"... and {len(tied) - most:,} more equations.")
            if space.dimension > len(tied) + len(self._rows):
                yield Paragraph("Every other coordinate is zero.")


def _slopes(form: sympy.Expr) -> Iterator[tuple[sympy.Symbol, sympy.Expr]]:
    """Each symbol of a linear form, with its coefficient."""
    for term in sympy.Add.make_args(form):
        (symbol,) = term.free_symbols
        yield symbol, term.xreplace({symbol: sympy.S.One})


def _displacement(direction: Any, point: Point) -> dict[Key, sympy.Expr]:
    read = point.space.direction(direction, point)
    return {key: times_root(value, point.space.unit_square(key, point)) for key, value in read.items()}


def tangent_space_of(manifold: Manifold, work: Work) -> TangentSpace:
    model, point = manifold.model, manifold.point
    if (axes := model.tangent_coordinates(point, point.space)) is not None:
        return TangentSpace(point, {key: {key: 1} for key in sorted(axes)}, manifold.evidence)
    frame = Frame(manifold.locus, point, model.free_coordinates(point.space), work.budget)
    return TangentSpace(point, frame.basis, manifold.evidence)


def cone_at(model: Model, point: Point, work: Work) -> Any:
    """The tangent cone at an exact point that is known to lie in the model."""
    if manifold := smooth_germ(model.closure() or model, point, work):
        return tangent_space_of(manifold, work)
    return singular.tangent_cone(model, point, work.budget, work.seed)


def smoothness_at(model: Model, point: Point, work: Work) -> Answer | Undecided:
    if manifold := smooth_germ(model, point, work):
        return Answer(True, manifold.evidence)
    return singular.is_smooth(model, point, work.budget, work.seed)


def is_smooth(model: Model, at: Any, *, seed: int, budget: float) -> Answer | Undecided:
    site = Site.of(at, model, seed=seed, budget=budget)
    is_generic = site.submodel is None or (
        site.is_algebraic and isinstance(site.ask("smoothness", partial(smooth_germ, model, site.point)), Manifold)
    )
    sites = [site] if is_generic else [site, *site.elsewhere]
    answers = (each.ask("smoothness", partial(smoothness_at, model, each.point)) for each in sites)
    if isinstance(answer := agreed(next(answers), answers), Undecided):
        return answer
    return replace(answer, evidence=site.supported(answer.evidence, is_generic=is_generic))


def tangent_cone(model: Model, at: Any, *, seed: int, budget: float) -> Any:
    site = Site.of(at, model, seed=seed, budget=budget)
    return site.ask("tangents", partial(cone_at, model, site.point))


def tangent_space(model: Model, at: Any, *, seed: int, budget: float) -> TangentSpace | Undecided:
    cone = tangent_cone(model, at, seed=seed, budget=budget)
    return cone if isinstance(cone, Undecided) else cone.span()


def normal_space(model: Model, at: Any, *, seed: int, budget: float) -> TangentSpace | Undecided:
    space = tangent_space(model, at, seed=seed, budget=budget)
    return space if isinstance(space, Undecided) else space.complement()
