"""Verma constraints of a linear system: what its instruments say beyond the conditional independences."""

from dataclasses import dataclass
from functools import partial

import sympy

from ...exact.fractions import PolynomialFraction
from ...exact.numbers import Number
from ...exact.polynomials import PolynomialRing, evaluate, terms_of
from ...notation.latex import math_name
from ..base import Model
from ..charts import Equations
from ..constraints import Constraint
from ..image.ranks import random_state
from ..spaces import State
from .identification import Identification


@dataclass(frozen=True, repr=False)
class UncorrelatedErrors:
    """A Verma constraint: two errors are uncorrelated, once the weights have been identified from the covariances."""

    first: str
    second: str

    def __repr__(self) -> str:
        return f"the errors of {self.first} and {self.second} are uncorrelated"

    def latex(self) -> str:
        return rf"\varepsilon_{{{math_name(self.first)}}} \perp \varepsilon_{{{math_name(self.second)}}}"


def _residual(identification: Identification, pair: tuple[str, str], covariance: State) -> list[Number]:
    return [identification.residual(covariance, identification.weights(covariance, pair), *pair)]


def _polynomial(model: Model, identification: Identification, pair: tuple[str, str]) -> list[sympy.Expr]:
    """The irreducible factor of the residual's numerator that vanishes on the model."""
    ring = PolynomialRing(model.coordinates)
    state = model.space.state([PolynomialFraction(x, ring(1)) for x in ring.generators.values()])
    (residual,) = _residual(identification, pair, state)
    values = model.space.values(random_state(model.space, model.required_chart(), model.fingerprint))
    return [ring.expression(next(f for f, _ in residual.numerator.factor()[1] if not evaluate(terms_of(f), values)))]


def verma_constraints(model: Model, identification: Identification, ordinary: Model) -> dict[Equations, Constraint]:
    """The equations of the instruments that do not vanish on the `ordinary` model, each with its constraint."""
    values = identification.equations(random_state(model.space, ordinary.required_chart(), model.fingerprint))
    terms = len(identification.graph.edges) ** 2 // 2
    return {
        partial(_residual, identification, pair): Constraint(
            UncorrelatedErrors(*pair), partial(_polynomial, model, identification, pair), terms=terms
        )
        for pair, value in zip(identification.pairs, values, strict=True)
        if value
    }
