"""The discrete nested Markov model of an acyclic directed mixed graph."""

from collections.abc import Iterator
from functools import cached_property, partial

import sympy

from ...answers import Answer, Evidence
from ...errors import ModelError
from ...exact.fractions import PolynomialFraction
from ...exact.numbers import Number, brief
from ...graphs import Graph, Independence
from ...notation.fragments import Fragment, Paragraph
from ..ancestral import separates
from ..base import Model
from ..charts import Equations
from ..constraints import Constraint, Constraints
from ..independence import all_residuals, cell_ring, constraints_of
from ..spaces import Point, State, TableSpace
from ..spaces.factors import Factor
from ..statements import unsettled
from .ancestral import DiscreteAncestralModel, district_blocks
from .blocks import Block
from .kernel_chart import KernelModel
from .kernels import Conditional, IntrinsicSets, VermaConstraint


class NestedModel(KernelModel):
    """The tables that satisfy every equality that the hidden-variable DAGs with this latent projection imply."""

    graph: Graph
    reading = "Discrete nested Markov model"

    def __init__(self, space: TableSpace, graph: Graph) -> None:
        self.space = space
        self.graph = graph

    @property
    def definition(self) -> str:
        return str(self.graph)

    @cached_property
    def _sets(self) -> IntrinsicSets:
        return IntrinsicSets(self.graph)

    @cached_property
    def ordinary(self) -> DiscreteAncestralModel:
        """The model of the conditional independences alone."""
        return DiscreteAncestralModel(self.space, self.graph.to_mag())

    @cached_property
    def _is_ordinary(self) -> bool:
        return self.known_dimension() == self.ordinary.known_dimension()

    @cached_property
    def intrinsic_sets(self) -> dict[frozenset[str], tuple[str, ...]]:
        """Each set that is a district after some fixing, with its head."""
        return {members: self._sets.head(members) for members in self._sets.kernels}

    @cached_property
    def statements(self) -> tuple[Independence, ...]:
        if self._is_ordinary:
            return self.ordinary.statements
        return tuple(dict.fromkeys(c for c in self._sets.constraints if isinstance(c, Independence)))

    @cached_property
    def verma_constraints(self) -> tuple[VermaConstraint, ...]:
        """The constraints on kernels that, with `statements`, define the model."""
        return () if self._is_ordinary else tuple(c for c in self._sets.constraints if isinstance(c, VermaConstraint))

    def blocks(self) -> list[Block]:
        return district_blocks(self.space, self._sets, self.graph.nodes)

    def _residuals(self, statements: list[Independence], state: State) -> Iterator[Number]:
        yield from all_residuals(statements, state)
        known: dict[Conditional, Factor] = {}
        for constraint in self.verma_constraints:
            yield from constraint.residuals(state, known)

    def equations(self, state: State) -> Iterator[Number]:
        return self._residuals(list(self.statements), state)

    def equations_on(self, other: Model) -> Equations:
        return partial(self._residuals, unsettled(self.statements, other.implies))

    def violation(self, point: Point) -> str | None:
        if failed := self.ordinary.violation(point):
            return failed
        for constraint in self.verma_constraints:
            if gap := max(map(abs, constraint.residuals(point.state, {}))):
                return f"the constraint that {constraint} fails by {brief(gap)}"
        return None

    def implies(self, statement: Independence) -> bool:
        return separates(self.graph, statement)

    def includes(self, other: Model) -> Answer | None:
        if isinstance(other, NestedModel | DiscreteAncestralModel) and _is_subgraph(other.graph, self.graph):
            return Answer(True, Evidence("one graph is a subgraph of the other"))
        return self.ordinary.includes(other) if self._is_ordinary else None

    def without_edge(self, u: str, v: str) -> Model:
        return NestedModel(self.space, self.graph.without_edges([(u, v)]))

    def common_submodels(self, other: Model) -> Iterator[Model]:
        if isinstance(other, NestedModel | DiscreteAncestralModel):
            common = [edge for edge in self.graph.edges if _is_subgraph(Graph.from_edges([edge]), other.graph)]
            yield NestedModel(self.space, Graph.from_edges(common, nodes=self.variables))

    def constraints(self, form: str = "polynomial", *, degree: int = 2) -> Constraints:
        """The independences and the Verma constraints, each with its polynomials in the cell probabilities."""
        if self._is_ordinary:
            return self.ordinary.constraints(form, degree=degree)
        if form != "polynomial":
            raise ModelError("A Verma constraint is no zero of a marginal log-linear parameter. Use model.ordinary.")
        found = [constraint for statement in self.statements for constraint in constraints_of(self.space, statement)]
        for verma in self.verma_constraints:
            cells = self.space.cells
            count = (cells([verma.kernel.node]) - 1) * cells(verma.kernel.given) // cells(verma.free_of)
            count *= cells(verma.free_of) - 1
            found.append(
                Constraint(verma, partial(self._polynomials, verma), count=count, terms=cells(self.variables) ** 2)
            )
        return Constraints(found)

    def _polynomials(self, constraint: VermaConstraint) -> list[sympy.Expr]:
        ring = cell_ring(self.space)
        table = self.space.state([PolynomialFraction(cell, ring(1)) for cell in ring.generators.values()])
        return [ring.expression(value.numerator) for value in constraint.residuals(table, {})]

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield from super().fragments(brief)
        yield Paragraph("The inequalities that hidden variables impose are left out.")


def _is_subgraph(small: Graph, large: Graph) -> bool:
    relations = {"->": large.children, "<->": large.spouses}
    return all(arrow in relations and v in relations[arrow](u) for u, arrow, v in small.edges)
