"""Where a question is asked: the exact point that a user's `at` means, in some models."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from ..answers import Evidence, Undecided
from ..budget import Budget
from ..errors import PointError
from ..models import Model, Point
from ..models.embedded import in_one_space
from ..models.spaces.base import has_floats
from .membership import GENERIC_ERROR, membership
from .work import Work, check_options

Result = TypeVar("Result")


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
        space, submodel = models[0].space, at if isinstance(at, Model) else None
        subject = space.origin_name.capitalize() if at is None else "The point"
        if submodel is not None:
            subject, at = "A generic point of the submodel", in_one_space(models[0], submodel)[1].generic_point(seed)
        point = space.standardised(space.point(at))
        for model, name in zip(models, ["first model", "second model"] if models[1:] else ["model"], strict=True):
            answer = membership(model, point, Budget(budget), boundary=True)
            if isinstance(answer, Undecided):
                doubt = Undecided(f"it is not known whether the point lies in the {name}: {answer.reason}")
                return cls(models, point, seed, budget, submodel, doubt)
            if not answer:
                advice = _ON_FLOATS if has_floats(at) else ""
                raise PointError(f"{subject} is not in the {name}: {answer.evidence.method}.{advice}")
        return cls(models, point, seed, budget, submodel)

    def ask(self, question: str, task: Callable[[Work], Result], *, within: float | None = None) -> Result | Undecided:
        """Each question has its own budget and random numbers, so no answer depends on what was asked before.

        `within` lowers the budget.
        """
        if self.doubt is not None:
            return self.doubt
        work = Work(question, self.point, *self.models, seed=self.seed, budget=min(self.budget, within or self.budget))
        return work.attempt(lambda: task(work))

    def supported(self, evidence: Evidence) -> Evidence:
        """The evidence for an answer at the point, with that for the point's being generic."""
        if self.submodel is None:
            return evidence
        generic = Evidence("at a random point of the submodel", GENERIC_ERROR)
        return Evidence.joined([evidence, generic])
