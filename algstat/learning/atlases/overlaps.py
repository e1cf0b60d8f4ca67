"""Whether two graph models overlap at complete independence, proved for many pairs at once.

The coordinates are indexed by sets K of nodes: pairs for Gaussians, and all sets of two or more for binary variables.
The statement i ⊥ j | C gives an equation for each K from {i, j} up to the *margin* {i, j} ∪ C, whose linear part is
the coordinate K. So one equation for each forbidden K defines a manifold N that holds the intersection of the models
and has their common tangent space. They overlap exactly when some other equation of theirs fails on N.

1. Equations for one K in two margins differ by a known quadratic form. If it is not zero on N, the models overlap.
2. If the models share a margin for each K that both forbid, no other equation is left, and they do not.
3. Otherwise find a point of N among the 2-adic integers, where machine arithmetic is exact modulo 2^64. An equation
   that fails there is not zero as a power series on N, so the models overlap.
4. If none fails, take all the statements that hold at the point. If they leave, modulo multiples of themselves that
   vanish at independence, one equation for each K, then by Nakayama's lemma they all hold on N: no overlap.

Both verdicts are proofs. Chance decides only whether one is found.
"""

from functools import cache
from itertools import permutations

import numpy as np

from ...graphs.ancestral import bits
from .classes import statements_on

OVERLAP, NO_OVERLAP, OPEN = 1, 0, -1
# Free coordinates are multiples of 2^step, which shows terms of degree below 64 / step, and takes as many iterations.
_STEPS = (4, 1, 1)


def _words(rows: np.ndarray) -> np.ndarray:
    """Rows of booleans as rows of 64-bit words."""
    packed = np.packbits(rows, axis=1)
    return np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))).view(np.uint64)


