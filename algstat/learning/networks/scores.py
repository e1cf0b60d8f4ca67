"""The evidence that discrete data give for a graph. It needs small margins only, and no joint table.

The prior on the table is Dirichlet, centred on independence with the observed margins, with a *prior size* α. Near
its centre it gives each interaction an independent normal law of variance 1 / α, so α measures how weak the effects
are, and is chosen to suit the data. The log marginal likelihood of a DAG is a signed sum of those of margins (the BDe
score). For a MAG the sum over heads and tails is an approximation to it.

A set of variables is the bits of an integer.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import gammaln

from ...errors import LimitError
from ...graphs import Graph
from ...graphs.ancestral import bits
from ...inference.samples import TableSample
from ..independence import strata
from ..kronecker import Kronecker, contrasts, outer
from .heads import signed_margins

# The levels of all the variables together, and those times the distinct rows.
MAX_LEVELS = 2_000
MAX_INDICATORS = 50_000_000
_EXACT_IN_SINGLES = 2**24
# Prior sizes run from 1 to this share of the sample size: weaker effects cannot be told from none.
_LARGEST_PRIOR = 0.1
# The prior size is halved this often from the likeliest, and an edge costs this many times the logarithm of the number
# of variables. Both were chosen on random networks of 5 and 10 nodes, where nearby values did about as well.
_HALVINGS = 4
_EDGE_COST = 0.7


def _cell_evidence(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Each cell's term in the logarithm of a Dirichlet integral. That of an empty cell is zero."""
    terms, seen = np.zeros(counts.shape), counts > 0
    terms[seen] = gammaln(prior[seen] + counts[seen]) - gammaln(prior[seen])
    return terms


@lru_cache(16)
def _by_set(shape: tuple[int, ...]) -> Kronecker:
    """Sums the entries of a table by the set of axes on which their index is not zero."""
    return Kronecker([np.array([np.arange(k) == 0, np.arange(k) > 0], float) for k in shape])


def subset_sums(values: np.ndarray) -> np.ndarray:
    """For each set, the sum of the values of its subsets."""
    sums = values.copy()
    for bit in range(len(values).bit_length() - 1):
        halves = sums.reshape(-1, 2, 2**bit)
        halves[:, 1] += halves[:, 0]
    return sums


