"""Laws that every family with a chart obeys."""

import pickle
import random

import numpy as np
import pytest
from graph_strategies import all_mags, random_admg, random_mag
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import (
    Bare,
    elementary_statements,
    holds_at,
    random_chain_graph,
    random_discrete,
    random_gaussian,
    small_point,
)

from algstat import Graph, Independence, discrete, gaussian, lam, loglinear
from algstat.budget import Budget
from algstat.exact.numbers import PrimeField
from algstat.geometry.smooth.germs import Germ
from algstat.geometry.smooth.manifolds import ambient
from algstat.models.graphoid import subsets

rngs = st.integers(0, 2**32).map(random.Random)


def random_model(rng):
    if rng.random() < 0.4:
        return random_gaussian(rng, rng.randint(2, 6))
    n = rng.randint(2, 5)
    return random_discrete(rng, n, [rng.choice([2, 2, 2, 3]) if n < 5 else 2 for _ in range(n)])


def corank(model, point):
    return Germ(ambient(point).cut(model.equations), PrimeField(0), Budget()).dimension


@settings(max_examples=150)
@given(rngs)
def test_the_chart_lies_in_the_model_and_the_equations_cut_out_its_dimension(rng):
    model = random_model(rng)
    point = small_point(rng, model)
    model.space.checked(point.state)
    assert not any(model.equations(point.state))
    assert corank(model, point) == corank(model, model.space.point()) == model.dimension


@settings(max_examples=80)
@given(rngs)
def test_a_patch_is_centred_at_its_point(rng):
    model = random_model(rng)
    for point in small_point(rng, model), model.space.point():
        patch = model.patch(point)
        assert (model.space.array(patch.chart(patch.centre)) == model.space.array(point.state)).all()
        assert len(patch.centre) == model.dimension


@given(rngs)
def test_the_coordinate_tangent_space_is_that_of_the_equations(rng):
    model = random_model(rng)
    if model.space.dimension < 20:
        assert model.tangent_space() == Bare(model).tangent_space()


@given(rngs)
def test_the_constraints_vanish_on_the_model_and_have_its_rank(rng):
    model = random_gaussian(rng, 5)
    point = model.space.standardised(small_point(rng, model))
    constraints, values = model.constraints(), {symbol: float(value) for symbol, value in point.items()}
    assert len(constraints) == len(model.coordinates) - model.dimension
    assert all(abs(polynomial.xreplace(values)) < 1e-12 for polynomial in constraints)
    jacobian = [[float(p.diff(x).xreplace(values)) for x in model.coordinates] for p in constraints]
    assert not jacobian or np.linalg.matrix_rank(jacobian) == len(constraints)


@pytest.mark.parametrize("family", [gaussian, discrete])
def test_a_generic_point_of_a_mag_has_its_separations_and_no_others(family):
    rng = random.Random(1)
    graphs = rng.sample(all_mags(4, undirected=True), 40) + [random_mag(rng, 5, 0.3, 0.4) for _ in range(8)]
    for graph in graphs:
        point = family(graph).generic_point()
        for statement in elementary_statements(graph.nodes):
            assert holds_at(point, statement) == bool(graph.separated(statement.left, statement.right, statement.given))


@given(rngs)
def test_what_a_structure_implies_holds_at_a_generic_point(rng):
    model = random_model(rng)
    point = small_point(rng, model)
    assert all(holds_at(point, s) for s in elementary_statements(model.variables) if model.implies(s))


@given(rngs)
def test_the_nested_model_of_a_mag_is_its_ordinary_model(rng):
    mag = random_mag(rng, 5, 0.35, 0.4)
    nested = type(discrete("a -> b; a <-> b"))(discrete(mag).space, mag)
    assert nested.dimension == Bare(discrete(mag)).tangent_space().dimension


@given(rngs)
def test_nested_constraints_vanish_on_the_margins_of_hidden_variable_dags(rng):
    admg = random_admg(rng, rng.randint(4, 5), 0.5, 0.3)
    edges = [edge for edge in admg.edges if edge.arrow == "->"]
    edges += [(f"h{u}{v}", "->", child) for u, arrow, v in admg.edges if arrow == "<->" for child in (u, v)]
    full = small_point(rng, discrete(Graph.from_edges(edges, nodes=admg.nodes)))
    model = discrete(admg, markov="nested")
    assert model.contains(full.state.margin(model.variables).aligned(model.variables))


@given(rngs, st.sampled_from(["amp", "type3"]))
def test_mixed_chain_types_agree_with_their_charts_where_they_have_one(rng, markov):
    model = discrete(random_chain_graph(rng, 4), markov=markov)
    if model.chart is not None:
        point = small_point(rng, model)
        for component in model.components:
            assert all(holds_at(point, statement) for statement in model._mixed_statements(component))
        assert corank(model, point) == model.dimension


@given(rngs)
def test_floats_within_rounding_are_in_the_model_and_others_are_not(rng):
    model = random_model(rng)
    array = np.asarray(small_point(rng, model))
    assert model.contains(array)
    if model.dimension < model.space.dimension:
        noise = 1 + 1e-5 * np.random.default_rng(0).normal(size=array.shape)
        is_gaussian = model.space.kind.startswith("Gaussian")
        moved = array + noise + noise.T - 2 if is_gaussian else array * noise / (array * noise).sum()
        assert not model.contains(moved)


@settings(max_examples=15)
@given(rngs)
def test_models_pickle_after_use(rng):
    model = random_model(rng)
    point, constraints = model.generic_point(), model.constraints()
    copy, same_point, same_constraints = pickle.loads(pickle.dumps((model, point, constraints)))
    assert copy.contains(same_point) and repr(copy) == repr(model) and len(same_constraints) == len(constraints)


def test_the_two_readings_of_type_three_differ():
    pairwise, block_recursive = (family("1 -> 2 -- 3 -- 4", markov="type3") for family in (gaussian, discrete))
    statement = Independence(1, 4, 3)
    assert block_recursive.implies(statement) and not holds_at(pairwise.generic_point(), statement)


def test_intrinsic_sets_of_the_verma_graph():
    heads = discrete("A -> L -> B -> Y; A -> B; L <-> Y").intrinsic_sets
    assert {"".join(sorted(members)): head for members, head in heads.items()} == {
        "A": ("A",),
        "L": ("L",),
        "B": ("B",),
        "Y": ("Y",),
        "LY": ("L", "Y"),
    }


@given(rngs)
def test_zeros_give_a_hierarchical_model_exactly_when_they_are_closed_upward(rng):
    names = list("1234")
    interactions = [set(part) for part in subsets(names) if part]
    absent = rng.sample(interactions, rng.randint(0, 3))
    if rng.random() < 0.7:
        absent = [part for part in interactions if any(zero <= part for zero in absent)]
    model = loglinear(names, zero=[lam(*part) for part in absent])
    is_closed = all(part in absent for part in interactions if any(zero <= part for zero in absent))
    assert model.reading.startswith("Hierarchical") == is_closed
    assert set(model.tangent_space().free) == {lam(*part) for part in interactions if part not in absent}
