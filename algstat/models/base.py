"""The protocol that every family follows, and the conveniences that every model has."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from textwrap import shorten
from typing import TYPE_CHECKING, Any

import sympy

from ..answers import Answer, Undecided
from ..budget import DEFAULT_SECONDS
from ..errors import ModelError
from ..exact.numbers import Number, brief, sign, to_exact
from ..graphs import Graph, Independence
from ..notation.display import Displayed
from ..notation.fragments import Equation, Fragment, Heading, Inline, Paragraph, Picture, Table
from ..notation.names import listed
from .charts import Chart, Equations, LiftedCone, Patch, Stratum
from .constraints import Constraints
from .spaces import Key, Point, Space, State
from .spaces.base import by_name, in_order

if TYPE_CHECKING:
    from ..geometry.tangents import TangentSpace


class Model(Displayed, ABC):
    """A semialgebraic subset of a space.

    A family gives a `chart`, or `equations` and `slacks` that define it (`is_implicit`), or both. Either is written
    once, for any number. The methods under "Shortcuts" are optional: they say what the family knows by a theorem.
    """

    space: Space
    # Which model this is, in words.
    reading: str
    # The graph that the model was read from, and the one on the observed variables that it was reduced to.
    structure: Any = None
    graph: Graph | None = None
    # Whether `equations` and `slacks` define the model within its space. If not, they merely hold on it.
    is_implicit: bool = True

    @property
    def chart(self) -> Chart | None:
        return None

    def equations(self, state: State) -> Iterable[Number]:
        """Rational functions that vanish on the model, always as many and in the same order."""
        return ()

    def slacks(self, state: State) -> Iterable[tuple[Number, bool]]:
        """Rational functions that are not negative on the model, each with whether it is positive."""
        return ()

    @abstractmethod
    def constraints(self) -> Constraints:
        """Polynomials that vanish on the model, each tied to what it expresses."""

    def inequalities(self) -> tuple[sympy.Basic, ...]:
        """The `slacks`, as SymPy relations `p > 0` and `p >= 0` in the polynomial coordinates."""
        return ()

    @property
    def fingerprint(self) -> str:
        """Text that determines the model. It seeds the engine's prime."""
        return f"{self.reading} {self.space.variables} {getattr(self.space, 'shape', '')} {self.definition}"

    @property
    @abstractmethod
    def definition(self) -> str:
        """The graph, statements or conditions, on one line."""

    @property
    def shown_definition(self) -> Inline:
        """The definition, for typesetting."""
        return self.definition if self.graph is None else self.graph

    # Shortcuts

    @cached_property
    def equivalent(self) -> "Model | None":
        """A simpler model that is proved to be the same, if one is found."""
        return None

    def patch(self, point: Point) -> Patch | None:
        """The model as a manifold near a rational point of it, where the family can prove that it is one."""
        return None

    def near(self, point: Point) -> "Model":
        """A simpler model that is the same near the point."""
        return self

    def closure(self) -> "Model | None":
        """A simpler model in which this one is dense. The family then gives `stratum` too."""
        return None

    def stratum(self, state: State) -> Stratum | None:
        """The part of the `closure` that holds a state of series, if one is found."""
        return None

    def fills_variety(self) -> bool:
        """Whether the model is irreducible, and holds all of its Zariski closure in the space but a hypersurface."""
        return False

    def violation(self, point: Point) -> str | None:
        """Which equation an exact point fails, and by how much; None if it satisfies them all."""
        failed = next((value for value in self.equations(point.state) if sign(value)), None)
        return None if failed is None else f"an equation of the model misses zero by {brief(failed)}"

    def preimage(self, point: Point) -> list[Number] | None:
        """Admissible parameters of the chart that give the point; None if none were found, which proves nothing."""
        return None

    def may_miss_by_rounding(self, point: Point) -> bool:
        """Whether an equation, known or not, may be what keeps an exact point out."""
        return True

    def implies(self, statement: Independence) -> bool:
        """Whether the structure shows that an independence holds throughout the model."""
        return False

    def includes(self, other: "Model") -> Answer | None:
        """Whether all of `other` lies in this model, where the structures show it."""
        return None

    def equations_on(self, other: "Model") -> Equations | None:
        """Cheaper equations that, on points of `other`, generate the same local ideal as this model's own."""
        return None

    def tangent_coordinates(self, point: Point, space: Space) -> frozenset[Key] | None:
        """The coordinates of `space` whose axes span the tangent space, if the model is smooth and some do."""
        return None

    def free_coordinates(self, space: Space) -> Iterable[Key]:
        """Coordinates that make natural parameters of the model."""
        return ()

    def common_submodels(self, other: "Model") -> Iterable["Model"]:
        """Models that may lie in both this one and `other`."""
        return ()

    def shared_equations(self, other: "Model") -> Equations | None:
        """Equations that hold on both models."""
        return None

    def lifted_cone(self, point: Point) -> LiftedCone | None:
        """The exact tangent cone at a singular point, where the family has a theorem for it."""
        return None

    def without_edge(self, u: str, v: str) -> "Model | None":
        """The submodel of the same family whose graph does not join u and v."""
        return None

    def known_dimension(self) -> int | None:
        return None

    # Conveniences

    @property
    def variables(self) -> tuple[Any, ...]:
        return self.space.variables

    @property
    def coordinates(self) -> tuple[sympy.Symbol, ...]:
        return self.space.coordinates

    @cached_property
    def dimension(self) -> int | Undecided:
        """The dimension of the largest component, in the model's coordinates."""
        from ..geometry.dimension import dimension

        return dimension(self)

    def point(self, parameters: Any = None) -> Point:
        """The exact point with these parameters: a sequence, or a mapping from the names in `chart.parameters`."""
        chart = self.required_chart()
        if (given := by_name(parameters)) is not None:
            if given.keys() != set(chart.parameters):
                raise ModelError(f"The parameters are {listed(chart.parameters)}, not {listed(given)}.")
            parameters = [given[name] for name in chart.parameters]
        if (values := in_order(parameters)) is None or len(values) != len(chart.parameters):
            raise ModelError(f"The model needs a value for each of {listed(chart.parameters)}.")
        return admissible_point(self.space, chart, [to_exact(value) for value in values])

    def generic_point(self, seed: int = 0) -> Point:
        """A random exact point. It avoids any given subvariety of degree d but for a chance of d / 2^64."""
        chart = self.required_chart()
        return Point(self.space, chart(chart.draw(random.Random(f"{seed} {self.fingerprint}"))))

    def required_chart(self) -> Chart:
        if self.chart is None:
            raise ModelError(
                f"This model ({self.reading}) has no parametrisation, and may be reducible, so it has no parameters "
                "and no generic point. Give the point itself, or a graph for the component that you mean."
            )
        return self.chart

    def contains(self, point: Any) -> Answer | Undecided:
        """Whether a point lies in the model: exactly or, if it has floats, within their rounding."""
        from ..geometry.membership import contains

        return contains(self, point)

    def is_smooth(self, at: Any = None, *, seed: int = 0, budget: float = DEFAULT_SECONDS) -> Answer | Undecided:
        """Whether the model is a manifold without boundary near a point of it."""
        from ..geometry.tangents import is_smooth

        return is_smooth(self, at, seed=seed, budget=budget)

    def tangent_cone(self, at: Any = None, *, seed: int = 0, budget: float = DEFAULT_SECONDS) -> Any:
        """The real tangent cone: the limits of rescaled secants from the point."""
        from ..geometry.tangents import tangent_cone

        return tangent_cone(self, at, seed=seed, budget=budget)

    def tangent_space(
        self, at: Any = None, *, seed: int = 0, budget: float = DEFAULT_SECONDS
    ) -> "TangentSpace | Undecided":
        """The span of the tangent cone."""
        from ..geometry.tangents import tangent_space

        return tangent_space(self, at, seed=seed, budget=budget)

    def normal_space(
        self, at: Any = None, *, seed: int = 0, budget: float = DEFAULT_SECONDS
    ) -> "TangentSpace | Undecided":
        """The orthogonal complement of the tangent space, in the model's coordinates."""
        from ..geometry.tangents import normal_space

        return normal_space(self, at, seed=seed, budget=budget)

    def algebraic_cone(self, at: Any = None, **options: Any) -> Any:
        """The cone of the initial forms of the model's ideal. It contains the real tangent cone."""
        from ..geometry.singular import algebraic_cone

        return algebraic_cone(self, at, **options)

    def vanishing_ideal(self, **options: Any) -> Any:
        """Generators of the ideal of all polynomials that vanish on the model."""
        from ..geometry.ideals import vanishing_ideal

        return vanishing_ideal(self, **options)

    def fit(self, data: Any = None, **options: Any) -> Any:
        """The maximum likelihood fit to `data`, to `covariance=` with `n=`, or to `counts=`."""
        from ..inference import fit

        return fit(self, data, **options)

    def sample(self, n: int, at: Any = None, *, seed: int = 0) -> Any:
        """n observations from a point of the model."""
        from ..inference import sample

        return sample(self, n, at, seed=seed)

    def __and__(self, other: "Model") -> "Model":
        from .combined import Intersection

        return Intersection(self, other)

    def __or__(self, other: "Model") -> "Model":
        from .combined import Union

        return Union(self, other)

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(self.reading)
        most = 12 if brief else len(self.variables)
        more = f" and {len(self.variables) - most:,} more" * (len(self.variables) > most)
        facts: list[tuple[str, Inline]] = [("variables", (list(self.variables[:most]), more))]
        drawn = self.structure if isinstance(self.structure, Graph) else self.graph
        if brief and len(self.definition) > 200:
            facts.append(("given by", shorten(self.definition, 200, placeholder=" ...")))
        elif self.definition and (brief or drawn is None):
            facts.append(("given by", self.shown_definition))
        yield Table(facts)
        if drawn is not None:
            yield Picture(drawn)
        if not brief:
            yield from self.constraints().fragments(brief)
            yield from (Equation(relation.lhs, relation.rhs, relation.rel_op) for relation in self.inequalities())
            if not self.is_implicit:
                yield Paragraph("The model satisfies these conditions, but they need not define it.")


def admissible_point(space: Space, chart: Chart, values: list[Number]) -> Point:
    """The image of exact parameters, if they are admissible."""
    if any(isinstance(value, sympy.Expr) for value in values):
        raise ModelError("Parameters must be rational. Give a point with algebraic coordinates directly.")
    try:
        if all(value > 0 if strict else value >= 0 for value, strict in chart.slacks(values)):
            return Point(space, space.checked(chart(values)))
    except ZeroDivisionError:
        raise ModelError(f"The model is not defined at the parameters {listed(values)}.") from None
    raise ModelError(f"The parameters {listed(values)} are outside the model's range.")
