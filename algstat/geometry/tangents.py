"""Tangent spaces, normal spaces, and the way to the tangent cone."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice
from typing import Any

import sympy

from ..answers import Answer, Evidence, Undecided
from ..exact.linear import Vector, transposed
from ..exact.numbers import Number, sign, to_sympy
from ..models import Model, Point
from ..models.spaces import Key
from ..notation.display import Displayed
from ..notation.fragments import Equation, Fragment, Heading, Paragraph, Table
from . import singular
from .frames import Frame
from .manifolds import Manifold, smooth_germ
from .membership import locate
from .work import Work, check_options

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
        self,
        point: Point,
        rows: Mapping[Key, Vector],
        evidence: Evidence,
        *,
        scaled: bool = True,
        is_normal: bool = False,
    ) -> None:
        self.point = point
        self.evidence = evidence
        self.is_normal = is_normal
        self._rows = dict(rows)
        # Whether the rows are rationals in the units of `Space.displacement`, or SymPy numbers in the coordinates'.
        self._scaled = scaled

    @classmethod
    def spanned_by(
        cls, point: Point, directions: Iterable[Mapping[Any, Any]], evidence: Evidence | None = None
    ) -> "TangentSpace":
        """The span of directions, which map coordinates to exact numbers."""
        vectors = [point.space.direction(direction, point) for direction in directions]
        keys = sorted({key for vector in vectors for key in vector})
        matrix = sympy.Matrix(len(vectors), len(keys), lambda i, j: vectors[i].get(keys[j], 0))
        reduced, pivots = matrix.rref(iszerofunc=lambda value: not sign(value))
        rows = {
            keys[pivot]: {key: sympy.radsimp(x) for key, x in zip(keys, reduced.row(i), strict=True) if sign(x)}
            for i, pivot in enumerate(pivots)
        }
        return cls(point, rows, evidence or Evidence("the span of the given directions"), scaled=False)

    @cached_property
    def _vectors(self) -> dict[Key, dict[Key, sympy.Expr]]:
        """The rows in the coordinates' own units."""
        if not self._scaled:
            return self._rows
        unit = {key: self.point.space.unit(key, self.point) for key in transposed(self._rows.items())}
        return {p: {k: to_sympy(x) * unit[p] / unit[k] for k, x in row.items()} for p, row in self._rows.items()}

    @cached_property
    def _columns(self) -> dict[Key, dict[Key, sympy.Expr]]:
        return transposed(self._vectors.items())

    def _normals(self) -> Iterator[dict[Key, sympy.Expr]]:
        """A basis of the orthogonal complement of the rows."""
        for key in self.point.space.keys():
            if key not in self._rows:
                yield {key: sympy.S.One} | {pivot: -x for pivot, x in self._columns.get(key, {}).items()}

    def _named(self, vector: Mapping[Key, sympy.Expr]) -> dict[sympy.Symbol, sympy.Expr]:
        return {self.point.space.symbol(key): value for key, value in sorted(vector.items())}

    def linear_form(self, vector: Mapping[Key, sympy.Expr]) -> sympy.Expr:
        return sympy.Add(*(value * symbol for symbol, value in self._named(vector).items()))

    def value_of(self, key: Key) -> dict[Key, sympy.Expr]:
        """A coordinate on the tangent space, as a combination of the free ones."""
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
        space = self.point.space
        return tuple(
            map(space.symbol, (k for k in space.keys() if k not in self._rows) if self.is_normal else self._rows)
        )

    @property
    def basis(self) -> list[dict[sympy.Symbol, sympy.Expr]]:
        """Directions that span the space, each without its zero coordinates."""
        return list(map(self._named, self._normals() if self.is_normal else self._vectors.values()))

    @property
    def equations(self) -> list[sympy.Expr]:
        """Independent linear forms that vanish exactly on the space."""
        return list(map(self.linear_form, self._vectors.values() if self.is_normal else self._normals()))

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
        return TangentSpace(self.point, self._rows, self.evidence, scaled=self._scaled, is_normal=not self.is_normal)

    def contains(self, direction: Any) -> Answer:
        """Whether a direction, a sequence or a mapping whose missing coordinates are zero, lies in the space."""
        vector = self.point.space.direction(direction, self.point)
        for form in self._forms_that_involve(vector):
            if sign(sympy.Add(*(value * vector[key] for key, value in form.items() if key in vector))):
                equation = self.linear_form(form)
                return Answer(
                    False, Evidence(f"the direction fails {equation} = 0", self.evidence.error_bound), equation
                )
        return Answer(True, self.evidence)

    def _forms_that_involve(self, vector: Mapping[Key, Number]) -> Iterable[dict[Key, sympy.Expr]]:
        if self.is_normal:
            return self._vectors.values()
        keys = set(vector).union(*(self._rows[key] for key in vector if key in self._rows)) - self._rows.keys()
        return ({key: sympy.S.One} | {pivot: -x for pivot, x in self.value_of(key).items()} for key in sorted(keys))

    def __contains__(self, direction: Any) -> bool:
        return bool(self.contains(direction))

    def __le__(self, other: "TangentSpace") -> bool:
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
        tied = sorted(transposed(self._rows.items()).keys() - self._rows.keys())
        if not self.is_normal:
            yield from (Equation(space.symbol(key), self.linear_form(self.value_of(key))) for key in tied[:most])
            if len(tied) > most:
                yield Paragraph(f"... and {len(tied) - most:,} more equations.")
            if space.dimension > len(tied) + len(self._rows):
                yield Paragraph("Every other coordinate is zero.")


def tangent_space_of(manifold: Manifold, work: Work) -> TangentSpace:
    model, point = manifold.model, manifold.point
    if (axes := model.tangent_coordinates(point, point.space)) is not None:
        return TangentSpace(point, {key: {key: 1} for key in sorted(axes)}, manifold.evidence)
    frame = Frame(manifold.locus, point, model.free_coordinates(point.space), work.budget, moves=False)
    return TangentSpace(point, frame.basis, manifold.evidence)


def cone_at(model: Model, point: Point, work: Work) -> Any:
    """The tangent cone at an exact point that is known to lie in the model."""
    if manifold := smooth_germ(model, point, work):
        return tangent_space_of(manifold, work)
    return singular.tangent_cone(model, point, work.budget, work.seed)


def smoothness_at(model: Model, point: Point, work: Work) -> Answer | Undecided:
    if manifold := smooth_germ(model, point, work):
        return Answer(True, manifold.evidence)
    return singular.is_smooth(model, point, work.budget, work.seed)


def _ask(question: Any, model: Model, at: Any, seed: int, budget: float) -> Any:
    check_options(seed, budget)
    point, doubt = locate(at, model, seed=seed)
    work = Work("tangents", point, model, seed=seed, budget=budget)
    return doubt if isinstance(doubt, Undecided) else work.attempt(lambda: question(model, point, work))


def is_smooth(model: Model, at: Any, *, seed: int, budget: float) -> Answer | Undecided:
    return _ask(smoothness_at, model, at, seed, budget)


def tangent_cone(model: Model, at: Any, *, seed: int, budget: float) -> Any:
    return _ask(cone_at, model, at, seed, budget)


def tangent_space(model: Model, at: Any, *, seed: int, budget: float) -> TangentSpace | Undecided:
    cone = tangent_cone(model, at, seed=seed, budget=budget)
    return cone if isinstance(cone, Undecided) else cone.span()


def normal_space(model: Model, at: Any, *, seed: int, budget: float) -> TangentSpace | Undecided:
    space = tangent_space(model, at, seed=seed, budget=budget)
    return space if isinstance(space, Undecided) else space.complement()
