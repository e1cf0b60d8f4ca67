"""The rivals of a graph, ranked by how hard they are to tell from it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import brentq

from ...answers import Undecided
from ...errors import DataError, LimitError, ModelError
from ...geometry import compare
from ...graphs import Graph
from ...inference import Distinction, Fit
from ...inference.arguments import checked_between
from ...inference.divergences import member
from ...inference.laws import LimitLaw
from ...models import Model, Point, discrete, gaussian
from ...models.spaces import Space, TableSpace
from ...notation.display import Displayed
from ...notation.fragments import Fragment, Heading, Paragraph, Picture, Table
from ...progress import progress
from ..inputs import graph_of, one_of, read_for, require_no_options
from .changes import Change
from .dags import DagNeighbours
from .mags import MagNeighbours
from .truth import Truth, model_in

if TYPE_CHECKING:
    import pandas

MAX_EDGES = {1: 5_000, 2: 400}
MAX_NODES_OF_A_MAG = 200
_SHOWN, _REPORTED = 10, 40


@dataclass(frozen=True, eq=False, repr=False)
class Rival(Displayed):
    """Another class: `graph` is `source`, a member of the original class, after the `change`.

    `order` and `overlap` are those of `compare` at complete independence. `kl` and `sample_size` need a truth.
    """

    order: int | Undecided
    overlap: bool | Undecided
    kl: float | None
    sample_size: float | None
    _original: Graph
    _change: Change
    _truth: Truth | None

    @property
    def change(self) -> str:
        """The new edges, or the one removed; in brackets, the edges beside them where `source` is not as given."""
        return self._change.description(self._original)

    @property
    def source(self) -> Graph:
        return self._change.member

    @cached_property
    def graph(self) -> Graph:
        return self._change.result()

    def distinguish(self) -> Distinction:
        """`distinguish` for the truth against this rival, on the variables where they differ."""
        if self._truth is None:
            raise ModelError("Sample sizes need effects: call rivals with truth= or with data.")
        return self._truth.distinction(self._change)

    def _facts(self) -> dict[str, Any]:
        facts = {"change": self.change, "order": self.order, "overlap": self.overlap}
        return facts if self._truth is None else facts | {"kl": self.kl, "sample_size": self.sample_size}

    def _cells(self) -> dict[str, Any]:
        labels = {"kl": "KL", "sample_size": "sample size"}
        return {labels.get(name, name): _cell(value) for name, value in self._facts().items()}

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading("Rival")
        yield Table(list(self._cells().items()))
        yield Picture(self.graph, self.source)


def _cell(value: Any) -> Any:
    if isinstance(value, bool | Undecided):
        return "undecided" if isinstance(value, Undecided) else "yes" if value else "no"
    return f"{value:,}" if isinstance(value, int) and value < 1e12 else value


@dataclass(frozen=True, eq=False, repr=False)
class Rivals(Displayed, Sequence[Rival]):
    """A sequence of rivals, the hardest to rule out first. A slice is one too. `fit` is the model's, given data."""

    graph: Graph
    kind: str
    accuracy: float
    fit: Fit | None
    _rivals: tuple[Rival, ...]

    def __len__(self) -> int:
        return len(self._rivals)

    def __getitem__(self, index: Any) -> Any:
        return replace(self, _rivals=self._rivals[index]) if isinstance(index, slice) else self._rivals[index]

    @property
    def unresolved(self) -> "Rivals":
        """The rivals whose sample size exceeds that of the data."""
        if self.fit is None:
            raise ModelError("Only data have a sample size: call rivals with data.")
        return replace(self, _rivals=tuple(rival for rival in self._rivals if (rival.sample_size or 0) > self.fit.n))

    def to_frame(self, *, power: float | None = None, alpha: float = 0.05) -> "pandas.DataFrame":
        """A row for each rival. `power` adds the n at which `select` rejects it, which is slow: slice first."""
        import pandas

        frame = pandas.DataFrame([rival._facts() for rival in self._rivals])
        if power is not None:
            ranked = progress(self._rivals, "rivals")
            frame["n_for_power"] = [rival.distinguish().sample_size(power=power, alpha=alpha) for rival in ranked]
        return frame

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"{len(self):,} rival{'s' * (len(self) != 1)} among {self.kind.upper()}s")
        if not self._rivals:
            return
        orders = Counter(_cell(rival.order) for rival in self._rivals)
        yield Paragraph(", ".join(f"{count:,} of order {order}" for order, count in sorted(orders.items())) + ".")
        if self._rivals[0].kl is not None:
            yield Paragraph(f"Sample sizes are for an accuracy of {self.accuracy:g}.")
        if self.fit is not None:
            doubt = f", which fits poorly (p = {self.fit.p_value:.2g})" * (self.fit.p_value < 0.05)
            yield Paragraph(
                f"The truth is the fitted model{doubt}. "
                f"Rivals that need more than the {self.fit.n:,.0f} observations at hand: {len(self.unresolved):,}."
            )
        shown = [rival._cells() for rival in self._rivals[: _SHOWN if brief else _REPORTED]]
        yield Table([list(cells.values()) for cells in shown], list(shown[0]))
        if len(shown) < len(self):
            yield Paragraph(f"... and {len(self) - len(shown):,} more.")


