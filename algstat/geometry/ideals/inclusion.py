"""Whether one model lies in another everywhere: as sets, or after taking Zariski closures."""

import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import sympy

from ...answers import Answer, Evidence, Undecided
from ...budget import DEFAULT_SECONDS, Budget
from ...errors import AlgstatError
from ...exact.enclosures import nearby_rational
from ...exact.fractions import PolynomialFraction
from ...exact.number_fields import as_sympy
from ...exact.numbers import NoSquareRoot, Number, Rational, to_sympy
from ...exact.polynomials import PolynomialRing, evaluate
from ...models import Model, Point
from ...models.base import admissible_point
from ...models.combined import Intersection, Union
from ...models.embedded import in_one_space
from ...models.image import ImageModel
from ..membership import GENERIC_ERROR, membership
from ..singular.conditions import NOT_NEGATIVE, NOT_ZERO, POSITIVE, ZERO, System, no_fixed_sign, support
from ..singular.projection import project
from ..singular.solver import STOPS, Unsettled, Work
from .conditions import Sign, as_system, positive_in, real_solution
from .ideal import UnfinishedIdeal
from .vanishing import ideal_within

TRIAL_POINTS = 60
# The share of the budget that one trial point may take.
TRIAL_SHARE = 0.02
MAX_REMOVED_PARAMETERS = 6

_UNKNOWN_CONDITIONS = (
    "no point outside the larger model was found, but its inequalities are not known; "
    "closure=True asks about its equations alone"
)
_RANDOM_POINT = Evidence("at a random point of the smaller model", GENERIC_ERROR)


def is_submodel(
    small: Model, large: Model, *, closure: bool = False, budget: float = DEFAULT_SECONDS, seed: int = 0
) -> Answer | Undecided:
    """Whether every point of `small` lies in `large`. The witness of a no is an exact point that does not.

    With `closure`, whether it lies in the Zariski closure of `large`: whether every polynomial that vanishes on `large`
    vanishes on `small`. That ignores the inequalities of `large`, and the points that it only approaches.

    >>> from algstat import Graph, gaussian
    >>> factor, saturated = gaussian(Graph("h -> 1; h -> 2; h -> 3", latent="h")), gaussian("1 -> 2 -> 3; 1 -> 3")
    >>> bool(is_submodel(saturated, factor)), bool(is_submodel(saturated, factor, closure=True))
    (False, True)
    """
    small, large = in_one_space(small, large)
    try:
        return _inclusion(small, large, closure, Budget(budget), seed)
    except STOPS as error:
        return Undecided(str(error))


def same_model(
    first: Model, second: Model, *, closure: bool = False, budget: float = DEFAULT_SECONDS, seed: int = 0
) -> Answer | Undecided:
    """Whether two models are the same set or, with `closure`, have the same vanishing ideal.

    The witness of a no is an exact point of one that is not in the other.

    >>> from algstat import gaussian
    >>> bool(same_model(gaussian("a -> b -> c"), gaussian("a -- b -- c")))
    True
    """
    answers, half = [], Budget(budget).seconds / 2
    for name, pair in ("first", (first, second)), ("second", (second, first)):
        answers.append(answer := is_submodel(*pair, closure=closure, budget=half, seed=seed))
        if isinstance(answer, Answer) and not answer:
            method = f"the {name} model does not lie in the other: {answer.evidence.method}"
            return Answer(False, Evidence(method, answer.evidence.error_bound), answer.witness)
    return _all_of(answers)


def _all_of(answers: list[Answer | Undecided]) -> Answer | Undecided:
    settled = [answer for answer in answers if isinstance(answer, Answer)]
    failures: list[Answer | Undecided] = [
        *(answer for answer in settled if not answer),
        *(a for a in answers if isinstance(a, Undecided)),
    ]
    return failures[0] if failures else Answer(True, Evidence.joined(answer.evidence for answer in settled))


