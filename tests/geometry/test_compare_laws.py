"""The engine against distances in high precision, against its own general route, and against symmetries."""

import math
import pickle
import random
import shutil

import pytest
import sympy
from campaign_pairs import extreme_pair
from campaign_references import by_singular, discrepancy_fits
from graph_strategies import random_mag
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from oracles import Bare, discrete_pair, gaussian_pair, numerical_order

from algstat import Undecided, compare, discrete, gaussian, rho, taylor
from benchmarks.inputs import remarked

rngs = st.integers(0, 2**32).map(random.Random)


def any_pair(rng):
    return gaussian_pair(rng, rng.randint(3, 5)) if rng.random() < 0.6 else discrete_pair(rng, 3)


@settings(max_examples=20)
@given(rngs)
def test_orders_match_distances_in_high_precision(rng):
    a, b, at = gaussian_pair(rng, 4) if rng.random() < 0.7 else discrete_pair(rng, 3)
    result = compare(a, b, at)
    assert result.one_sided == (numerical_order(a, b, result.point), numerical_order(b, a, result.point))


@settings(max_examples=60)
@given(rngs)
def test_shortcuts_agree_with_the_general_route(rng):
    a, b, at = any_pair(rng)
    quick, general = compare(a, b, at), compare(Bare(a), Bare(b), at, budget=0.5)
    for found, expected in zip((*quick.one_sided, quick.overlap), (*general.one_sided, general.overlap), strict=True):
        assert isinstance(expected, Undecided) or found == expected
    if at is None and not isinstance(general.discrepancy, Undecided):
        assert quick.discrepancy == general.discrepancy


@given(rngs)
def test_swapping_the_models_swaps_the_answers(rng):
    a, b, at = any_pair(rng)
    forward, backward = compare(a, b, at), compare(b, a, at, seed=1)
    assert forward.one_sided == backward.one_sided[::-1] and forward.overlap == backward.overlap
    if at is None:
        assert forward.discrepancy == {symbol: -form for symbol, form in backward.discrepancy.items()}


@given(rngs)
def test_relabelling_changes_nothing(rng):
    first = random_mag(rng, 5, 0.45, 0.3)
    second, names = (
        remarked(rng, first, 2),
        dict(zip(first.nodes, rng.sample(["é", "S", "x_1", "M. Work", "E"], 5), strict=True)),
    )
    plain = compare(gaussian(first), gaussian(second))
    renamed = compare(gaussian(first.relabelled(names)), gaussian(second.relabelled(names)))
    symbols = {x: rho(*(names[name] for name in x.names)) for x in plain.a.coordinates}
    assert (plain.one_sided, plain.overlap) == (renamed.one_sided, renamed.overlap)
    assert {symbols[x]: form.xreplace(symbols) for x, form in plain.discrepancy.items()} == renamed.discrepancy


@given(rngs)
def test_a_witness_is_tangent_to_both_models(rng):
    a, b, at = any_pair(rng)
    result = compare(a, b, at)
    if result.overlap:
        assert any(result.witness.values()) and all(m.tangent_cone(at).contains(result.witness) for m in (a, b))
    else:
        assert result.witness is None


@given(rngs)
def test_the_discrepancy_is_the_difference_of_the_two_graphs(rng):
    a, b, at = gaussian_pair(rng, rng.randint(3, 5))
    result = compare(a, b, at)
    if 1 < result.order < math.inf and a.tangent_space(at).free == b.tangent_space(at).free:
        for x in set(a.coordinates) - set(a.tangent_space(at).free):
            on_a, on_b = (taylor(x, at=result.point, modulo=model).polynomial(result.order) for model in (a, b))
            assert sympy.expand(on_a - on_b - result.discrepancy.get(x, 0)) == 0


@settings(max_examples=10)
@given(rngs)
def test_a_comparison_pickles_and_repeats_itself(rng):
    a, b, at = any_pair(rng)
    result, fresh = compare(a, b, at), compare(a, b, at)
    assert fresh.witness == result.witness
    assert repr(pickle.loads(pickle.dumps(result))) == repr(fresh)
    assert pickle.loads(pickle.dumps(result.explain())) == fresh.explain()


@settings(max_examples=15)
@given(rngs)
def test_the_discrepancy_matches_graphs_solved_in_high_precision(rng):
    family, size = rng.choice([(gaussian, 4), (discrete, 3)])
    first = random_mag(rng, size, 0.6, 0.3)
    result = compare(family(first), family(remarked(rng, first, 2)))
    assume(1 < result.order < math.inf)
    assert discrepancy_fits(result, rng)


@pytest.mark.skipif(not shutil.which("Singular"), reason="needs Singular")
@settings(max_examples=15)
@given(rngs)
def test_singular_confirms_orders_overlap_and_witness_at_extreme_points(rng):
    result = compare(*extreme_pair(rng))
    found = by_singular(result.a, result.b, result.point, result.witness)
    assume(found)
    assert found == (*result.one_sided, result.overlap, result.overlap)


def test_a_display_leaves_out_a_discrepancy_that_is_costly_until_it_is_read(monkeypatch):
    monkeypatch.setattr("algstat.geometry.comparison.DISPLAY_SECONDS", 1e-4)
    result = compare(gaussian("1 -> 2 -> 3 -> 4"), gaussian("1 <-> 2 <-> 3 <-> 4"))
    assert "read .discrepancy" in repr(result)
    assert len(result.discrepancy) == 2 and "read .discrepancy" not in repr(result)


def test_leaving_out_the_coordinates_that_do_not_occur_keeps_the_discrepancy(monkeypatch):
    chain = " -> ".join(map(str, range(1, 19)))
    a, b = gaussian(f"{chain} -> x <- y"), gaussian(f"{chain} -> x -> y")
    point = a.point({f"{i} -> {i + 1}": sympy.Rational(i, 20) for i in range(1, 18)})
    monkeypatch.setattr("algstat.geometry.smooth.leading.EVALUATIONS_FOR_HALVING", 0)
    halved = compare(a, b, point).discrepancy
    monkeypatch.setattr("algstat.geometry.smooth.leading.FEW_COORDINATES", 100)
    assert len(halved) == 18 and halved == compare(a, b, point).discrepancy
