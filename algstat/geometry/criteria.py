"""The sufficient conditions of Evans's theorems 3.1 and 3.3 and proposition 6.1, checked one by one."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from operator import or_
from typing import Any

from ..answers import Undecided
from ..budget import DEFAULT_SECONDS
from ..errors import ModelError
from ..models import Model, Point
from ..models.embedded import in_one_space
from ..notation.display import Displayed
from ..notation.fragments import Fragment, Heading, Paragraph, Table
from .comparison import compare
from .sites import Site
from .tangents import TangentSpace
from .taylor import taylor

Truth = bool | Undecided


@dataclass(frozen=True, repr=False)
class Criterion(Displayed):
    """Each hypothesis of a theorem, with whether it holds. Checking stops at one that the later ones need."""

    theorem: str
    hypotheses: dict[str, Truth]
    conclusion: str

    @property
    def failed(self) -> list[str]:
        return [name for name, truth in self.hypotheses.items() if truth is False]

    @property
    def applies(self) -> Truth:
        """Whether every hypothesis holds. If not, the conclusion may still be true."""
        undecided = (truth for truth in self.hypotheses.values() if isinstance(truth, Undecided))
        return False if self.failed else next(undecided, True)

    def __bool__(self) -> bool:
        return bool(self.applies)

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"Evans, {self.theorem}")
        words = {True: "holds", False: "FAILS"}
        yield Table([(name, str(t) if isinstance(t, Undecided) else words[t]) for name, t in self.hypotheses.items()])
        yield Paragraph(f"So {self.conclusion}." if self.applies is True else "So it draws no conclusion here.")


def _truth(answer: Any) -> Truth:
    return answer if isinstance(answer, Undecided) else bool(answer)


def _is_infinite(order: Any) -> Truth:
    return order if isinstance(order, Undecided) else order == math.inf


class _Check:
    """The hypotheses checked so far, about some named models and a point."""

    def __init__(
        self, given: dict[str, Model], label: str, others: Iterable[Model], at: Any, seed: int, budget: float
    ) -> None:
        if not isinstance(others, Iterable) or not (others := list(others)):
            raise ModelError(f"Give a list of one or more {label}s.")
        first = next(iter(given.values()), others[0])
        self.others = {f"{label} {i}": in_one_space(first, model)[1] for i, model in enumerate(others, 1)}
        self.given = {name: in_one_space(first, model)[1] for name, model in given.items()}
        self.point: Point = Site.of(at, *(self.given.values() or [first]), seed=seed, budget=budget).point
        self.options: dict[str, Any] = {"seed": seed, "budget": budget}
        self.found: dict[str, Truth] = {}

    def record(self, hypothesis: str, answer: Any) -> None:
        self.found[hypothesis] = _truth(answer)

    @property
    def all_hold(self) -> bool:
        return all(truth is True for truth in self.found.values())

    def contain_point(self) -> bool:
        for name, model in self.others.items():
            self.record(f"{name} contains the point", model.contains(self.point))
        return self.all_hold

    def are_smooth(self, models: dict[str, Model]) -> bool:
        for name, model in models.items():
            self.record(f"{name} is smooth at the point", model.is_smooth(self.point, **self.options))
        return self.all_hold

    def compare(self, first: Model, second: Model) -> Any:
        return compare(first, second, self.point, **self.options)

    def spaces(self, models: Iterable[Model]) -> list[TangentSpace] | Undecided:
        spaces: list[Any] = [model.tangent_space(self.point, **self.options) for model in models]
        return next((s for s in spaces if isinstance(s, Undecided)), spaces)

    def span(self, spaces: Iterable[TangentSpace]) -> int:
        return TangentSpace.spanned_by(self.point, (vector for space in spaces for vector in space.basis)).dimension

    def are_independent(self, submodels: Sequence[Model], within: Model | None) -> Truth:
        """Whether the submodels' normal spaces are independent, modulo that of a model."""
        spaces = self.spaces([*submodels, *([within] if within else [])])
        if isinstance(spaces, Undecided):
            return spaces
        normals = [space.complement() for space in spaces]
        base = [normals.pop()] if within else []
        offset = self.span(base)
        return self.span(normals + base) - offset == sum(self.span([normal, *base]) - offset for normal in normals)


