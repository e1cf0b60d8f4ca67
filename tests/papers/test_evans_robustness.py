"""Section 6 of Evans: biases that are of second order."""

import math

import sympy

from algstat import Independences, discrete, gaussian, lam, probability, regression, rho, robustness_criterion, taylor


def test_section_6_1_double_robustness():
    model = discrete("Z -> X -> Y; Z -> Y")
    adjusted = sum(probability(model, {"Z": z}) * probability(model, {"Y": 1}, {"X": 1, "Z": z}) for z in (0, 1))
    bias = probability(model, {"Y": 1}, {"X": 1}) - adjusted
    submodels = [discrete(Independences(text), variables=model.variables) for text in ("X _||_ Z", "Y _||_ Z | X")]
    assert [taylor(bias, modulo=submodel).order for submodel in submodels] == [math.inf, math.inf]
    assert taylor(bias, at=discrete("X -> Y; Z"), modulo=model).order == 2
    assert taylor(bias, at=discrete("Z -> X -> Y"), modulo=model).order == 1
    leading = taylor(bias, modulo=model).leading
    assert sympy.expand(leading - lam("X", "Z") * (lam("Y", "Z") - lam("X", "Y", "Z")) / 2) == 0
    assert robustness_criterion(bias, submodels).applies is True


def test_section_6_2_triple_robustness():
    def edges(text):
        return gaussian(text, variables=["A", "M", "Y"])

    bias = rho("A", "M") * rho("M", "Y") + 2 * rho("A", "M") * rho("A", "Y") - rho("A", "Y") * rho("M", "Y")
    two_right = [edges("A <-> M"), edges("M <-> Y"), edges("A <-> Y")]
    assert robustness_criterion(bias, two_right).applies is True and taylor(bias).order == 2
    assert robustness_criterion(bias, two_right[:2]).failed == ["the tangent spaces together span the whole space"]
    assert robustness_criterion(bias + rho("A", "Y"), two_right).failed == ["the function vanishes on submodel 3"]


def test_section_6_3_post_double_selection():
    model = gaussian("Z -> X -> Y; Z -> Y")
    bias = regression("Y", "X") - regression("Y", "X", given=["Z"])
    # Single selection drops Z where it barely affects Y; double selection only where it barely affects X too.
    assert taylor(bias, at=gaussian("Z -> X -> Y"), modulo=model).order == 1
    assert taylor(bias, at=gaussian("X -> Y; Z"), modulo=model).order == 2
    assert taylor(bias, modulo=model).leading == rho("X", "Z") * rho("Y", "Z")
