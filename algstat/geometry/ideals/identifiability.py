"""Which parameters of a model its generic points determine, by the rank of the Jacobian."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ...answers import Answer, Evidence
from ...errors import ModelError
from ...exact.degrees import sizes
from ...exact.duals import dual_variables, gradient
from ...exact.linear import row_reduce
from ...exact.numbers import PrimeField
from ...graphs import Graph, as_graph
from ...models import Model
from ...models.charts import Chart
from ...models.sem import SystemChart
from ...models.spaces import CorrelationSpace, Space
from ...notation.display import Displayed
from ...notation.fragments import Fragment, Heading, Table
from ...notation.names import listed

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


def _chart(subject: Any) -> tuple[Space, Chart]:
    """A linear system keeps the parameters that its author wrote, even those that the model has pruned."""
    if not isinstance(subject, Model):
        graph = as_graph(subject)
        if not _is_system(graph):
            raise ModelError("A graph must have only -> and <-> edges here. For any other, give its model.")
    elif isinstance(subject.space, CorrelationSpace) and _is_system(subject.structure):
        graph = subject.structure
    else:
        return subject.space, subject._required_chart()
    graph.topological_order()
    return CorrelationSpace(graph.observed), SystemChart(graph)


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
    space, chart = _chart(subject)
    names = list(chart.parameters)
    field = PrimeField("identifiability", seed, names, getattr(subject, "fingerprint", ""))
    moved = space.displacement(chart(dual_variables(field, field.draw(len(names)))))
    reduced = row_reduce([gradient(value) for value in moved.values()], field)
    error = 0.0
    if len(reduced) < len(names):
        size = sizes(lambda values: [sum(space.entries(chart(values))) + 1], len(names))[0]
        error = min(
            1.0,
            (len(names) + 1) * field.chance_of_false_zero(4 * len(names) * size.degree + 1, 4 * len(names) * size.bits),
        )
    identified = {name: len(reduced.get(index, ())) == 1 for index, name in enumerate(names)}
    return Identifiability(identified, len(reduced), Evidence("the rank of the Jacobian at a random point", error))
