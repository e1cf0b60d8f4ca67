"""The tangent cone of an ARMA model where roots cancel.

Let the point be the process of least orders (p0, q0), with autoregressive polynomial F and a positive spectral
density. Its autoregressions of order p are exactly F G, for the stationary G of degree m = min(p - p0, q - q0). The
equations of Yule and Walker are linear in the autoregression and have full rank in the autocorrelations, so the
directions of the model are those that their derivative allows at some F G. Limits add the G with roots on the circle.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from ...answers import Evidence
from ...exact.numbers import Number
from ..charts import LiftedCone


def cancelling_cone(p: int, q: int, phi: Sequence[Number], sequence: Sequence[Number], common: int) -> LiftedCone:
    """The cone at the autocorrelations `sequence`, from lag 0, of least autoregression `phi`; `common` is m.

    The hidden numbers are the partial autocorrelations of G, and then the change in the autoregression.
    """
    method = "the derivative of the equations of Yule and Walker, over every common factor that is stationary"
    return LiftedCone(
        Evidence(method), common + p, partial(_equations, q, phi, sequence, common), partial(_box, common)
    )


def _box(common: int, hidden: Sequence[Number]) -> list[Number]:
    return [1 + side * value for value in hidden[:common] for side in (1, -1)]


def _equations(
    q: int,
    phi: Sequence[Number],
    sequence: Sequence[Number],
    common: int,
    direction: Sequence[Number],
    hidden: Sequence[Number],
) -> Iterator[Number]:
    factor: list[Number] = [1]
    for reflection in hidden[:common]:
        factor = [a - reflection * b for a, b in zip([*factor, 0], [0, *reversed(factor)], strict=True)]
    own, moved = [1, *(-value for value in phi)], [0, *direction]
    for lag in range(q + 1, len(sequence)):
        filtered = sum(moved[abs(lag - i - j)] * a * b for i, a in enumerate(own) for j, b in enumerate(factor))
        yield filtered - sum(change * sequence[abs(lag - i)] for i, change in enumerate(hidden[common:], 1))
