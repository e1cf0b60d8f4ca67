"""The tests of an audit: does any set separate two nodes, and does the set that does so hold a third?

One set S* among the candidates truly separates each missing edge. An audit errs only if it rejects S*: by its own
fit, or by `select` against S* with the middle node of a triple added or taken away. Neither test depends on the
given marks, so the guarantee holds for marks that were learned from the same data.
"""

import math
from collections.abc import Iterable
from functools import cache
from itertools import islice

import numpy as np

from ...graphs import Graph
from ...inference import select
from ...inference.samples import GaussianSample, TableSample
from ...models import Model, discrete, gaussian
from ..independence import Test, independence_tests, partial_covariances, strata
from ..inputs import Sample
from .marks import Marks, Triple
from .results import MissingEdge, TripleTest
from .separators import Separators

# The most candidates for the separator of one pair.
MAX_SEPARATORS = 4_096
NO_SEPARATOR = "no separator fits"
# In a larger table the angles between two models take seconds to find, and a separator's own test stands in.
_MOST_CELLS = 256
_FIRST_BATCH = 8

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


def _cells(sample: TableSample, triple: Triple, given: tuple[str, ...]) -> int:
    return math.prod(sample.levels[name] for name in triple) * len(np.unique(strata(sample, given)[0]))


def _reduced(sample: Sample, triple: Triple, given: tuple[str, ...]) -> tuple[Sample, dict[bool, Model]]:
    """The data on a triple, with the other variables of the separator regressed out or made one variable."""
    if isinstance(sample, GaussianSample):
        covariance = partial_covariances(sample, triple, [given])[0]
        return GaussianSample(("x", "b", "y"), covariance, sample.n, sample.adjusted + len(given)), _models(None)
    distinct, stratum = np.unique(strata(sample, given)[0], return_inverse=True)
    shape = (*(sample.levels[name] for name in triple), len(distinct))
    table = np.bincount(sample.cells(triple) * len(distinct) + stratum, sample.counts, math.prod(shape))
    table = table.reshape(shape if len(distinct) > 1 else shape[:3])
    levels = dict(zip("xbys", table.shape, strict=False))
    return TableSample(levels, np.argwhere(table), table[table > 0]), _models(table.shape)


class Tester:
    """`alpha` is the level of the whole audit. A set is rejected if its own p-value is at most `fit_level`."""

    def __init__(self, sample: Sample, separators: Separators, alpha: float, fit_level: float) -> None:
        self.sample, self.separators, self.alpha, self.fit_level = sample, separators, alpha, fit_level
        self._position = {name: i for i, name in enumerate(sample.variables)}
        self._fits: dict[frozenset[str], dict[Given, Test]] = {}
        self._selections: dict[tuple[Triple, Given], Test] = {}

    def _in_order(self, given: Given) -> tuple[str, ...]:
        return tuple(sorted(given, key=self._position.__getitem__))

    def fits(self, x: str, y: str, sets: Iterable[Given]) -> dict[Given, Test]:
        known, sets = self._fits.setdefault(frozenset((x, y)), {}), list(sets)
        new = [given for given in sets if given not in known]
        known.update(zip(new, independence_tests(self.sample, x, y, list(map(self._in_order, new))), strict=True))
        return {given: known[given] for given in sets}

    def separation(self, x: str, y: str, marks: Marks, level: float) -> MissingEdge:
        """Try candidates, in growing batches, until one has a p-value above `level`."""
        candidates, tried = self.separators.candidates(x, y, marks), 0
        best, p_value = Given(), 0.0
        while p_value <= level and (batch := list(islice(candidates, max(tried, _FIRST_BATCH)))):
            if tried >= MAX_SEPARATORS:
                return MissingEdge(x, y, None, self._in_order(best), p_value)
            tried += len(batch)
            for given, test in self.fits(x, y, batch).items():
                if test.p_value > p_value:
                    best, p_value = given, test.p_value
        return MissingEdge(x, y, p_value > level, self._in_order(best), p_value)

    def _against(self, triple: Triple, given: Given, level: float) -> Test:
        """The test against a separator, where its rival differs in the middle node."""
        x, b, y = triple
        own, rival = self.fits(x, y, (given, given ^ {b})).values()
        if (excess := own.statistic - rival.statistic) <= 0:
            return Test(excess, 1.0)
        if (triple, given) not in self._selections:
            rest = self._in_order(given - {b})
            if isinstance(self.sample, TableSample) and _cells(self.sample, triple, rest) > _MOST_CELLS:
                return Test(excess, own.p_value)
            sample, models = _reduced(self.sample, triple, rest)
            result = select(models[b in given], models[b not in given], sample, alpha=level)
            self._selections[triple, given] = Test(result.statistic, result.p_values[1])
        return self._selections[triple, given]

    def _defence(self, triple: Triple, sets: list[Given], level: float) -> Test:
        """The test against the set that stands best. The likeliest are tried first, and only until one stands."""
        x, b, y = triple
        fits, tests = self.fits(x, y, [*sets, *(given ^ {b} for given in sets)]), []
        for given in sorted(sets, key=lambda given: fits[given].statistic - fits[given ^ {b}].statistic):
            tests.append(self._against(triple, given, level))
            if tests[-1].p_value > level:
                break
        return max(tests, key=lambda test: test.p_value)

    def triple(self, triple: Triple, marks: Marks, level: float) -> TripleTest:
        x, b, y = triple
        candidates = list(islice(self.separators.candidates(x, y, marks), MAX_SEPARATORS + 1))
        if len(candidates) > MAX_SEPARATORS:
            return TripleTest(x, b, y, None, None, None, "too many possible separators")
        fits = self.fits(x, y, candidates)
        # The sets that fit, by whether they make b a collider.
        sides: dict[bool, list[Given]] = {}
        for given in candidates:
            if fits[given].p_value > self.fit_level:
                sides.setdefault(b not in given, []).append(given)
        if len(sides) == 2:
            defences = {collider: self._defence(triple, sets, level) for collider, sets in sides.items()}
            standing = [collider for collider, test in defences.items() if test.p_value > level]
            result = TripleTest(x, b, y, None, *min(defences.values(), key=lambda test: test.p_value), "")
        else:
            standing, result = list(sides), TripleTest(x, b, y, None, None, None, "no separator fits otherwise")
        if len(standing) != 1:
            return result if standing else result._replace(note=NO_SEPARATOR)
        # An edge between x and y that another path nearly cancels looks like this. To abstain is never an error.
        if standing[0] and max(fits[given].p_value for given in sides[True]) <= self.alpha:
            return result._replace(note="its separator fits poorly")
        return result._replace(collider=standing[0])