class Scores:
    """Scores of graphs whose nodes are the sample's variables, in order. Each of their levels must occur."""

    def __init__(self, sample: TableSample) -> None:
        self.sample, self.n, self.levels = sample, sample.n, list(sample.levels.values())
        if sum(self.levels) > MAX_LEVELS or len(sample.counts) * sum(self.levels) > MAX_INDICATORS:
            raise LimitError(
                f"The variables have {sum(self.levels):,} levels in all, in {len(sample.counts):,} distinct rows. The "
                f"limits are {MAX_LEVELS:,} levels, and {MAX_INDICATORS:,} for levels times rows. Use fewer of either."
            )
        # The levels of all the variables are numbered in one sequence.
        self._starts = np.cumsum([0, *self.levels[:-1]])
        self._weights = sample.counts.astype(np.float32 if self.n < _EXACT_IN_SINGLES else float)
        self._indicators = np.zeros((len(sample.counts), sum(self.levels)), self._weights.dtype)
        np.put_along_axis(self._indicators, sample.rows + self._starts, 1, axis=1)
        self._shares = np.concatenate([np.bincount(column, sample.counts) for column in sample.rows.T]) / self.n
        self.edge_cost = _EDGE_COST * math.log(len(self.levels))
        # A smaller difference between two scores may be rounding.
        self.rounding = 1e-6 + 1e-15 * self.n * math.log(self.n)
        self._prior_sizes = 2.0 ** np.arange(math.log2(max(_LARGEST_PRIOR * self.n, 2)))
        self._margins: dict[int, np.ndarray] = {}
        self._chosen = max(self._likeliest_for_pairs() - _HALVINGS, 0)

    @property
    def _prior_size(self) -> float:
        return self._prior_sizes[self._chosen]

    def _likeliest_for_pairs(self) -> int:
        """Of every other prior size, that with the most evidence for each variable given its best partner, or none."""
        counts = (self._indicators.T * self._weights) @ self._indicators
        totals = {}
        for place, size in list(enumerate(self._prior_sizes))[::2]:
            cells = _cell_evidence(counts, size * np.outer(self._shares, self._shares))
            pairs = np.add.reduceat(np.add.reduceat(cells, self._starts), self._starts, axis=1)
            singles = np.add.reduceat(_cell_evidence(counts.diagonal(), size * self._shares), self._starts)
            given_partner = pairs - singles[:, None]
            np.fill_diagonal(given_partner, singles - math.lgamma(size + self.n) + math.lgamma(size))
            totals[place] = given_partner.max(axis=0).sum()
        return max(totals, key=totals.__getitem__)

    def _cells(self, mask: int) -> tuple[np.ndarray, np.ndarray]:
        """The cell of each row in a margin, and the share of each occupied cell under independence."""
        axes, names = list(bits(mask)), self.sample.variables
        labels, count = strata(self.sample, [names[axis] for axis in axes])
        example = np.zeros(count, int)
        example[labels] = np.arange(len(labels))
        return labels, self._shares[self.sample.rows[example[:, None], axes] + self._starts[axes]].prod(axis=1)

    def _by_prior_size(self, mask: int) -> np.ndarray:
        if mask not in self._margins:
            labels, centre = self._cells(mask)
            counts = np.bincount(labels, self.sample.counts, len(centre))
            prior = self._prior_sizes[:, None] * centre[counts > 0]
            self._margins[mask] = (gammaln(prior + counts[counts > 0]) - gammaln(prior)).sum(axis=1)
        return self._margins[mask]

    def margin(self, mask: int) -> float:
        return float(self._by_prior_size(mask)[self._chosen])

    def wider_margins(self, mask: int) -> np.ndarray:
        """The evidence of a margin with one variable more, for each variable."""
        from scipy.sparse import csc_array

        labels, centre = self._cells(mask)
        by_cell = csc_array((self._weights, labels, np.arange(len(labels) + 1)), (len(centre), len(labels)))
        cells = _cell_evidence(by_cell @ self._indicators, self._prior_size * np.outer(centre, self._shares))
        return np.add.reduceat(cells.sum(axis=0), self._starts)

    def by_prior_size(self, mag: Graph) -> np.ndarray:
        """The log posterior of a graph, up to a constant, at each prior size."""
        signs = {mask: sign for mask, sign in signed_margins(mag).items() if sign}
        evidence = np.array(list(signs.values())) @ [self._by_prior_size(mask) for mask in signs]
        return evidence - self.edge_cost * len(mag.edges)

    def __call__(self, mag: Graph) -> float:
        return float(self.by_prior_size(mag)[self._chosen])

    def calibrate(self, mag: Graph) -> bool:
        """Suit the prior size to a graph, and say whether it did. A factor of two makes little difference."""
        suited = max(int(self.by_prior_size(mag).argmax()) - _HALVINGS, 0)
        if changed := abs(suited - self._chosen) > 1:
            self._chosen = suited
        return changed

    def _joint(self) -> tuple[np.ndarray, list[np.ndarray]]:
        """The joint table and the shares of each axis. The first variable, the lowest bit, is the last axis."""
        return self.sample.margin(self.sample.variables[::-1]) * self.n, np.split(self._shares, self._starts[1:])[::-1]

    def all_margins(self) -> np.ndarray:
        """The evidence of every margin. Each axis gains a level for its sum, so that one table holds them all."""
        table, shares = self._joint()
        counts = Kronecker([np.vstack([np.ones(k), np.eye(k)]) for k in table.shape])(table)
        prior = self._prior_size * outer([np.append(1, axis) for axis in shares])
        return _by_set(tuple(k + 1 for k in table.shape))(_cell_evidence(counts, prior))

    def additivity(self) -> np.ndarray:
        """For each set of three variables or more, the gain in evidence if its interaction is as likely absent as not.

        It comes from the normal law of the table's contrasts near independence.
        """
        table, shares = self._joint()
        by_set = _by_set(table.shape)
        squares = by_set(Kronecker([contrasts(axis) for axis in shares]).transposed(table) ** 2) / self.n
        for_presence = (squares - by_set(np.ones(table.size)) * math.log1p(self.n / self._prior_size)) / 2
        return (np.logaddexp(0, -for_presence) - math.log(2)) * (np.bitwise_count(np.arange(len(squares))) > 2)
