"""Whether one model lies in another everywhere: as sets, or after taking Zariski closures."""

import random
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain

from ...answers import Answer, Evidence, Undecided
from ...budget import DEFAULT_SECONDS, Budget
from ...errors import AlgstatError
from ...exact.enclosures import nearby_rational
from ...exact.numbers import NoSquareRoot, Number, sign, to_sympy
from ...exact.polynomials import evaluate
from ...models import Model, Point
from ...models.base import admissible_point
from ...models.charts import Equations
from ...models.combined import Intersection, Union
from ...models.embedded import in_one_space
from ...models.image import ImageModel
from ...models.spaces import State
from ..membership import GENERIC_ERROR, membership
from ..singular.conditions import no_fixed_sign, support
from ..singular.projection import project
from ..singular.solver import STOPS, RealWork, Unsettled
from ..work import check_options
from .conditions import UnknownPoint, is_explicit
from .ideal import UnfinishedIdeal
from .vanishing import ideal_within, point_inside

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

    With `closure`, whether it lies in the Zariski closure of `large`: whether every polynomial with rational
    coefficients that vanishes on `large` vanishes on `small`. That ignores the inequalities of `large`, and the points
    that it only approaches.

    >>> from algstat import Graph, gaussian
    >>> factor, saturated = gaussian(Graph("h -> 1; h -> 2; h -> 3", latent="h")), gaussian("1 -> 2 -> 3; 1 -> 3")
    >>> bool(is_submodel(saturated, factor)), bool(is_submodel(saturated, factor, closure=True))
    (False, True)
    """
    small, large = in_one_space(small, large)
    check_options(seed, budget)
    allowed = Budget(budget)
    try:
        with allowed.shown():
            return _inclusion(small, large, closure, allowed, seed)
    except STOPS as error:
        return Undecided(str(error))
    except NoSquareRoot:
        return Undecided("the coordinates of one model are not rational functions on the other")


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
    if (answer := _by_points(small, large, budget, seed)) is not None:
        return answer
    for part in large.parts if isinstance(large, Union) else ():
        with suppress(*STOPS):
            if isinstance(inside := _inclusion(small, part, closure, budget, seed), Answer) and inside:
                return inside
    if not is_explicit(large):
        return _in_image(small, large, RealWork(budget, seed))
    unknown = UnknownPoint(small)
    return unknown.always_meets(unknown.cases(large), RealWork(budget, seed))


def _by_points(small: Model, large: Model, budget: Budget, seed: int) -> Answer | None:
    """A yes where equations alone hold at a generic point, or a no from a trial point."""
    if (generic := point_inside(small, seed)) is None:
        return None
    generic, origin = large.space.point(generic), large.space.point().state
    for part in chain([large], large.submodels() if isinstance(large, ImageModel) else ()):
        has_inequalities = isinstance(part, Union) or any(True for _ in part.slacks(origin))
        if part.is_implicit and not has_inequalities and part.violation(generic) is None:
            whose = "the larger model" if part is large else f"its submodel {part.definition}"
            return Answer(True, Evidence.joined([Evidence(f"the equations of {whose} hold"), _RANDOM_POINT]))
    for point in chain(_trial_points(small, seed), [generic]):
        if isinstance(answer := _holds(large, point, budget), Answer) and not answer:
            return _outside(answer.evidence, point)
    return None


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
    """Points with simple parameters: typical ones, then some that are large or zero."""
    chart, rng = model.required_chart(), random.Random(seed)
    for attempt in range(TRIAL_POINTS):
        factors = (1,) if attempt < 4 else (1, 2, 4, 8) if attempt % 2 else (0, 1, 1, 2)
        drawn = (float(value) * rng.choice(factors) for value in chart.draw(rng))
        with suppress(AlgstatError):
            yield admissible_point(model.space, chart, [nearby_rational(x, 100 if attempt else 10) for x in drawn])


def _in_closure(small: Model, large: Model, budget: Budget, seed: int) -> Answer | Undecided:
    if (generic := point_inside(small, seed)) is not None:
        points = map(large.space.point, chain(_trial_points(small, seed), [generic]))
        generic = large.space.point(generic)
        if not isinstance(large, Union) and _fails(large.equations, generic):
            point = next(filter(partial(_fails, large.equations), points))
            return _outside(Evidence("an equation of the larger model fails"), point)
        if isinstance(answer := _holds(large, generic, budget), Answer) and answer:
            return Answer(True, Evidence.joined([answer.evidence, _RANDOM_POINT]))
    if isinstance(ideal := ideal_within(large, None, budget, seed), UnfinishedIdeal):
        return Undecided(f"for the larger model, {ideal.reason.split(';')[0]}")

    def generators(state: State) -> Iterator[Number]:
        by_symbol = dict(zip(large.space.polynomial_coordinates, large.space.values(state), strict=True))
        values = [by_symbol[symbol] for symbol in ideal.coordinates]
        return (evaluate(ideal.affine_terms(index), values) for index in range(len(ideal)))

    if generic is None:
        unknown = UnknownPoint(small)
        answer = unknown.always_meets([unknown.zeros(generators)], RealWork(budget, seed))
        return Answer(answer.holds, Evidence.joined([ideal.evidence, answer.evidence]), answer.witness)
    if not _fails(generators, generic):
        vanishes = Evidence("the larger model's ideal vanishes")
        return Answer(True, Evidence.joined([vanishes, _RANDOM_POINT, ideal.evidence]))
    reason = Evidence("a polynomial that vanishes on the larger model does not", ideal.evidence.error_bound)
    return _outside(reason, next(filter(partial(_fails, generators), points)))


def _fails(equations: Equations, point: Point) -> bool:
    try:
        return any(map(sign, equations(point.state)))
    except NoSquareRoot:
        return any(map(sign, equations(point.space.mapped(point.state, to_sympy))))


def _in_image(small: Model, large: Model, work: RealWork) -> Answer:
    """Inclusion in a chart's image, whose conditions are found by removing its parameters one at a time."""
    chart = large.chart
    if chart is None or len(chart.parameters) > MAX_REMOVED_PARAMETERS:
        raise Unsettled(_UNKNOWN_CONDITIONS)
    unknown = UnknownPoint(small, spare=len(chart.parameters))
    cases = list(project(unknown.preimage_conditions(large.space, chart), unknown.size, no_fixed_sign, work))
    known = [case for case in cases if all(index < unknown.size for index in support(case))]
    if not (answer := unknown.always_meets(known, work)) and len(known) < len(cases):
        check = _holds(large, answer.witness, work.budget)
        if isinstance(check, Undecided) or check:
            raise Unsettled(_UNKNOWN_CONDITIONS)
    return answer