def near_equivalence_criterion(
    a: Model, b: Model, submodels: Iterable[Model], at: Any = None, *, seed: int = 0, budget: float = DEFAULT_SECONDS
) -> Criterion:
    """Theorem 3.1: models that agree on m independent submodels are m-near-equivalent.

    Beyond the printed hypotheses, the submodels must be independent *within* each model. Without that the theorem
    fails: z = 0 and z = x agree on x = 0 and on x + z = 0, yet cross at an angle.

    >>> from algstat import gaussian
    >>> a, b = gaussian("X -> Z <- Y"), gaussian("X -> Z -> Y")
    >>> near_equivalence_criterion(a, b, [gaussian("X <-> Y <-> Z"), gaussian("Y <-> X <-> Z")]).applies
    True
    """
    check = _Check({"a": a, "b": b}, "submodel", submodels, at, seed, budget)
    if check.contain_point() and check.are_smooth(check.given | check.others):
        for name, submodel in check.others.items():
            agreement = check.compare(submodel & a, submodel & b)
            check.record(f"a and b agree on {name}", _is_infinite(agreement.order))
            for label, model in check.given.items():
                overlap = check.compare(submodel, model).overlap
                check.record(
                    f"{name} meets {label} cleanly", overlap if isinstance(overlap, Undecided) else not overlap
                )
        models = list(check.others.values())
        check.record("the submodels' normal spaces are independent", check.are_independent(models, None))
        for label, model in check.given.items():
            check.record(f"they stay independent within {label}", check.are_independent(models, model))
    return Criterion("theorem 3.1", check.found, f"a and b are {len(check.others)}-near-equivalent at the point")


def overlap_criterion(
    a: Model, b: Model, components: Iterable[Model], at: Any = None, *, seed: int = 0, budget: float = DEFAULT_SECONDS
) -> Criterion:
    """Theorem 3.3: smooth models overlap if their intersection splits into parts with incomparable tangent spaces.

    >>> from algstat import gaussian
    >>> a, b = gaussian("X -> Z <- Y"), gaussian("X -> Z -> Y")
    >>> overlap_criterion(a, b, [gaussian("X -> Z; Y"), gaussian("Y -> Z; X")]).applies
    True
    """
    check = _Check({"a": a, "b": b}, "component", components, at, seed, budget)
    check.record("there are at least two components", len(check.others) >= 2)
    if check.contain_point() and check.are_smooth(check.given | check.others):
        for name, component in check.others.items():
            for label, model in check.given.items():
                check.record(f"{name} lies in {label}", _is_infinite(check.compare(component, model).one_sided[0]))
        covered = check.compare(a & b, reduce(or_, check.others.values())).one_sided[0]
        check.record("the components cover the intersection", _is_infinite(covered))
        for (first, one), (second, other) in combinations(check.others.items(), 2):
            spaces = check.spaces([one, other])
            apart = spaces if isinstance(spaces, Undecided) else not (spaces[0] <= spaces[1] or spaces[1] <= spaces[0])
            check.record(f"{first} and {second} have incomparable tangent spaces", apart)
    return Criterion("theorem 3.3", check.found, "a and b overlap at the point")


def robustness_criterion(
    function: Any, submodels: Iterable[Model], at: Any = None, *, seed: int = 0, budget: float = DEFAULT_SECONDS
) -> Criterion:
    """Proposition 6.1: a function that vanishes on submodels whose tangent spaces span everything is O(‖x‖²).

    >>> from algstat import gaussian, rho
    >>> submodels = [gaussian("X <-> Y <-> Z"), gaussian("Y <-> X <-> Z")]
    >>> robustness_criterion(rho("X", "Z") * rho("Y", "Z"), submodels).applies
    True
    """
    check = _Check({}, "submodel", submodels, at, seed, budget)
    if check.contain_point():
        for name, model in check.others.items():
            expansion = taylor(function, at=check.point, modulo=model, **check.options)
            check.record(f"the function vanishes on {name}", _is_infinite(expansion.order))
        spaces = check.spaces(check.others.values())
        spanning = spaces if isinstance(spaces, Undecided) else check.span(spaces) == check.point.space.dimension
        check.record("the tangent spaces together span the whole space", spanning)
    return Criterion("proposition 6.1", check.found, "the function is of at least second order at the point")
