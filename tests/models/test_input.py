"""What users type, and what they are told when it is wrong."""

import math
import pickle
from fractions import Fraction

import networkx
import numpy as np
import pandas as pd
import pytest
import sympy

from algstat import (
    AlgstatError,
    Graph,
    Independences,
    Undecided,
    UndecidedError,
    agreeing_edges,
    compare,
    design_matrix,
    discrete,
    gaussian,
    lam,
    loglinear,
    prob,
    probability,
    rho,
    semialgebraic,
    taylor,
)
from benchmarks.inputs import discriminating_pair

x, y, z = sympy.symbols("x y z")
XYZ = ["X", "Y", "Z"]
HALF = Fraction(1, 2)
COLLIDER, CHAIN = gaussian("X -> Z <- Y", variables=XYZ), gaussian("X -> Z -> Y", variables=XYZ)
POSITIVE = sympy.Symbol("p", positive=True)
LINES = semialgebraic(sympy.Or(*(sympy.Eq(y, k * x) & sympy.Eq(z, k * k * x) for k in range(40))), [x, y, z])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: gaussian("X -> Y -> Z -> X"), "cycle"),
        (lambda: gaussian("X -> Y\nY => Z"), "line 2"),
        (lambda: gaussian("a -> c -- d <- b"), "markov="),
        (lambda: gaussian("a -> b", markov="amp2"), "markov must be"),
        (lambda: gaussian("a -> b -- c -> a", markov="lwf"), "cycle"),
        (lambda: gaussian("a -> b", variables=["a"]), "lacks b"),
        (lambda: gaussian("a -> b", variables="ab"), "list of names"),
        (lambda: gaussian(""), "at least one"),
        (lambda: gaussian(3), "int"),
        (lambda: discrete("a -> b", levels=1), "from 2"),
        (lambda: discrete("a -> b", levels=[2, 3]), "order"),
        (lambda: discrete("a -> b", levels={"c": 3}), "lacks: c"),
        (lambda: compare(COLLIDER, gaussian("X -> Z -> Wage")), "Wage"),
        (lambda: compare(COLLIDER, discrete("X -> Z <- Y")), "different kinds"),
        (lambda: compare(discrete("X -> Y"), discrete("X -> Y", levels=3)), "levels"),
        (lambda: compare(COLLIDER, "X -> Z -> Y"), "Expected a model"),
        (lambda: compare(COLLIDER, CHAIN, budget=0), "budget"),
        (lambda: compare(COLLIDER, CHAIN, seed="a"), "seed"),
        (lambda: compare(COLLIDER, CHAIN, at={rho("X", "Y"): HALF}), "not in the first model"),
        (lambda: compare(COLLIDER, CHAIN, at={rho("X", "Y"): 1e-12}), "1e-12.*model.point"),
        (lambda: compare(COLLIDER, CHAIN, at={rho("X", "W"): HALF}), "W"),
        (lambda: compare(COLLIDER, CHAIN, at={rho("Y", "Z"): 2}), "positive definite"),
        (lambda: compare(COLLIDER, CHAIN, at={rho("Y", "Z"): math.nan}), "finite"),
        (lambda: compare(COLLIDER, CHAIN, at={rho("Y", "Z"): "1/2"}), "not a number"),
        (lambda: compare(COLLIDER, CHAIN, at={rho("Y", "Z"): 1 / sympy.pi}), "algebraic"),
        (lambda: compare(COLLIDER, CHAIN, at=[[1, 0, 0], [0, 1, 0.5], [0, 0.4, 1]]), "symmetric"),
        (lambda: compare(COLLIDER, CHAIN, at=np.eye(4)), "3 by 3"),
        (lambda: compare(COLLIDER, CHAIN, at=[[1, 0], [0]]), "3 by 3"),
        (lambda: compare(COLLIDER, CHAIN, at=CHAIN), "generic point"),
        (lambda: compare(COLLIDER, CHAIN, at=COLLIDER | CHAIN), "reducible"),
        (lambda: compare(gaussian("X -> Z <- Y"), CHAIN, at=np.eye(3)), "order"),
        (lambda: discrete("1 -> 2").contains([[HALF, HALF], [0, 0]]), "strictly positive"),
        (lambda: discrete("1 -> 2").contains([[1, 2], [3, 4]]), "sums to 10"),
        (lambda: discrete("1 -> 2").tangent_space({lam(1, 2): HALF}), "not algebraic"),
        (lambda: discrete("1 -> 2", levels=3).tangent_space().contains({lam(1, 2): 1}), "levels="),
        (lambda: COLLIDER.point({"Z -> X": 0.3}), "no edge Z -> X"),
        (lambda: COLLIDER.point({"X -> Z": 0.3, "Z <- X": 0.4}), "two weights"),
        (lambda: gaussian("X <-> Y").point({"X <-> Y": 2}), "positive definite"),
        (lambda: discrete("X <-> Y").point({"p(X=1, Y=1)": 0.9}), "positive"),
        (lambda: list(gaussian(discriminating_pair(12)[1]).constraints()), "too large to expand"),
        (lambda: discrete("; ".join(map(str, range(40)))).coordinates, "limit"),
        (lambda: semialgebraic(["x - y"], [x, y]), "never evaluated"),
        (lambda: semialgebraic([x == y], [x, y]), "sympy.Eq"),
        (lambda: semialgebraic([x - z], [x, y]), "z is not among"),
        (lambda: semialgebraic([y - sympy.exp(x)], [x, y]), "not a polynomial"),
        (lambda: semialgebraic([y - x**10**9], [x, y]), "limit"),
        (lambda: semialgebraic([(x + y + z + 1) ** 900], [x, y, z]), "too large"),
        (lambda: semialgebraic([x != 0], [x]), "sympy.Ne"),
        (lambda: semialgebraic([POSITIVE > 0], [POSITIVE]), "declared"),
        (lambda: semialgebraic([(x + 10**100) ** 9000], [x]), "digits"),
        (lambda: semialgebraic([y - x**2], {x, y}).contains([2, 4]), "order.*doubt"),
        (lambda: LINES.constraints(), "limit"),
        (lambda: len(discrete("; ".join(map(str, range(70)))).constraints()), "too many"),
        (lambda: discrete("; ".join(f"0 <-> {leaf}" for leaf in range(1, 40))).dimension, "intrinsic sets"),
        (lambda: discrete("1 -> 2", levels={2, 3}), "whole number"),
        (lambda: gaussian("1 -> 2", variables=range(10**12)), "2,000 variables"),
        (lambda: compare(COLLIDER, CHAIN, at={rho("X", "Z"): None}), "not a number"),
        (lambda: compare(COLLIDER, CHAIN, at={rho("X", "Y"): Fraction(1, 10**400)}), "e-400"),
        (lambda: np.asarray(CHAIN.point({"X -> Z": 10**400})), "too large for floating point"),
        (lambda: probability(discrete("X -> Y"), ["Y"]), "maps variables"),
        (lambda: design_matrix(3), "number of levels"),
        (lambda: agreeing_edges(CHAIN, "X -> Y"), "Expected a model"),
        (lambda: loglinear(XYZ, zero=[lam("X", "W")]), "lacks: W"),
        (lambda: taylor(1 / x), "denominator"),
        (lambda: taylor(x * y, at={sympy.Symbol("x", real=True): 1}), "no coordinate x"),
        (lambda: taylor(lam("X", "Y"), at=dict(discrete("X -> Y").point())), "no coordinate lam"),
        (lambda: taylor(prob({"X": 0}), at=dict(discrete("X -> Y").point())), "no coordinate prob"),
        (lambda: taylor("x + 1"), "never evaluated"),
        (lambda: rho(1, "1"), "distinct"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(AlgstatError, match=cause):
        call()


def test_undecided_has_no_truth_value_and_compares_with_no_number():
    undecided = Undecided("no reason", lower=2)
    for use in bool, float, lambda u: u == 3, lambda u: u < 3, lambda u: 3 <= u, lambda u: u != math.inf:  # noqa: SIM300
        with pytest.raises(UndecidedError):
            use(undecided)


def test_symbols_are_distinct_for_distinct_pairs_and_pickle():
    pairs = [("1", "23"), ("12", "3"), ("a, b", "c"), ("a", "b, c"), ("a'", "'b"), ("01", "1"), ("x_1", "lambda")]
    symbols = [rho(*pair) for pair in pairs] + [lam("a", "b", margin=["a", "b"]), prob({"a": 1})]
    assert len(set(map(str, symbols))) == len(symbols) and pickle.loads(pickle.dumps(symbols)) == symbols


def test_integer_names_sort_and_others_keep_their_order():
    assert gaussian("10 -> 2 -> 1").variables == ("1", "2", "10")
    assert gaussian(networkx.DiGraph([("b", "a")]), variables=["c", "a", "b"]).variables == ("c", "a", "b")
    assert gaussian("b -> a").variables == ("b", "a")


def test_every_way_to_write_a_point_means_the_same():
    matrix = [[4, 0, 0], [0, 1, 1], [0, 1, 9]]
    frame = pd.DataFrame(matrix, index=XYZ, columns=XYZ).loc[["Z", "X", "Y"], ["Y", "Z", "X"]]
    points = [matrix, np.array(matrix, float), sympy.Matrix(matrix), frame, [0, 0, 1 / 3], {rho("Z", "Y"): 1 / 3}]
    found = [compare(COLLIDER, CHAIN, at=point).discrepancy for point in points]
    assert all(discrepancy == {rho("X", "Y"): -rho("X", "Z") / 3} for discrepancy in found)


@pytest.mark.parametrize("at", [[[1, 0, 0], [0, 1, 1], [0, 1, 2]], {rho("Y", "Z"): sympy.sqrt(2) / 2}])
def test_irrational_correlations_stay_exact(at):
    assert compare(COLLIDER, CHAIN, at=at).discrepancy == {rho("X", "Y"): -sympy.sqrt(2) / 2 * rho("X", "Z")}
    assert CHAIN.tangent_space(at).contains({rho("X", "Z"): sympy.sqrt(2), rho("X", "Y"): 1})


def test_edge_weights_give_the_covariance_of_the_linear_system():
    model = gaussian("X -> Y; Y <-> Z")
    point = model.point({"Y <- X": 0.5, "Z <-> Y": Fraction(1, 3), "X <-> X": 2})
    assert point.exact == sympy.Matrix([[2, 1, 0], [1, sympy.S(3) / 2, sympy.S(1) / 3], [0, sympy.S(1) / 3, 1]])
    selected = gaussian(Graph("A -> S <- B", selection="S")).point({"A -> S": 1, "B -> S": 1})
    assert selected[rho("A", "B")] == -sympy.S.Half


def test_conditional_tables_give_a_network_its_point():
    model = discrete("X -> Y", levels={"Y": 3})
    point = model.point({"X": [0.25, 0.75], "Y": [[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]]})
    assert point[prob({"X": 1, "Y": 2})] == sympy.Rational(3, 5)
    table = pd.Series(np.asarray(point).T.ravel(), pd.MultiIndex.from_product([range(3), range(2)], names=["Y", "X"]))
    assert model.space.point(table) == point


def test_pairwise_statements_do_not_define_a_discrete_model():
    pairwise = discrete(Independences("a _||_ c; b _||_ c"), variables=["a", "b", "c"])
    assert compare(pairwise, discrete("a <-> b; c")).one_sided == (1, math.inf)
    assert compare(gaussian(Independences("a _||_ c; b _||_ c")), gaussian("a <-> b; c")).order == math.inf


def test_statements_that_amount_to_a_graph_have_a_generic_point():
    submodel = gaussian("X _||_ Y; X _||_ Z | Y")
    assert submodel.dimension == 1 and compare(COLLIDER, CHAIN, at=submodel).order == 1


def test_sets_in_named_coordinates_compare_with_graphs():
    xy, xz, yz = CHAIN.coordinates
    assert compare(semialgebraic([xy - xz * yz], [yz, xy, xz]), CHAIN).order == math.inf
    assert compare(gaussian("X -- Z -- Y"), semialgebraic([xy - xz * yz - xz**5], [xy, xz, yz])).order == 5
    table = discrete("X; Y")
    a, b, c, d = cells = table.space.polynomial_coordinates
    assert compare(table, semialgebraic([a * d - b * c], cells)).order == math.inf
    assert compare(table, semialgebraic([lam("X", "Y") - lam("X") ** 3], table.coordinates)).order == 3


def test_a_union_is_smooth_where_one_part_alone_passes():
    union = COLLIDER | CHAIN
    at = CHAIN.point({"X -> Z": HALF, "Z -> Y": HALF})
    assert union.contains(at) and not (COLLIDER & CHAIN).contains(at)
    assert compare(union, CHAIN, at=at).order == math.inf and union.dimension == 2


def test_a_series_is_read_by_its_labels():
    weights = {"Z -> Y": HALF, "X -> Z": Fraction(1, 10)}
    assert CHAIN.point(pd.Series(weights)) == CHAIN.point(weights)
    model = discrete("1 -> 2", levels=pd.Series({2: 3, 1: 2}))
    assert model.space.levels == {"1": 2, "2": 3}
    chances = {name: Fraction(1, 3 + i) for i, name in enumerate(reversed(model.chart.parameters))}
    assert model.point(pd.Series(chances)) == model.point(chances)


@pytest.mark.parametrize("scale", [sympy.Float("1e-400"), sympy.Float("1e400"), sympy.Integer(10) ** 5000], ids="abc")
def test_a_coefficient_out_of_the_range_of_floats_counts(scale):
    result = compare(semialgebraic([y - scale * x**2 - x**3], [x, y]), semialgebraic([y], [x, y]))
    assert result.order == 2 and "2-near-equivalent" in result.latex()


def test_floats_that_print_alike_are_different_models():
    first, second = (semialgebraic([y - slope * x], [x, y]) for slope in (0.1, 0.10000000000000002))
    assert first.fingerprint != second.fingerprint and compare(first, second).order == 1


def test_a_union_of_many_parts_never_multiplies_their_equations():
    assert not LINES.is_smooth() and LINES.tangent_space([1, 2, 4]).basis == [{x: 1, y: 2, z: 4}]


def test_floats_on_a_boundary_are_within_rounding_on_either_side():
    arc = semialgebraic([x**2 + y**2 - 1, y >= x], [x, y])
    root = math.sqrt(0.5)
    assert arc.contains([root, math.nextafter(root, 0)]) and not arc.contains([0.8, 0.6])


def test_floats_are_judged_exactly_where_they_cancel_or_overflow():
    line = semialgebraic([sympy.expand((x - 3 * y) ** 5)], [x, y])
    assert line.contains([3 * math.e, math.e]) and not line.contains([3.001 * math.e, math.e])
    cubic = semialgebraic([x * x * y - 2 * y * y * x], [x, y])
    assert cubic.contains([2e200, 1e200]) and not cubic.contains([1e200, 1e200])


def test_a_series_follows_the_declared_order_of_its_categories():
    grades = pd.CategoricalIndex(["low", "mid", "high"], categories=["low", "mid", "high"])
    cells = [Fraction(count, 14) for count in (2, 2, 1, 4, 4, 1)]
    table = pd.Series(cells, pd.MultiIndex.from_product([grades, [0, 1]], names=["X", "Y"]))
    model = loglinear(["X", "Y"], zero=[lam("X", "Y", levels=(0, 0))], levels=[3, 2])
    assert model.contains(table) and model.contains(table.iloc[::-1])


def test_a_set_in_named_coordinates_has_only_its_points_that_are_distributions():
    saturated, full = discrete("X -> Y"), gaussian("1 -> 2 -> 3; 1 -> 3")
    cells = saturated.space.polynomial_coordinates
    symmetric = saturated & semialgebraic([cells[1] - cells[2], sum(cells) - 1], cells)
    assert symmetric.dimension == 2 and all(min(symmetric.generic_point(seed).values()) > 0 for seed in range(9))
    assert (full & semialgebraic([rho(1, 2) - 1], full.coordinates)).dimension == -1


def test_a_sequence_is_refused_where_two_models_order_their_coordinates_differently():
    backwards = semialgebraic([rho("X", "Y")], COLLIDER.coordinates[::-1])
    with pytest.raises(AlgstatError, match="different orders"):
        compare(backwards, COLLIDER, at=[HALF, 0, 0])
    assert compare(backwards, COLLIDER, at=np.eye(3)).order == math.inf


def test_a_divisor_that_cancels_still_excludes_its_zeros():
    line = semialgebraic([(x**2 - 1) / (x - 1) - y], [x, y])
    assert line.contains([2, 3]) and not line.contains([1, 2])


def test_an_intersection_keeps_constraints_that_only_share_a_name():
    a, b = gaussian("a -> b -> c -> d; a -> c; b <-> d"), gaussian("a -> c -> b -> d; a -> b; c <-> d")
    assert set((a & b).constraints()) == {*a.constraints(), *b.constraints()}
    assert len((CHAIN & CHAIN).constraints()) == 1


def test_the_edges_of_a_graph_and_those_of_its_mag_both_name_parameters():
    model = gaussian(Graph("a -> s <- b; b -> c", selection="s"))
    assert "a -- b" in model.chart.parameters
    assert model.point({"a -- b": 0.3})[rho("a", "b")] > 0 > model.point({"a -> s": 1, "b -> s": 1})[rho("a", "b")]