class Overlaps:
    """The tests for one family on n nodes. `holds` has a row for each class or pair, a column for each statement."""

    def __init__(self, n: int, family: str) -> None:
        self.statements = statements = statements_on(n)
        self.is_gaussian = family == "gaussian"
        self.sets = [k for k in range(2**n) if k.bit_count() == 2 or (k.bit_count() > 2 and not self.is_gaussian)]
        self.margins = np.array([c | 1 << i | 1 << j for i, j, c in statements.all], np.uint64)
        self.equations = [(s, k) for s in range(len(statements.all)) for k in self.sets if statements.forbids[s, k]]
        self.rules = []
        for i, j, k in permutations(range(n), 3):
            for c in (c for c in range(2**n) if not c & (1 << i | 1 << j | 1 << k)):
                ij, ij_k = statements.index[i, j, c], statements.index[i, j, c | 1 << k]
                ik, ik_j = statements.index[i, k, c], statements.index[i, k, c | 1 << j]
                # Contraction, intersection and, for Gaussians, composition.
                self.rules += [(ij, ik_j, ik), (ij, ik_j, ij_k), (ij_k, ik_j, ij), *[(ij, ik, ij_k)] * self.is_gaussian]

    def summary(self, holds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each class: the products λ_A λ_B that could enter the equation for A △ B; those that do; and margins."""
        forbids = self.statements.forbids
        forbidden = holds @ forbids
        possible, present, margins = [np.zeros(len(holds), bool)], [np.zeros(len(holds), bool)], []
        for k in self.sets:
            relevant, own = holds[:, forbids[:, k]], self.margins[forbids[:, k]]
            margins.append(np.bitwise_or.reduce(relevant * (np.uint64(1) << own), axis=1))
            margin = own[relevant.argmax(axis=1)]
            for a in range(2**self.statements.n):
                b = a ^ k
                if a < b and a & b and (not self.is_gaussian or a.bit_count() == b.bit_count() == 2):
                    possible.append(forbidden[:, k] & ~forbidden[:, a] & ~forbidden[:, b])
                    present.append((a & b) & ~margin != 0)
        return _words(np.transpose(possible)).T, _words(np.transpose(present)).T, np.array(margins)

    def screen(self, holds: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The verdicts of tests 1 and 2 on pairs of rows."""
        possible, present, margins = self.summary(holds)
        verdicts = np.full(len(first), NO_OVERLAP, np.int8)
        for row in margins:
            a, b = row[first], row[second]
            verdicts[(a != 0) & (b != 0) & (a & b == 0)] = OPEN
        for could, does in zip(possible, present, strict=True):
            verdicts[could[first] & could[second] & (does[first] ^ does[second]) != 0] = OVERLAP
        return verdicts

    def intersections(self, holds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The distinct rows once their consequences are added, and which of them each row became."""
        columns, before = [int.from_bytes(column.tobytes()) for column in np.packbits(holds.T, axis=1)], None
        while columns != before:
            before = columns.copy()
            for premise, other, consequence in self.rules:
                columns[consequence] |= columns[premise] & columns[other]
        packed = np.array([np.frombuffer(column.to_bytes((len(holds) + 7) // 8), np.uint8) for column in columns])
        closed = np.unpackbits(packed, axis=1, count=len(holds)).T.view(bool)
        words = _words(closed)
        _, distinct, inverse = np.unique(
            words.view(f"V{words[0].nbytes}")[:, 0], return_index=True, return_inverse=True
        )
        return closed[distinct], inverse

    def _values(self, x: np.ndarray) -> np.ndarray:
        """Each equation at the correlations, or the moments of signs, x[K]; x[0] is one."""

        @cache
        def minor(rows: tuple[int, ...], columns: tuple[int, ...]) -> np.ndarray:
            if not rows:
                return x[0]
            total = np.zeros_like(x[0])
            for place, column in enumerate(columns):
                term = x[1 << rows[0] ^ 1 << column] * minor(rows[1:], columns[:place] + columns[place + 1 :])
                total = total - term if place % 2 else total + term
            return total

        values = np.zeros((len(self.equations), x.shape[1]), np.uint64)
        for row, (s, k) in zip(values, self.equations, strict=True):
            i, j, given = self.statements.all[s]
            if self.is_gaussian:
                row += minor((i, *bits(given)), (j, *bits(given)))
                continue
            # A Fourier coefficient of p(i, j, C) p(C) - p(i, C) p(j, C).
            for d in (d for d in range(given + 1) if not d & ~given):
                row += x[1 << i | 1 << j | d] * x[d ^ (k & given)] - x[1 << i | d] * x[1 << j | d ^ (k & given)]
        minor.cache_clear()
        return values

    def _true_at_a_point(self, holds: np.ndarray, step: int, rng: np.random.Generator) -> np.ndarray:
        """The statements that hold at a random 2-adic point of N."""
        statement, leading = np.transpose(self.equations)
        available = holds.T[statement]
        chosen = np.array([(available & (leading == k)[:, None]).argmax(axis=0) for k in self.sets])
        bound = np.take_along_axis(available, chosen, 0) & (leading[chosen] == np.array(self.sets)[:, None])
        x = rng.integers(2**64, size=(2**self.statements.n, len(holds)), dtype=np.uint64) << np.uint64(step)
        x[0] = 1
        for _ in range(64 // step):
            x[self.sets] -= np.take_along_axis(self._values(x), chosen, 0) * bound
        vanishes = self._values(x) == 0
        return np.transpose([vanishes[statement == s].all(axis=0) for s in range(holds.shape[1])])

    def _is_manifold(self, holds: np.ndarray) -> np.ndarray:
        """Test 4. Adding v to a margin M leaves the equation for K alone where v ⊥ u | M - u for some u in K."""
        statements, columns = self.statements, np.ascontiguousarray(holds.T)
        proved = np.ones(len(holds), bool)
        for k in self.sets:
            margins = [m for m in range(2**statements.n) if m & k == k]
            needed = np.array([columns[statements.forbids[:, k] & (self.margins == m)].any(axis=0) for m in margins])
            links = [
                (
                    place,
                    margins.index(m | 1 << v),
                    columns[[statements.index[u, v, m ^ 1 << u] for u in bits(k)]].any(0),
                )
                for place, m in enumerate(margins)
                for v in range(statements.n)
                if not m >> v & 1
            ]
            reached = needed & (needed.cumsum(axis=0) == 1)
            for _ in margins:
                for lower, upper, linked in links:
                    reached[[lower, upper]] |= linked & (reached[lower] | reached[upper])
            proved &= (reached | ~needed).all(axis=0)
        return proved

    def settle(self, holds: np.ndarray) -> np.ndarray:
        """The verdicts of tests 3 and 4, on the statements of both models of each pair."""
        verdicts, rng = np.full(len(holds), OPEN, np.int8), np.random.default_rng(0)
        for step in _STEPS:
            if len(left := np.flatnonzero(verdicts == OPEN)):
                true = self._true_at_a_point(holds[left], step, rng)
                forbids = self.statements.forbids[:, self.sets]
                same_tangents = (true @ forbids == holds[left] @ forbids).all(axis=1)
                verdicts[left[same_tangents & self._is_manifold(true)]] = NO_OVERLAP
                verdicts[left[(holds[left] & ~true).any(axis=1)]] = OVERLAP
        return verdicts
