"""Models that may turn out to be a simpler one, and then take its chart and its shortcuts."""

from collections.abc import Iterable
from typing import Any

from .base import Model
from .charts import Chart, Patch
from .spaces import Key, Point, Space


class MaybeEquivalent(Model):
    """A subclass looks for its `equivalent`."""

    @property
    def chart(self) -> Chart | None:
        return self.equivalent.chart if self.equivalent else None

    def point(self, parameters: Any = None) -> Point:
        if self.equivalent is None:
            return super().point(parameters)
        return self.space.point(self.equivalent.point(parameters))

    def patch(self, point: Point) -> Patch | None:
        return self.equivalent.patch(point) if self.equivalent else None

    def known_dimension(self) -> int | None:
        return self.equivalent.known_dimension() if self.equivalent else None

    def free_coordinates(self, space: Space) -> Iterable[Key]:
        return self.equivalent.free_coordinates(space) if self.equivalent else ()
