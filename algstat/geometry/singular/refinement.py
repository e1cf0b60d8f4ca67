"""Further identities for a class of arcs in which leading terms cancel. Each is exact, so none can lose an arc."""

from collections.abc import Sequence
from itertools import combinations
from math import lcm

from ...exact.real_polynomials import Polynomial
from .leading import ArcClass
from .tropical import Tropical

MAX_REDUCTIONS = 60


def refine(problem: Tropical, found: ArcClass) -> bool:
    """Add identities that say what is left where leading terms cancel. False if none is new."""
    orders = found.orders[: problem.piece.ring.size]
    scale = lcm(*(int(order.q) for order in orders if order is not None))
    finite = [0 if order is None else int(order * scale) for order in orders]
    cancelled = [problem.functions[index] for index in found.cancelled]
    endless = 1 + 4 * max(map(abs, finite)) * max((function.degree for function in cancelled), default=0)
    weights = [endless if order is None else weight for order, weight in zip(orders, finite, strict=True)]
    before = len(problem.identities)
    for step in _reduce_by_equations, _expand_repeated, _relate_pairs, _expand:
        step(problem, cancelled, weights)
        if len(problem.identities) > before:
            return True
    return False


def _reduced(problem: Tropical, rest: Polynomial, divisors: Sequence[Polynomial], weights: list[int]) -> Polynomial:
    """A polynomial less multiples of the divisors, until theirs do not cancel its leading form."""
    initials = [divisor.initial(weights) for divisor in divisors]
    longest = 3 * (len(rest) + sum(map(len, divisors))) + 20
    for _ in range(MAX_REDUCTIONS):
        problem.work.spend(1e-4 + 5e-6 * len(rest))
        leading, trial = rest.initial(weights), rest
        for divisor, initial in zip(divisors, initials, strict=True):
            quotient, leading = divmod(leading, initial)
            trial -= quotient * divisor
        if leading or not rest or len(trial) > longest:
            break
        rest = trial
    return rest


def _reduce_by_equations(problem: Tropical, cancelled: list[Polynomial], weights: list[int]) -> None:
    equations = [*problem.piece.equations, *(problem.piece.ideal.basis if problem.piece.ideal else ())]
    for function in cancelled:
        others = [equation for equation in equations if equation.monic() != function]
        if (rest := _reduced(problem, function, others, weights)) != function:
            problem.relate([function], [-rest])


def _relate_pairs(problem: Tropical, cancelled: list[Polynomial], weights: list[int]) -> None:
    initials = {function: function.initial(weights) for function in cancelled}
    for low, high in combinations(sorted(cancelled, key=lambda function: initials[function].degree), 2):
        problem.work.spend(1e-4)
        if len((common := initials[low].gcd(initials[high])).terms) > 1:
            scale = initials[low] // common
            rest = _reduced(problem, scale * high, [low], weights)
            problem.relate([scale, high], [(rest - scale * high) // low, low], [-rest])


def _expand_repeated(problem: Tropical, cancelled: list[Polynomial], weights: list[int]) -> None:
    for function in cancelled:
        if any(power > 1 and len(factor.terms) > 1 for factor, power in function.initial(weights).factors[1]):
            _expand(problem, [function], weights)


def _expand(problem: Tropical, cancelled: list[Polynomial], weights: list[int]) -> None:
    """Write each function in powers of the most repeated factor of its leading form."""
    for function in cancelled:
        factors = [item for item in function.initial(weights).factors[1] if len(item[0].terms) > 1]
        if not factors:
            continue
        base, power = max(factors, key=lambda item: item[1])
        rest, summands = function, [[-function]]
        for times in range(power):
            rest, digit = divmod(rest, base)
            summands.append([digit, *[base] * times])
        problem.relate(*summands, [rest, *[base] * power])
        problem.relate([-function], [function.initial(weights)], [function - function.initial(weights)])
