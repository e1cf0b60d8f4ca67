"""Choosing between two models, with a bound on the chance of a wrong choice."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import DataError, ModelError
from ..graphs.names import as_names
from ..models import Model
from ..notation.display import Displayed
from ..notation.fragments import Fragment, Heading, Paragraph, Table
from ..notation.names import listed
from .arguments import checked_level
from .fitters.plans import likelihood_of
from .fitting import SMALL_TABLE, Fit, fit_sample, sample_for
from .likelihoods import Multinomial
from .pairs import Pair
from .rules import MISFIT_SHARE, Judge, Ruling, check_rule, inflation, misfits
from .samples import Names, Sample, SeriesSample

if TYPE_CHECKING:
    import pandas

_BOUND = "If one model is true, the other is chosen with probability at most alpha as n grows"
_GUARANTEES = {
    "adaptive": f"{_BOUND}, however close they are: each has one constraint that the other lacks, so the envelope at "
    "the estimated sine of their Fisher angle bounds every limit law of the statistic.",
    "uniform": f"{_BOUND}: each has one constraint that the other lacks, and the Bessel envelope bounds every limit "
    "law of the statistic at any angle.",
    "angles": f"{_BOUND}, however close they are. It rests on the envelope of the limit laws at the estimated Fisher "
    "angles, which is derived and checked by simulation, not proved.",
    "chi2": f"{_BOUND}: the statistic is at most the true model's deviance within a common supermodel, which is χ².",
    "likelihood ratio": "One model lies in the other. If the smaller is true, the larger is chosen with probability "
    "at most alpha as n grows, by Wilks's theorem. The smaller is never chosen, since the larger is then true too.",
    "interval": f"{_BOUND}: a wrong choice needs the true model's partial correlation to be rejected.",
    "naive": "None. Near the models' intersection the lower deviance is wrong up to half the time, or more.",
    "none": "The models are the same set of distributions, so no data can tell them apart.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Displayed):
    """The result of `select`. `verdict` is "a", "b", "cannot say", "neither fits" or "equivalent".

    `statistic` is b's deviance less a's. `p_values` are those against a and against b, were one of them true; at
    most one is below 1, except under the interval rule. `rule` is the one that was applied. `codimensions` are in the
    common supermodel that was used, `sines` those of the Fisher angles, and `correction` what the statistic was
    divided by for the sample's size.
    """

    a: Model
    b: Model
    fits: tuple[Fit, Fit]
    statistic: float
    p_values: tuple[float, float]
    verdict: str
    alpha: float
    rule: str
    guarantee: str
    codimensions: tuple[int, ...]
    sines: tuple[float, ...]
    correction: float
    notes: tuple[str, ...]

    @property
    def p_value(self) -> float:
        return min(self.p_values)

    @property
    def choice(self) -> Model | None:
        return {"a": self.a, "b": self.b}.get(self.verdict)

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self._rows(), columns=self._HEADER).set_index("model")

    _HEADER = ("model", "deviance", "df", "p-value of fit", "AIC", "BIC")

    def _rows(self) -> list[tuple[Any, ...]]:
        return [(name, f.deviance, f.df, f.p_value, f.aic, f.bic) for name, f in zip("ab", self.fits, strict=True)]

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        headline = f"choose {self.verdict}" if self.choice is not None else self.verdict
        yield Heading(f"Selection at level {self.alpha:g}: {headline}")
        facts: list[tuple[str, Any]] = [("statistic", self.statistic), ("rule", self.rule)]
        if self.rule != "naive":
            facts += [("p-value", self.p_value), ("codimensions", "{} and {}".format(*self.codimensions))]
        if self.sines:
            facts.append(("sines of the angles", ", ".join(f"{sine:.3f}" for sine in self.sines[:8])))
        yield Table(facts)
        yield Table([(*row[:4], f"{row[4]:.2f}", f"{row[5]:.2f}") for row in self._rows()], self._HEADER)
        yield Paragraph(f"Guarantee: {self.guarantee}")
        yield from map(Paragraph, self.notes)


def select(
    a: Model,
    b: Model,
    data: Any = None,
    alpha: float = 0.05,
    rule: str = "auto",
    *,
    covariance: Any = None,
    n: float | None = None,
    counts: Any = None,
    covariates: Iterable[Any] = (),
) -> Selection:
    """Choose a, choose b, or decline, so that a wrong choice has probability at most `alpha`. Data are as for `fit`.

    The default takes the most powerful rule that is valid for the pair, and corrects it for the sample's size. The
    rules "adaptive", "uniform", "chi2", "interval" and "naive" are applied as published, with no correction; one that
    is invalid for the pair is refused.

    >>> from algstat import gaussian
    >>> collider, chain = gaussian("1 -> 3 <- 2"), gaussian("1 -> 3 -> 2")
    >>> result = select(collider, chain, covariance=[[1, 0.01, 0.3], [0.01, 1, 0.3], [0.3, 0.3, 1]], n=1000)
    >>> result.choice is collider, result.rule, round(result.p_value, 4)
    (True, 'adaptive', 0.0026)
    """
    alpha, pair = checked_level(alpha), Pair(a, b)
    check_rule(pair, rule)
    samples = _samples(pair, data, covariance, n, counts, as_names(covariates))
    first, second = fits = fit_sample(pair.models[0], samples[0]), fit_sample(pair.models[1], samples[1])
    # Only graphs name their levels, and their models do not depend on the levels' order.
    sample = samples[bool(_level_names(pair.models[0]))]
    statistic = second.deviance - first.deviance
    if isinstance(sample, SeriesSample):
        statistic = 2 * (first.loglik - second.loglik)
    if not np.isfinite(statistic):
        raise ModelError("No distribution in one of the models was found, so it may be empty.")
    is_large = isinstance(pair.whole, Multinomial) and pair.whole.size > SMALL_TABLE
    local = None if is_large else sample.margin(pair.whole.names)[None]
    local = None if local is None else local / pair.whole.scale(local)
    adjusted = getattr(sample, "adjusted", 0)
    codimensions = pair.codimensions_at([fit.solved for fit in fits], 1)
    ruling = Judge(pair, np.array([statistic]), codimensions, local, sample.n, adjusted).ruling(rule)
    p_values = (float(ruling.against_favoured[0]), float(ruling.p_values[0]))
    verdict = _verdict(pair, fits, int(ruling.favoured[0]), p_values, alpha)
    applied = _applied(pair, rule, ruling)
    return Selection(
        a,
        b,
        fits,
        0.0 if all(pair.included) else statistic,
        p_values[::-1] if ruling.favoured[0] else p_values,
        verdict,
        alpha,
        applied,
        _guarantee(pair, applied, float(ruling.correction[0])),
        tuple(map(int, codimensions[:, 0])),
        tuple(ruling.sines[0].tolist()) if ruling.by_envelope[0] else (),
        float(ruling.correction[0]),
        tuple(_notes(pair, fits, verdict, alpha)),
    )


def _level_names(model: Model) -> Any:
    return getattr(model.space, "level_names", {})


def _samples(pair: Pair, data: Any, covariance: Any, n: Any, counts: Any, covariates: Names) -> tuple[Sample, Sample]:
    """The data as each model's own `fit` reads them."""
    a, b = pair.models
    is_bare = any(isinstance(given, np.ndarray | list | tuple) for given in (data, covariance, counts))
    if is_bare and a.space.ordered and b.space.ordered and a.variables != b.variables:
        raise DataError(
            f"The order of the variables in an unlabelled array is in doubt: a has {listed(a.variables)}, and b has "
            f"{listed(b.variables)}. Build both models with the same variables=[...], or label the data."
        )
    first = second = sample_for(a, data, covariance, n, counts, covariates)
    if not is_bare and _level_names(a) != _level_names(b):
        # Without the names that a has, b may be unable to place a level that never occurs.
        with suppress(DataError):
            second = sample_for(b, data, covariance, n, counts, covariates)
    return first, second