def _inclusion(small: Model, large: Model, closure: bool, budget: Budget, seed: int) -> Answer | Undecided:
    if small.fingerprint == large.fingerprint:
        return Answer(True, Evidence("the models have the same definition"))
    if isinstance(small, Union):
        return _all_of([_inclusion(part, large, closure, budget, seed) for part in small.parts])
    if isinstance(large, Intersection) and not closure:
        return _all_of([_inclusion(small, part, closure, budget, seed) for part in large.parts])
    for part in (small, *small.parts) if isinstance(small, Intersection) else [small]:
        if known := large.includes(part):
            return known
    if closure:
        return _in_closure(small, large, budget, seed)
    if small.chart is not None:
        generic = large.space.point(small.generic_point(seed))
        for part in (large, *large.submodels()) if isinstance(large, ImageModel) else [large]:
            has_inequalities = isinstance(part, Union) or any(True for _ in part.slacks(generic.state))
            if part.is_implicit and not has_inequalities and part.violation(generic) is None:
                whose = "the larger model" if part is large else f"its submodel {part.definition}"
                return Answer(True, Evidence.joined([Evidence(f"the equations of {whose} hold"), _RANDOM_POINT]))
        for point in _trial_points(small, seed):
            if isinstance(answer := _holds(large, point, budget), Answer) and not answer:
                return _outside(answer.evidence, point)
    if isinstance(large, Union):
        for answer in (_inclusion(small, part, closure, budget, seed) for part in large.parts):
            if isinstance(answer, Answer) and answer:
                return answer
    if large.is_implicit:
        ring, state, conditions = _symbolic(small)
        return _solved(small, ring, conditions, [as_system(_conditions(large, state, ring), ring)], Work(budget, seed))
    return _in_image(small, large, Work(budget, seed))


def _outside(evidence: Evidence, point: Point) -> Answer:
    return Answer(False, Evidence(f"at the witness, {evidence.method}", evidence.error_bound), point)


def _holds(model: Model, point: Point, budget: Budget) -> Answer | Undecided:
    trial = Budget(budget.seconds * TRIAL_SHARE)
    try:
        answer = membership(model, model.space.point(point), trial, boundary=False)
    except STOPS as error:
        answer = Undecided(str(error))
    budget.spend(min(trial.spent, trial.seconds) / 2)
    return answer


def _trial_points(model: Model, seed: int) -> Iterator[Point]:
    """Points with simple parameters: typical ones, then some that are large or zero; and last a generic one."""
    chart, rng = model._required_chart(), random.Random(seed)
    for attempt in range(TRIAL_POINTS):
        factors = (1,) if attempt < 4 else (1, 2, 4, 8) if attempt % 2 else (0, 1, 1, 2)
        drawn = (float(value) * rng.choice(factors) for value in chart.draw(rng))
        with suppress(AlgstatError):
            yield admissible_point(model.space, chart, [nearby_rational(x, 100 if attempt else 10) for x in drawn])
    yield model.generic_point(seed)


def _in_closure(small: Model, large: Model, budget: Budget, seed: int) -> Answer | Undecided:
    if small.chart is not None:
        generic = large.space.point(small.generic_point(seed))
        if not isinstance(large, Union) and any(large.equations(generic.state)):
            point = next(p for p in _trial_points(small, seed) if any(large.equations(large.space.point(p).state)))
            return _outside(Evidence(large.violation(large.space.point(point)) or "an equation fails"), point)
        if isinstance(answer := _holds(large, generic, budget), Answer) and answer:
            return Answer(True, Evidence.joined([answer.evidence, _RANDOM_POINT]))
    if isinstance(ideal := ideal_within(large, None, budget, seed), UnfinishedIdeal):
        return Undecided(f"for the larger model, {ideal.reason.split(';')[0]}")
    if small.chart is None:
        ring, state, conditions = _symbolic(small)
        values = [_fraction(value, ring) for value in large.space.values(state)]
        zeros = [_sign(evaluate(ideal.affine_terms(i), values), ZERO, ring) for i in range(len(ideal))]
        answer = _solved(small, ring, conditions, [as_system(zeros, ring)], Work(budget, seed))
        return Answer(answer.holds, Evidence.joined([ideal.evidence, answer.evidence]), answer.witness)

    def fails(point: Point) -> bool:
        try:
            values = large.space.values(point.state)
        except NoSquareRoot:
            values = large.space.values(large.space.mapped(point.state, to_sympy))
        return any(to_sympy(evaluate(ideal.affine_terms(i), values)).expand() for i in range(len(ideal)))

    if not fails(generic):
        return Answer(
            True, Evidence.joined([Evidence("the larger model's ideal vanishes"), _RANDOM_POINT, ideal.evidence])
        )
    reason = Evidence("a polynomial that vanishes on the larger model does not", ideal.evidence.error_bound)
    return _outside(reason, next(filter(fails, _trial_points(small, seed))))