def _contact(change: Change, space: Space) -> tuple[Any, Any]:
    """The order and the overlap: by Evans's theorems 4.2 and 4.5 and proposition 4.6 where they settle it."""
    if not change.new:
        return 1, False
    if not change.same_colliders:
        return 1 if isinstance(space, TableSpace) else 2, True
    comparison = compare(model_in(space, change.member), model_in(space, change.result()))
    return comparison.order, comparison.overlap


@cache
def _expected_gap(accuracy: float, surplus: int) -> float:
    """The 2 n KL at which the truth has the lower deviance, where the models are tangent but for `surplus` axes."""
    law = LimitLaw(np.zeros(1), np.ones(1), -surplus)
    return float(brentq(lambda gap: 1 - law.scaled(gap).cdf(0) - accuracy, 1e-20, 1e3 + 10 * surplus))


def _rank(rival: Rival) -> tuple[Any, ...]:
    order = rival.order.lower or 1 if isinstance(rival.order, Undecided) else rival.order
    return rival.kl or 0, -order, rival.overlap is False, len(rival._change.old)


def _model_of(graph: Graph, family: str | None, variables: Any, source: Any) -> Model:
    """The model of a graph's independences. The sample or the truth's space, if any, has the last word on levels."""
    levels = getattr(source, "levels", {}) if source else {v: k for v, k in graph.levels.items() if v in graph.observed}
    if family == "discrete" or (family is None and levels):
        return discrete(graph, levels=levels, variables=variables, markov="ordinary")
    return gaussian(graph, variables=variables, markov="ordinary")


def _start(graph: Graph, kind: str | None, changes: int) -> tuple[Graph, str]:
    """A member of the class, and the kind of its rivals."""
    start, most = graph.to_mag(), MAX_EDGES[changes]
    if len(start.edges) > most:
        raise LimitError(f"With changes={changes} a graph may have {most:,} edges, not {len(start.edges):,}.")
    kind = kind or ("dag" if graph.kind != "pag" and graph.observed == graph.nodes and start.is_dag() else "mag")
    if kind == "mag" and len(start.nodes) > MAX_NODES_OF_A_MAG:
        raise LimitError(f"Among MAGs a graph may have {MAX_NODES_OF_A_MAG} nodes, not {len(start.nodes):,}.")
    return start.cpdag().member() if kind == "dag" and not start.is_dag() else start, kind


def _true_point(model: Model, truth: Any) -> Point:
    is_parameters = (
        isinstance(truth, Mapping) and not isinstance(truth, Point) and all(isinstance(k, str) for k in truth)
    )
    return member(model, model.point(truth) if is_parameters else truth, "truth")


def rivals(
    model: Any,
    data: Any = None,
    *,
    truth: Any = None,
    covariance: Any = None,
    n: float | None = None,
    counts: Any = None,
    kind: str | None = None,
    changes: int = 2,
    whole_class: bool = True,
    accuracy: float = 0.95,
    family: str | None = None,
    variables: Iterable[Any] | None = None,
) -> Rivals:
    """Every other class that a member of a graph's class reaches by new marks on one or two edges, or by losing one.

    `model` is a DAG, a MAG, a class of them, or their Gaussian or discrete model. Alone, its rivals are ranked by order
    and overlap. With `truth` (a point, or parameters) or with data (whose fit is then the truth), they are ranked by KL
    divergence, each with the sample size at which the true model has the lower deviance with probability
    `accuracy`. `kind="mag"` gives a DAG rivals with hidden causes. `changes=1` changes one edge at a time, and
    `whole_class=False` only the graph given. `family` and `variables` are as for `audit`.

    >>> rivals("a -> b <- c", truth={"a -> b": 0.1, "c -> b": 0.3})
    3 rivals among DAGs
    2 of order 1, 1 of order 2.
    Sample sizes are for an accuracy of 0.95.
      change          order  overlap  KL         sample size
      b -> a          2      yes      0.0004089  13,233
      without a -> b  1      no       0.004975   1,088
      without c -> b  1      no       0.04309    126
    """
    one_of("kind", kind, None, "dag", "mag")
    one_of("whole_class", whole_class, True, False)
    one_of("changes", changes, 1, 2)
    one_of("family", family, None, "gaussian", "discrete")
    accuracy = checked_between(accuracy, "accuracy", 0.5, 1)
    graph = graph_of(model)
    start, kind = _start(graph, kind, changes)
    given = {"data": data, "covariance": covariance, "n": n, "counts": counts}
    has_data = any(value is not None for value in given.values())
    if has_data and truth is not None:
        raise DataError("Give truth= or data, not both: with data, the truth is the fitted model.")
    if isinstance(model, Model):
        require_no_options(model, family, variables)
    else:
        sample = read_for(model, graph, family, variables, **given) if has_data else None
        model, given = _model_of(graph, family, variables, sample or getattr(truth, "space", None)), {"data": sample}
    fit = model.fit(**given) if has_data else None
    known = Truth(fit.point) if fit else None if truth is None else Truth(_true_point(model, truth))
    neighbours, found = (DagNeighbours if kind == "dag" else MagNeighbours)(start, changes, whole_class), []
    for change in progress(neighbours, "rivals"):
        kl = size = None
        if known is not None:
            kl = known.divergence(change, kind == "dag")
            size = math.ceil(_expected_gap(accuracy, known.surplus(change)) / (2 * kl)) if kl else math.inf
        found.append(Rival(*_contact(change, model.space), kl, size, start, change, known))
    return Rivals(graph, kind, accuracy, fit, tuple(sorted(found, key=_rank)))
