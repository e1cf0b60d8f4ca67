"""The equations of Yule and Walker, which tell exactly whether autocorrelations are those of an ARMA(p, q) process.

Past lag q the autocorrelations follow the recurrence in phi, and filtering them by it leaves a moving average. Let
there be at least p + q lags. For a process whose least autoregression has order p0, the first p0 equations of that
order are regular (the corner method of Beguin, Gouriéroux and Monfort), and those of a lower order have no solution.
So any order whose first equations are regular, and whose others follow, gives that autoregression. If none does, there
is no such process.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...exact.echelon import row_reduce
from ...exact.numbers import QQ, Number, Rational
from .spectra import count_zeros, filtered, is_stationary, spectrum


def yule_walker(sequence: Sequence[Number], p: int, q: int) -> list[list[Number]]:
    """The equations (A | b) for phi, with a row for each lag past q. The sequence starts at lag 0."""
    return [[*(sequence[abs(k - i - 1)] for i in range(p)), sequence[k]] for k in range(q + 1, len(sequence))]


def missed(rows: Sequence[Sequence[Number]], phi: Sequence[Number]) -> Iterator[Number]:
    """By how much phi misses each equation."""
    return (total - sum(a * b for a, b in zip(row, phi, strict=True) if a) for *row, total in rows)


@dataclass(frozen=True)
class Recurrence:
    """An autoregression, and the autocovariances up to lag q that it leaves."""

    phi: list[Number]
    covariances: list[Number]

    def is_interior(self) -> bool:
        """Whether phi is stationary, and the spectral density is positive at every frequency."""
        return is_stationary(self.phi) and self.covariances[0] > 0 and not count_zeros(spectrum(self.covariances))


def recurrence_of(sequence: Sequence[Number], p: int, q: int) -> Recurrence | None:
    """The recurrence, of order p or else of the least order, that the first rational lags determine and all follow."""
    for order in (p, *range(p)):
        square = yule_walker(sequence[: q + order + 1], order, q)
        reduced = row_reduce([{j: value for j, value in enumerate(row) if value} for row in square], QQ)
        if list(reduced) != list(range(order)):
            continue
        phi = [Rational(row.get(order, 0)) for row in reduced.values()]
        if not any(missed(yule_walker(sequence, order, q), phi)):
            return Recurrence(phi, filtered(sequence, [1, *(-value for value in phi)], q))
        if order == p:
            break
    return None