def _fraction(value: Number, ring: PolynomialRing) -> PolynomialFraction:
    return value if isinstance(value, PolynomialFraction) else PolynomialFraction(ring(value), ring(1))


def _sign(value: Number, signs: Any, ring: PolynomialRing) -> Sign:
    fraction = _fraction(value, ring)
    return fraction.numerator * (1 if signs in (ZERO, NOT_ZERO) else fraction.denominator), signs


def _conditions(model: Model, state: Any, ring: PolynomialRing) -> list[Sign]:
    """What an implicit model asks of a state."""
    slacks = (_sign(value, POSITIVE if strict else NOT_NEGATIVE, ring) for value, strict in model.slacks(state))
    return [*(_sign(value, ZERO, ring) for value in model.equations(state)), *slacks]


def _parametrisation(model: Model) -> tuple[int, Any]:
    if model.is_implicit:
        return model.space.dimension, model.space.chart(model.space.point())
    if model.chart is None:
        raise Unsettled("the smaller model has no chart, and no equations that define it")
    return len(model.chart.parameters), model.chart


def _admissible(chart: Any, unknowns: list[Number], values: Iterable[Number], ring: PolynomialRing) -> list[Sign]:
    """What a chart asks of its parameters, where it has these values."""
    slacks = (_sign(value, POSITIVE if strict else NOT_NEGATIVE, ring) for value, strict in chart.slacks(unknowns))
    return [*slacks, *((_fraction(value, ring).denominator, NOT_ZERO) for value in values)]


def _symbolic(model: Model, spare: int = 0) -> tuple[PolynomialRing, Any, list[Sign]]:
    """A state in unknowns, and the conditions under which it runs over the model. The last `spare` are not used."""
    size, function = _parametrisation(model)
    ring = PolynomialRing(sympy.symbols(f"x:{size + spare}"))
    unknowns = [_fraction(x, ring) for x in ring.generators.values()][:size]
    state = function(unknowns)
    conditions = [_sign(value, POSITIVE, ring) for value in positive_in(model.space, state)]
    if model.is_implicit:
        return ring, state, conditions + _conditions(model, state, ring)
    return ring, state, conditions + _admissible(function, unknowns, model.space.entries(state), ring)


def _solved(small: Model, ring: PolynomialRing, conditions: list[Sign], cases: list[System], work: Work) -> Answer:
    """Whether each point of the smaller model meets one of the cases."""
    if (values := real_solution(conditions, ring, work, cases)) is None:
        return Answer(True, Evidence("z3 shows that no real point of the smaller model fails the larger's conditions"))
    size, function = _parametrisation(small)
    if not all(isinstance(value, Rational) for value in values):
        values = [as_sympy(value) for value in values]
    return _outside(Evidence("a condition of the larger model fails"), Point(small.space, function(values[:size])))


def _in_image(small: Model, large: Model, work: Work) -> Answer:
    """Inclusion in a chart's image, whose conditions are found by removing its parameters one at a time."""
    chart, space = large.chart, large.space
    if chart is None or (count := len(chart.parameters)) > MAX_REMOVED_PARAMETERS:
        raise Unsettled(_UNKNOWN_CONDITIONS)
    ring, state, conditions = _symbolic(small, count)
    visible = len(ring.symbols) - count
    hidden = [_fraction(x, ring) for x in ring.generators.values()][visible:]
    image = space.values(chart(hidden))
    matches = [_sign(_fraction(x, ring) - y, ZERO, ring) for x, y in zip(space.values(state), image, strict=True)]
    whole = as_system(matches + _admissible(chart, hidden, image, ring), ring)
    cases = list(project(whole, visible, no_fixed_sign, work))
    known = [case for case in cases if all(index < visible for index in support(case))]
    if not (answer := _solved(small, ring, conditions, known, work)) and len(known) < len(cases):
        check = _holds(large, answer.witness, work.budget)
        if isinstance(check, Undecided) or check:
            raise Unsettled(_UNKNOWN_CONDITIONS)
    return answer