def _verdict(pair: Pair, fits: tuple[Fit, Fit], favoured: int, p_values: tuple[float, float], alpha: float) -> str:
    if all(pair.included):
        return "equivalent"
    if not all(fit.converged for fit in fits):
        return "cannot say"
    sample, counts = fits[0].sample, fits[0].expected_counts
    fitted = None if counts is None else counts[None] / sample.n
    correction = inflation(likelihood_of(fits[0].model), fitted, sample.n, getattr(sample, "adjusted", 0))
    degrees = [max(fit.df, local) for fit, local in zip(fits, pair.degrees_of_freedom, strict=True)]
    if misfits(np.array([[fit.deviance] for fit in fits]), degrees, correction, alpha)[0] or max(p_values) < alpha:
        return "neither fits"
    return "ab"[favoured] if min(p_values) < alpha else "cannot say"


def _applied(pair: Pair, rule: str, ruling: Ruling) -> str:
    if all(pair.included):
        return "none"
    if rule != "auto":
        return rule
    if ruling.by_envelope[0]:
        return "adaptive" if pair.codimensions == (1, 1) else "angles"
    return "likelihood ratio" if any(pair.included) and pair.is_smooth else "chi2"


def _guarantee(pair: Pair, applied: str, correction: float) -> str:
    text = _GUARANTEES[applied]
    if applied not in ("naive", "none") and not pair.is_smooth:
        text += " It assumes that the truth is not near a singular or boundary point of the true model."
    if correction > 1.005:
        text += f" The statistic was divided by {correction:.2f} for the sample's size, a factor checked by simulation."
    return text


def _notes(pair: Pair, fits: tuple[Fit, Fit], verdict: str, alpha: float) -> Iterator[str]:
    if any(pair.included) and not all(pair.included):
        inner, outer = "ab" if pair.included[0] else "ba"
        yield f"{inner} lies in {outer}." + f" The data give no reason to leave {inner}." * (verdict == "cannot say")
    if verdict == "neither fits":
        yield "Both models are rejected, so the premise that one of them is true fails."
    elif all(fit.p_value < alpha for fit in fits):
        yield (
            f"Both models fit poorly, with p-values below {alpha:g}; "
            f"below {MISFIT_SHARE * alpha:g} the verdict would be that neither fits."
        )
    for name, fit in zip("ab", fits, strict=True):
        if not fit.converged:
            yield f"The fit of {name} did not converge to a sure maximum, so no choice is made."
        elif fit.boundary:
            yield f"The fit of {name} is on the boundary."
