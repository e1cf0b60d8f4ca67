"""Autoregressions and moving averages: stationarity, filters and spectral densities."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import sympy

from ...exact.numbers import Number, to_sympy
from ...exact.polynomials import PolynomialRing, determinant


def partial_autocorrelations(phi: Sequence[Number]) -> Iterator[tuple[Number, Sequence[Number]]]:
    """From order p down to 1: the partial autocorrelation of the AR process, and its best predictor of that order."""
    while len(phi):
        *rest, last = phi
        yield last, phi
        phi = [(a + last * b) / (1 - last * last) for a, b in zip(rest, reversed(rest), strict=True)]


def is_stationary(phi: Sequence[Number]) -> bool:
    return all(abs(value) < 1 for value, _ in partial_autocorrelations(phi))


def jury_polynomials(ring: PolynomialRing) -> Iterator[Any]:
    """Polynomials in the ring's symbols, as phi, that are all positive just where it is stationary.

    By Jury's criterion they are 1 - phi1 z - ... at 1 and -1, and the inner minors of a Toeplitz matrix of its
    coefficients, plus and minus a Hankel one.
    """
    coefficients = [ring(1), *(-phi for phi in ring.generators.values())]
    if (size := len(coefficients) - 2) < 0:
        return
    for z in 1, -1:
        yield sum(value * z**i for i, value in enumerate(coefficients))

    def at(index: int) -> Any:
        return coefficients[index] if 0 <= index < len(coefficients) else ring(0)

    for sign in 1, -1:
        matrix = [[at(j - i) + sign * at(2 * size - i - j) for j in range(size)] for i in range(size)]
        for k in range((size + 1) // 2):
            yield determinant([row[k : size - k] for row in matrix[k : size - k]])


def prediction_variances(covariances: Sequence[Number]) -> Iterator[Number]:
    """The variance of the error in predicting from 0, 1, ... past values, by Durbin's recursion.

    They are the ratios of the Toeplitz matrix's leading minors. None can follow one that is zero.
    """
    variance, predictor = covariances[0], list[Number]()
    yield variance
    for k in range(1, len(covariances)):
        last = (covariances[k] - sum(a * covariances[k - i] for i, a in enumerate(predictor, 1))) / variance
        predictor = [*(a - last * b for a, b in zip(predictor, reversed(predictor), strict=True)), last]
        yield (variance := variance * (1 - last * last))


def filtered(correlations: Sequence[Number], weights: Sequence[Number], lags: int) -> list[Number]:
    """The autocovariances, from lag 0, of a process after a filter with these weights."""
    folded = [sum(a * b for a, b in zip(weights, weights[j:], strict=False)) for j in range(len(weights))]
    return [
        folded[0] * correlations[k]
        + sum(folded[j] * (correlations[k + j] + correlations[abs(k - j)]) for j in range(1, len(folded)))
        for k in range(lags + 1)
    ]


def spectrum(covariances: Sequence[Number]) -> sympy.Poly:
    """The spectral density of a moving average, as a polynomial in the cosine of the frequency."""
    x = sympy.Dummy()
    terms = (sympy.chebyshevt_poly(k, x, polys=True) * to_sympy(c * (2 if k else 1)) for k, c in enumerate(covariances))
    return sum(terms, sympy.Poly(0, x, domain="QQ"))


def count_zeros(density: sympy.Poly) -> int:
    """The distinct roots in [-1, 1]. Isolating them is far quicker than Sturm's sequence, whose fractions swell."""
    return len(density.intervals(inf=-1, sup=1, fast=True))


def is_moving_average(covariances: Sequence[Number]) -> bool:
    """Whether the spectral density has a positive mean, and changes sign at no frequency."""
    odd = [factor for factor, power in spectrum(covariances).sqf_list()[1] if power % 2]
    return covariances[0] > 0 and all(count_zeros(f) == (f.eval(1) == 0) + (f.eval(-1) == 0) for f in odd)


def moving_average(covariances: Sequence[Number]) -> list[float]:
    """The theta, with no root inside the unit circle, that has these autocovariances up to scale."""
    series = np.trim_zeros(np.array([float(c) for c in covariances]), "b")
    series[1:] *= 2
    cosines = np.sort(np.polynomial.chebyshev.chebroots(series) + 0j) if len(series) > 1 else np.empty(0, complex)
    roots = cosines + np.sqrt(cosines**2 - 1)
    roots = np.where(abs(roots) > 1, 1 / roots, roots)
    # A zero of the density is a double root in the cosine. It gives a root on the circle, and then its conjugate.
    repeated = np.flatnonzero(abs(abs(roots) - 1) < 1e-6)
    roots[repeated] = roots[repeated].real + 1j * abs(roots[repeated].imag) * (-1) ** np.arange(len(repeated))
    # Multiplying out many factors loses every digit, but their values on the circle do not.
    circle = np.exp(-2j * np.pi * np.arange(len(roots) + 1) / (len(roots) + 1))
    theta = np.fft.ifft(np.prod(1 - np.outer(circle, roots), axis=1)).real[1:].tolist()
    return theta + [0.0] * (len(covariances) - 1 - len(theta))
