"""The tests of an audit: does any set separate two nodes, and does the set that does so hold a third?

One set S* among the candidates truly separates each missing edge. An audit errs only if it rejects S*: by its own
fit, or by `select` against S* with the middle node of a triple added or taken away. Neither test depends on the
given marks, so the guarantee holds for marks that were learned from the same data.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

import numpy as np

from ...graphs import Graph
from ...inference import select
from ...inference.samples import GaussianSample, TableSample
from ...models import Model, discrete, gaussian
from ..independence import independence_tests, partial_covariances, strata
from ..inputs import Sample
from .marks import Marks, Triple
from .results import MissingEdge, TripleTest
from .separators import Separators

# The most candidates for the separator of one pair.
MAX_SEPARATORS = 4_096
NO_SEPARATOR = "no separator fits"
# In a larger table the angles between two models take seconds to find, and a separator's own test stands in.
_MOST_CELLS = 256

Given = frozenset[str]


@cache
def _models(levels: tuple[int, ...] | None) -> dict[bool, Model]:
    """Whether b is a collider between x and y, within the strata s where there are levels for them."""
    names = ["x", "b", "y", "s"][: len(levels or "xby")]
    strata = "; s -> x; s -> b; s -> y" * (len(names) > 3)
    graphs = {True: Graph("x -> b <- y" + strata), False: Graph("x -> b -> y" + strata)}
    return {
        collider: discrete(graph, variables=names, levels=levels) if levels else gaussian(graph, variables=names)
        for collider, graph in graphs.items()
    }


def _reduced(sample: Sample, triple: Triple, given: tuple[str, ...]) -> tuple[Sample, dict[bool, Model]]:
    """The data on a triple, with the other variables of the separator regressed out or made one variable."""
    if isinstance(sample, GaussianSample):
        covariance = partial_covariances(sample, triple, [given])[0]
        return GaussianSample(("x", "b", "y"), covariance, sample.n, sample.adjusted + len(given)), _models(None)
    distinct, stratum = np.unique(strata(sample, given)[0], return_inverse=True)
    shape = (*(sample.levels[name] for name in triple), len(distinct))
    table = np.bincount(sample.cells(triple) * len(distinct) + stratum, sample.counts, math.prod(shape))
    table = table.reshape(shape if len(distinct) > 1 else shape[:3])
    return TableSample(dict(zip("xbys", table.shape, strict=False)), np.argwhere(table), table[table > 0]), _models(
        table.shape
    )


class Tester:
    """A set is rejected if its own p-value is at most `fit_level`."""

    def __init__(self, sample: Sample, separators: Separators, fit_level: float) -> None:
        self.sample, self.separators, self.fit_level = sample, separators, fit_level
        self._fits: dict[frozenset[str], dict[Given, tuple[float, float]]] = {}
        self._selections: dict[tuple[Triple, Given], tuple[float, float]] = {}

    def _in_order(self, given: Given) -> tuple[str, ...]:
        return tuple(name for name in self.sample.variables if name in given)

    def fits(self, x: str, y: str, sets: Iterable[Given]) -> dict[Given, tuple[float, float]]:
        """The deviance and the p-value of each set."""
        known, sets = self._fits.setdefault(frozenset((x, y)), {}), list(sets)
        new = [given for given in sets if given not in known]
        known.update(zip(new, independence_tests(self.sample, x, y, list(map(self._in_order, new))), strict=True))
        return {given: known[given] for given in sets}

    def separation(self, x: str, y: str, marks: Marks, level: float) -> MissingEdge:
        """Try candidates, in growing batches, until one has a p-value above `level`."""
        candidates, best, tried = self.separators.candidates(x, y, marks), (0.0, frozenset[str]()), 0
        while batch := list(islice(candidates, max(tried, 8))):
            if tried >= MAX_SEPARATORS:
                return MissingEdge(x, y, None, self._in_order(best[1]), best[0])
            tried += len(batch)
            best = max(
                [best, *((p, given) for given, (_, p) in self.fits(x, y, batch).items())], key=lambda pair: pair[0]
            )
            if best[0] > level:
                break
        return MissingEdge(x, y, best[0] > level, self._in_order(best[1]), best[0])

    def _against(self, triple: Triple, given: Given, level: float) -> tuple[float, float]:
        """The statistic and the p-value against a separator, where its rival differs in the middle node."""
        x, b, y = triple
        (deviance, p_value), (other, _) = self.fits(x, y, (given, given ^ {b})).values()
        if deviance <= other:
            return deviance - other, 1.0
        if (triple, given) not in self._selections:
            sample, models = _reduced(self.sample, triple, self._in_order(given - {b}))
            if isinstance(sample, TableSample) and math.prod(sample.levels.values()) > _MOST_CELLS:
                return deviance - other, p_value
            result = select(models[b in given], models[b not in given], sample, alpha=level)
            self._selections[triple, given] = result.statistic, result.p_values[1]
        return self._selections[triple, given]

    def triple(self, triple: Triple, marks: Marks, level: float) -> TripleTest:
        x, b, y = triple
        candidates = list(islice(self.separators.candidates(x, y, marks), MAX_SEPARATORS + 1))
        if len(candidates) > MAX_SEPARATORS:
            return TripleTest(x, b, y, None, None, None, "too many possible separators")
        fitting = {
            given: deviance for given, (deviance, p) in self.fits(x, y, candidates).items() if p > self.fit_level
        }
        sides = {collider: [given for given in fitting if (b not in given) == collider] for collider in (True, False)}
        if not fitting:
            return TripleTest(x, b, y, None, None, None, NO_SEPARATOR)
        if not all(sides.values()):
            return TripleTest(x, b, y, bool(sides[True]), None, None, "no separator fits otherwise")
        rivals = self.fits(x, y, (given ^ {b} for given in fitting))

        def defences(sets: list[Given]) -> Iterator[tuple[float, float]]:
            """The likeliest sets first, and only until one stands."""
            for given in sorted(sets, key=lambda given: fitting[given] - rivals[given ^ {b}][0]):
                yield (result := self._against(triple, given, level))
                if result[1] > level:
                    return

        best = {collider: max(defences(sets), key=lambda result: result[1]) for collider, sets in sides.items()}
        standing = [collider for collider in best if best[collider][1] > level]
        statistic, p_value = min(best.values(), key=lambda result: result[1])
        verdict = standing[0] if len(standing) == 1 else None
        return TripleTest(x, b, y, verdict, statistic, p_value, "" if standing else NO_SEPARATOR)
