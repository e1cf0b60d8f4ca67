"""A chart at a random point. Its Jacobian has the rank of the image's dimension, and a kernel along the fibres."""

from ...exact.degrees import sizes
from ...exact.duals import dual_variables, gradient
from ...exact.echelon import pivots, row_reduce
from ...exact.linear import Vector
from ...exact.numbers import PrimeField
from ..charts import Chart
from ..spaces import Space, State


def random_state(space: Space, chart: Chart, *material: object) -> State:
    """A random point of the chart's image, modulo a prime."""
    field = PrimeField("state", *material)
    return space.mapped(chart(field.draw(len(chart.parameters))), field)


class RandomJacobian:
    """Its rank is never too large, and is too small only with the chance `error_bound`."""

    def __init__(self, space: Space, chart: Chart, *material: object) -> None:
        self.space = space
        self.chart = chart
        self.field = field = PrimeField("rank", *material)
        state = chart(dual_variables(field, field.draw(len(chart.parameters))))
        self.rows: list[Vector] = [gradient(value) for value in space.displacement(state).values()]
        self.rank = len(pivots(self.rows, field))

    def identified(self) -> list[bool]:
        """For each parameter, whether no direction in the kernel moves it."""
        reduced = row_reduce(self.rows, self.field)
        return [len(reduced.get(index, ())) == 1 for index in range(len(self.chart.parameters))]

    def error_bound(self) -> float:
        """The chance that the rank is too small, with all the columns or with any one left out."""
        count = len(self.chart.parameters)
        if self.rank == count:
            return 0.0
        size = sizes(lambda values: [sum(self.space.entries(self.chart(values))) + 1], count)[0]
        chance = self.field.chance_of_false_zero(4 * count * size.degree + 1, 4 * count * size.bits)
        return min(1.0, (count + 1) * chance)
