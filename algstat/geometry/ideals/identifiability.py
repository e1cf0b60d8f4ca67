"""Which parameters of a model its generic points determine, by the rank of the Jacobian."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...answers import Answer, Evidence
from ...budget import DEFAULT_SECONDS
from ...errors import ModelError
from ...graphs import Graph, as_graph
from ...models import Model
from ...models.image.ranks import RandomJacobian
from ...models.sem import SystemChart
from ...models.spaces import CorrelationSpace
from ...notation.display import Displayed
from ...notation.fragments import Fragment, Heading, Table
from ...notation.names import listed
from ..work import check_options

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, repr=False)
class Identifiability(Displayed):
    """For each parameter, whether a generic point of the model leaves it only finitely many values.

    The result is truthy if all of them are so. Finitely many is not one: the loadings of a factor share a free sign.
    """

    parameters: dict[str, bool]
    dimension: int
    evidence: Evidence

    @property
    def unidentified(self) -> tuple[str, ...]:
        return tuple(name for name, is_identified in self.parameters.items() if not is_identified)

    @property
    def fibre_dimension(self) -> int:
        """The number of directions in which the parameters can move without moving the point."""
        return len(self.parameters) - self.dimension

    @property
    def holds(self) -> Answer:
        return Answer(not self.fibre_dimension, self.evidence, self.unidentified or None)

    def __bool__(self) -> bool:
        return not self.fibre_dimension

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(list(self.parameters.items()), columns=["parameter", "identified"])

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading("Generically identifiable, up to finitely many values" if self else "Not identifiable")
        rows: list[tuple[str, Any]] = [("parameters", len(self.parameters)), ("dimension", self.dimension)]
        if self.unidentified:
            rows.append(("not identified", listed(self.unidentified, 12 if brief else len(self.parameters))))
        yield Table([*rows, ("by", str(self.evidence))])


def _jacobian(subject: Any, seed: int) -> RandomJacobian:
    """A linear system keeps the parameters that its author wrote, even those that the model has pruned."""
    if not isinstance(subject, Model):
        if not _is_system(graph := as_graph(subject)):
            raise ModelError("A graph must have only -> and <-> edges here. For any other, give its model.")
        graph.topological_order()
        return RandomJacobian(CorrelationSpace(graph.observed), SystemChart(graph), seed, str(graph))
    if isinstance(subject.space, CorrelationSpace) and _is_system(subject.structure):
        written = _jacobian(subject.structure.with_nodes(subject.variables), seed)
        # Read by its ordinary or nested Markov property, the graph may mean a larger model than its system.
        if written.rank == subject.dimension:
            return written
    return RandomJacobian(subject.space, subject.required_chart(), seed, subject.fingerprint)


def _is_system(graph: Any) -> bool:
    is_plain = isinstance(graph, Graph) and not graph.kind and not graph.selection
    return is_plain and all(edge.arrow != "--" for edge in graph.edges)


def identifiability(subject: Any, *, seed: int = 0) -> Identifiability:
    """The generic identifiability of a model's parameters, or of the edges of a graph's linear system.

    A parameter is identified if no direction in the Jacobian's kernel moves it. Latent variables have variance one.

    >>> identifiability("x -> y; x <-> y").unidentified
    ('x -> y', 'x <-> y')
    >>> bool(identifiability("z -> x -> y; x <-> y"))
    True
    """
    check_options(seed, DEFAULT_SECONDS)
    jacobian = _jacobian(subject, seed)
    identified = dict(zip(jacobian.chart.parameters, jacobian.identified(), strict=True))
    evidence = Evidence("the rank of the Jacobian at a random point", jacobian.error_bound())
    return Identifiability(identified, jacobian.rank, evidence)
