"""The equations of Yule and Walker, which tell exactly whether autocorrelations are those of an ARMA(p, q) process.

Past lag q the autocorrelations follow the recurrence in phi, and filtering them by it leaves a moving average. Let
there be at least p + q lags. For a process whose least autoregression has order p0, the equations of that order have
full rank (Beguin, Gouriéroux and Monfort, 1980), and those of a lower order have no solution. So any order whose
equations have just one solution gives that autoregression; and if no order has, there is no such process.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ...exact.dense import Pivots, find_pivots, schur_complement, solve_augmented
from ...exact.numbers import Number
from .spectra import filtered, is_stationary, spectrum


def yule_walker(sequence: Sequence[Number], p: int, q: int) -> list[list[Number]]:
    """The equations (A | b) for phi, with a row for each lag past q. The sequence starts at lag 0."""
    return [[*(sequence[abs(k - i - 1)] for i in range(p)), sequence[k]] for k in range(q + 1, len(sequence))]


@dataclass(frozen=True)
class Recurrence:
    """An autoregression, the pivots that gave it, and the autocovariances up to lag q that it leaves."""

    phi: list[Number]
    pivots: Pivots
    covariances: list[Number]

    def is_interior(self) -> bool:
        """Whether phi is stationary, and the spectral density is positive at every frequency."""
        return is_stationary(self.phi) and self.covariances[0] > 0 and not spectrum(self.covariances).count_roots(-1, 1)


def recurrence_of(sequence: Sequence[Number], p: int, q: int) -> Recurrence | None:
    """The recurrence, of order p or else of the least order, that alone gives the exact lags past q."""
    for order in (p, *range(p)):
        rows = yule_walker(sequence, order, q)
        if len(pivots := find_pivots([row[:-1] for row in rows])) < order:
            continue
        if not any(schur_complement(rows, pivots)):
            phi = solve_augmented([rows[row] for row, _ in pivots])
            return Recurrence(phi, pivots, filtered(sequence, [1, *(-value for value in phi)], q))
        if order == p:
            break
    return None
