"""Models without parameters that stand in for models with them. Distances and cones see only the closure of a set."""

from collections.abc import Iterable, Sequence

from ...exact.numbers import Number
from ...exact.real_polynomials import Polynomial
from ...models.base import Model
from ...models.charts import LiftedCone
from ...models.constraints import Constraints
from ...models.spaces import Point, State
from .directions import Directions
from .germs import RealGerm, germs
from .solver import RealWork


class _Variety(Model):
    """The zeros of the equations that hold on a model."""

    reading = "Zeros of a model's equations"

    def __init__(self, model: Model) -> None:
        self.model = model
        self.space = model.space

    @property
    def definition(self) -> str:
        return self.model.definition

    def equations(self, state: State) -> Iterable[Number]:
        return self.model.equations(state)

    def constraints(self) -> Constraints:
        return self.model.constraints()


def closure_near(model: Model, point: Point, work: RealWork) -> Model:
    """A model that has the same closure near a point, and no parameters; or else the model itself."""
    if (closure := model.closure()) is not None:
        return closure
    if model.fills_variety():
        with work.attempt(work.budget.remaining / 8):
            if _is_dense(model, variety := _Variety(model), point, work):
                return variety
    return model


def germs_and_cones(
    exact: Sequence[Model], coned: Sequence[Model], point: Point, work: RealWork
) -> tuple[list[RealGerm], list[Directions]]:
    """In one view, the germs of some models, and the cones of some, by a family's theorem where it has one."""
    stand_ins = [model.lifted_cone(point) or closure_near(model, point, work) for model in coned]
    sets = [*exact, *(each for each in stand_ins if not any(each is model for model in exact))]
    found = dict(zip(map(id, sets), germs(sets, point, work), strict=True))
    cones = [Directions(found[id(each)], each.evidence if isinstance(each, LiftedCone) else None) for each in stand_ins]
    return [found[id(model)] for model in exact], cones


def _is_dense(model: Model, variety: Model, point: Point, work: RealWork) -> bool:
    """Whether the variety is irreducible near the point, and has the model's dimension around each of its points."""
    (germ,) = germs([variety], point, work)
    if len(germ.pieces) != 1 or germ.view.ring.field.degree > 1:
        return False
    equations, free = germ.pieces[0].equations, germ.pieces[0].free
    is_whole = len(equations) <= 1 and len(free) - len(equations) == model.known_dimension()
    return is_whole and all(map(_changes_sign_at_every_zero, equations))


def _changes_sign_at_every_zero(polynomial: Polynomial) -> bool:
    """True if some term has only variables of degree one.

    Near the origin the polynomial is then harmonic in those variables, and not constant, whatever the others are.
    """
    return any(all(polynomial.degrees[index] == 1 for index in powers) for powers, _ in polynomial.sparse_terms)
