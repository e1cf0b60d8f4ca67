"""Where a question is asked: the exact point that a user's `at` means, in some models."""

import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

from ..answers import Answer, Evidence, Undecided
from ..budget import Budget
from ..errors import ModelError, PointError
from ..exact.numbers import NoSquareRoot
from ..models import Model, Point
from ..models.base import admissible_point
from ..models.embedded import in_one_space
from ..models.spaces.base import has_floats
from .membership import GENERIC_ERROR, membership
from .work import Work, check_options

Result = TypeVar("Result")

# The budget of each question at the further points of a submodel.
SECONDS_ELSEWHERE = 0.5
# For each draw of parameters, the scales that are tried until one is admissible.
SCALES_ELSEWHERE = (1,), (64, 16, 4, 1)

_ON_FLOATS = (
    " In exact work a float means its shortest decimal. Build an exact point with model.point(...), or give Fractions."
)


@dataclass(frozen=True)
class Site:
    """Some models in one space, an exact point of them all, and the options for questions about them there.

    `submodel` is the model of which the point is a generic point, if it is one. `doubt` says why the point is not known
    to lie in every model, if it is not.
    """

    models: tuple[Model, ...]
    point: Point
    seed: int
    budget: float
    submodel: Model | None = None
    doubt: Undecided | None = None

    @classmethod
    def of(cls, at: Any, *models: Model, seed: int, budget: float) -> "Site":
        """Read `at` in the first model's space; `PointError` if it is outside a model."""
        check_options(seed, budget)
        if not isinstance(at, Model):
            subject = models[0].space.origin_name.capitalize() if at is None else "The point"
            return cls(models, _exact(at, models[0]), seed, budget)._checked(subject, _ON_FLOATS * has_floats(at))
        submodel = in_one_space(models[0], at)[1]
        site = cls(models, _exact(submodel.generic_point(seed), models[0]), seed, budget, submodel)
        site = site._checked("A generic point of the submodel")
        if site.doubt is None and not site.is_algebraic:
            # Reading these refuses a submodel that is partly outside a model.
            _ = site.elsewhere
        return site

    def _checked(self, subject: str, advice: str = "") -> "Site":
        names = ["first model", "second model"] if self.models[1:] else ["model"]
        for model, name in zip(self.models, names, strict=True):
            answer = membership(model, self.point, Budget(self.budget), boundary=True)
            if isinstance(answer, Undecided):
                reason = f"it is not known whether the point lies in the {name}: {answer.reason}"
                return replace(self, doubt=Undecided(reason))
            if not answer:
                raise PointError(f"{subject} is not in the {name}: {answer.evidence.method}.{advice}")
        return self

    @cached_property
    def is_algebraic(self) -> bool:
        """Whether equations alone define the models. Then smoothness, and all that follows from it, is generic."""
        with suppress(NoSquareRoot):
            return all(model.is_implicit and not list(model.slacks(self.point.state)) for model in self.models)
        return False

    @cached_property
    def elsewhere(self) -> list["Site"]:
        """More random points of the submodel, far apart. Over the reals, its open parts can differ."""
        points = [] if self.submodel is None else _far_apart(self.submodel, self.seed)
        budget = min(self.budget, SECONDS_ELSEWHERE)
        sites = (Site(self.models, _exact(point, self.models[0]), self.seed, budget) for point in points)
        return [site._checked("Part of the submodel") for site in sites]

    def ask(self, question: str, task: Callable[[Work], Result], *, within: float | None = None) -> Result | Undecided:
        """Each question has its own budget and random numbers, so no answer depends on what was asked before.

        `within` lowers the budget.
        """
        if self.doubt is not None:
            return self.doubt
        work = Work(question, self.point, *self.models, seed=self.seed, budget=min(self.budget, within or self.budget))
        return work.attempt(lambda: task(work))

    def supported(self, evidence: Evidence, *, is_generic: bool) -> Evidence:
        """The evidence for an answer at the point, with what that point stands for."""
        if self.submodel is None:
            return evidence
        method = "at a random point of the submodel"
        if not is_generic:
            method += ", and so on an open part of it; other parts may differ"
        return Evidence.joined([evidence, Evidence(method, GENERIC_ERROR)])


def agreed(answer: Result, others: Iterable[Result]) -> Result | Undecided:
    """An answer at a random point of a submodel, unless that at another contradicts it."""
    if not isinstance(answer, Undecided):
        for other in others:
            if not isinstance(other, Undecided) and other != answer:
                values = " and ".join(str(x.holds if isinstance(x, Answer) else x) for x in (answer, other))
                return Undecided(f"it is {values} on different open parts of the submodel; give the point itself")
    return answer


def _exact(at: Any, model: Model) -> Point:
    return model.space.standardised(model.space.point(at))


def _far_apart(submodel: Model, seed: int) -> Iterator[Point]:
    """Random points whose parameters are scaled up as far as is admissible, and those with the opposite ones."""
    chart, rng = submodel.required_chart(), random.Random(f"{seed} elsewhere")
    for scales in SCALES_ELSEWHERE:
        drawn = chart.draw(rng)
        for sign in 1, -1:
            for scale in scales:
                with suppress(ModelError, PointError):
                    yield admissible_point(submodel.space, chart, [sign * scale * value for value in drawn])
                    break
