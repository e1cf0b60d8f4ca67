"""The atlas: the order and the overlap of every pair of classes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from ...answers import Answer, Evidence, Undecided
from ...errors import ModelError
from ...geometry import compare
from ...graphs import Graph
from ...inference.arguments import checked_count
from ...inference.tasks import run_tasks
from ...models import gaussian
from ...notation.display import Displayed
from ...notation.fragments import Fragment, Heading, Paragraph, Plot, Table
from ...progress import progress
from ..inputs import one_of
from .classes import Classes
from .overlaps import OPEN, OVERLAP, Overlaps

if TYPE_CHECKING:
    import pandas

MAX_NODES = {"dag": 6, "mag": 5}
# Past this, only the pairs with one skeleton are tabulated.
MAX_NODES_FOR_ALL_PAIRS = 5
_PAIRS_IN_A_TASK = 4096


@dataclass(frozen=True, repr=False)
class AtlasPair(Displayed):
    """Two classes, and how their models meet at complete independence."""

    first: Graph
    second: Graph
    order: int
    overlap: Answer | Undecided

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        facts = {"first": self.first, "second": self.second, "order": self.order, "overlap": self.overlap}
        yield Heading("Two classes of the atlas")
        yield Table(list(facts.items()))


@dataclass(frozen=True, eq=False, repr=False)
class Atlas(Displayed):
    """All the classes of DAGs or MAGs on the nodes 1 to n, and how their models meet at complete independence.

    `classes` is a sequence of CPDAGs or PAGs. The table has one row for all the pairs that relabelling makes alike.
    """

    nodes: int
    kind: str
    family: str
    classes: Classes
    _first: np.ndarray
    _second: np.ndarray
    _counts: np.ndarray
    _orders: np.ndarray
    _overlaps: np.ndarray

    @property
    def pair_count(self) -> int:
        return len(self.classes) * (len(self.classes) - 1) // 2

    @cached_property
    def order_counts(self) -> dict[int, int]:
        """How many unordered pairs of classes have each order."""
        orders = np.unique(self._orders[self._orders > 1]).tolist()
        higher = {order: int(self._counts[self._orders == order].sum()) for order in orders}
        return {1: self.pair_count - sum(higher.values())} | higher

    @cached_property
    def overlap_counts(self) -> dict[int, int | Undecided]:
        """How many unordered pairs of each order overlap."""
        counts: dict[int, int | Undecided] = {}
        for order, total in self.order_counts.items():
            rows = self._orders == order
            proved = int(self._counts[rows & (self._overlaps == OVERLAP)].sum())
            unknown = total - int(self._counts[rows & (self._overlaps != OPEN)].sum())
            reason = f"{unknown:,} pairs are not tabulated; ask for one with .pair(a, b)"
            counts[order] = Undecided(reason, lower=proved, upper=proved + unknown) if unknown else proved
        return counts

    def pair(self, a: Any, b: Any) -> AtlasPair:
        """The entry for two classes, each given by its position or by a graph on the nodes 1 to n."""
        first, second = (self._position(one) for one in (a, b))
        if first == second:
            raise ModelError("The two graphs are Markov equivalent, so they are one class of the atlas.")
        low, high = self.classes.canonical(first, second)
        start, stop = np.searchsorted(self._first, [low, low + 1])
        row = start + np.searchsorted(self._second[start:stop], high)
        if row < stop and self._second[row] == high:
            order, verdict = int(self._orders[row]), self._overlaps[row]
        else:
            both = self.classes.holds([low]) | self.classes.holds([high])
            order, verdict = 1, Overlaps(self.nodes, self.family).settle(both)[0]
        return AtlasPair(self.classes[first], self.classes[second], order, _answer(verdict))

    def _position(self, which: Any) -> int:
        return self.classes.checked(which) if isinstance(which, Integral) else self.classes.index(which)

    def overlapping_pair(self) -> tuple[Graph, Graph] | None:
        """The members of two classes whose models overlap, with as few edges as the first can have."""
        rows = np.flatnonzero(self._overlaps == OVERLAP)
        if not len(rows):
            return None
        return self.classes.member(self._first[rows[0]]), self.classes.member(self._second[rows[0]])

    def to_frame(self, *, order: int | None = None, overlap: bool | None = None) -> "pandas.DataFrame":
        """The rows with this order and overlap. `first` and `second` are members; `pairs` counts relabellings."""
        import pandas

        one_of("overlap", overlap, None, True, False)
        rows = np.ones(len(self._first), bool)
        if order is not None:
            rows &= self._orders == checked_count(order, "order", 1)
        if overlap is not None:
            rows &= self._overlaps == int(overlap)
        first, second = self._first[rows], self._second[rows]
        used, codes = np.unique([first, second], return_inverse=True)
        texts = [str(self.classes.member(position)) for position in used]
        graphs = [pandas.Categorical.from_codes(column, texts) for column in codes.reshape(2, -1)]
        return pandas.DataFrame(
            {
                "first": graphs[0],
                "second": graphs[1],
                "pairs": self._counts[rows],
                "same_skeleton": self.classes.same_skeleton(first, second),
                "order": self._orders[rows].astype(int),
                "overlap": pandas.arrays.BooleanArray(self._overlaps[rows] == OVERLAP, self._overlaps[rows] == OPEN),
            }
        )

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        family = {"gaussian": "Gaussian", "binary": "binary"}[self.family]
        yield Heading(f"Atlas of {family} {self.kind.upper()} models on {self.nodes} nodes")
        yield Paragraph(f"{len(self.classes):,} classes, or {len(self.classes.sizes):,} up to relabelling.")
        rows = [
            (order, f"{count:,}", f"at least {known.lower:,}" if isinstance(known, Undecided) else f"{known:,}")
            for (order, count), known in zip(self.order_counts.items(), self.overlap_counts.values(), strict=True)
        ]
        yield Table(rows, ("order", "pairs", "overlapping"))
        bars = {f"order {order}": count for order, count in self.order_counts.items()}
        yield Plot(bars=bars, y_label="pairs", log_y=True)


def _answer(verdict: int) -> Answer | Undecided:
    if verdict == OPEN:
        return Undecided("the atlas found no proof either way; try compare(a, b)")
    cone = "smaller than" if verdict == OVERLAP else "all of"
    return Answer(
        bool(verdict == OVERLAP), Evidence(f"the cone of the intersection is {cone} the common tangent space")
    )


def _orders(pairs: list[tuple[Graph, Graph]]) -> list[int]:
    return [int(compare(gaussian(a), gaussian(b)).order) for a, b in pairs]


def _all_orders(classes: Classes, first: np.ndarray, second: np.ndarray, n_jobs: int | None) -> np.ndarray:
    """Gaussian tangent spaces are given by the skeleton, and the quadratic terms by the unshielded colliders."""
    orders = 1 + classes.same_skeleton(first, second).astype(np.int8)
    near = np.flatnonzero(orders == 2)
    if len(nearer := near[classes.same_colliders(first[near], second[near])]):
        pairs = [(classes.member(first[row]), classes.member(second[row])) for row in nearer]
        tasks = [(pairs[start : start + 32],) for start in range(0, len(pairs), 32)]
        orders[nearer] = np.concatenate(run_tasks(_orders, tasks, "orders", n_jobs))
    return orders


def _all_overlaps(
    classes: Classes, family: str, first: np.ndarray, second: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    tests = Overlaps(classes.n, family)
    used = np.zeros(len(classes), bool)
    used[first] = used[second] = True
    holds, place = classes.holds(np.flatnonzero(used)), used.cumsum() - 1
    first, second = place[first], place[second]
    verdicts = tests.screen(holds, first, second)
    if len(left := np.flatnonzero(verdicts == OPEN)):
        distinct, inverse = tests.intersections(holds[first[left]] | holds[second[left]])
        tasks = [(distinct[start : start + _PAIRS_IN_A_TASK],) for start in range(0, len(distinct), _PAIRS_IN_A_TASK)]
        verdicts[left] = np.concatenate(run_tasks(tests.settle, tasks, "overlaps", n_jobs))[inverse]
    return verdicts


def atlas(nodes: int, kind: str = "dag", *, family: str = "gaussian", n_jobs: int | None = None) -> Atlas:
    """All Markov equivalence classes of DAGs or MAGs on some nodes, with the order and overlap of each pair.

    `kind` is `"dag"`, or `"mag"` for MAGs with no undirected edge; `family` is `"gaussian"` or `"binary"`. Models are
    compared at complete independence. `n_jobs` is joblib's, and does not change the result.

    >>> atlas(3, "dag")
    Atlas of Gaussian DAG models on 3 nodes
    11 classes, or 5 up to relabelling.
      order  pairs  overlapping
      1      52     0
      2      3      3
    """
    one_of("kind", kind, "dag", "mag")
    one_of("family", family, "gaussian", "binary")
    nodes = checked_count(nodes, f"The number of nodes in an atlas of {kind.upper()}s", 2, MAX_NODES[kind])
    classes = Classes(nodes, kind, n_jobs)
    orbits = progress(range(len(classes.sizes)), "pairs")
    rows = [classes.pairs_with(orbit, nodes > MAX_NODES_FOR_ALL_PAIRS) for orbit in orbits]
    second, counts = map(np.concatenate, zip(*rows, strict=True))
    first = np.repeat(classes.starts, [len(others) for others, _ in rows])
    # No two binary models have the same tangent space (Evans, theorem 4.5).
    orders = _all_orders(classes, first, second, n_jobs) if family == "gaussian" else np.ones(len(first), np.int8)
    overlaps = _all_overlaps(classes, family, first, second, n_jobs)
    return Atlas(nodes, kind, family, classes, first, second, counts, orders, overlaps)
