"""Vanishing ideals: known generators, agreement between routes, and the real Macaulay2 and Singular."""

import pickle
import random
import shutil
import subprocess

import pytest
import sympy
from graph_strategies import admgs, random_admg
from hypothesis import given, settings

from algstat import (
    Graph,
    ModelError,
    Undecided,
    UndecidedError,
    arma,
    discrete,
    gaussian,
    is_submodel,
    parametric,
    rho,
    same_model,
    semialgebraic,
    to_macaulay2,
    to_singular,
)
from algstat.budget import Budget
from algstat.exact.groebner import from_terms, groebner_basis
from algstat.geometry.ideals.images import ImageIdeal

s, t, x, y, z = sympy.symbols("s t x y z")
VERMA = "1 -> 2 -> 3 -> 4; 1 -> 3; 2 <-> 4"

needs_singular = pytest.mark.skipif(not shutil.which("Singular"), reason="Singular is not installed")
needs_macaulay2 = pytest.mark.skipif(not shutil.which("M2"), reason="Macaulay2 is not installed")


@pytest.fixture(params=["with PATH", "alone"])
def programs(request, monkeypatch):
    if request.param == "alone":
        monkeypatch.setenv("PATH", "")


def factors(count, indicators):
    hidden = [f"h{k}" for k in range(count)]
    return gaussian(Graph.from_edges([(h, "->", i) for h in hidden for i in range(1, indicators + 1)], latent=hidden))


def reduced(polynomials, model):
    polynomials = list(polynomials)
    return (
        sympy.groebner(polynomials, *model.space.polynomial_coordinates, order="grevlex", domain="QQ").exprs
        if polynomials
        else []
    )


def test_evans_figure_5a(programs):
    model = gaussian("1 -> 2 <- 3; 2 -> 4 <- 3")
    second = rho(1, 4) * (rho(2, 3) ** 2 - 1) + rho(1, 2) * (rho(2, 4) - rho(2, 3) * rho(3, 4))
    assert reduced(model.vanishing_ideal(), model) == reduced([rho(1, 3), second], model)


# Generators by degree. Factor analysis: Drton, Sturmfels and Sullivant (2007). Three by three by three tables of
# rank two: Landsberg and Manivel (2004). The binary four-cycle: Geiger, Meek and Sturmfels (2006).
@pytest.mark.parametrize(
    ("model", "degrees"),
    [
        (factors(1, 3), {}),
        (factors(1, 7), {2: 70}),
        (factors(2, 5), {5: 1}),
        (factors(2, 6), {3: 5, 5: 6}),
        (discrete("1 -- 2 -- 3 -- 4 -- 1"), {1: 1, 2: 8, 4: 8}),
        (discrete(Graph("h -> 1; h -> 2; h -> 3; h -> 4", latent="h"), levels={"h": 2}), {1: 1, 3: 32}),
        (parametric([t**3, t**4, t**5], t, [x, y, z]), {2: 1, 3: 2}),
    ],
)
def test_published_numbers_of_generators(model, degrees, programs):
    ideal = model.vanishing_ideal()
    assert ideal.is_complete and ideal.degrees == degrees
    point = dict(model.generic_point())
    assert not any(generator.xreplace(point) for generator in ideal[::9])


@settings(max_examples=25)
@given(admgs(3, 5))
def test_elimination_by_nodes_agrees_with_linear_algebra(graph):
    model = gaussian(graph)
    ideal = model.vanishing_ideal()
    low = {degree: count for degree, count in ideal.degrees.items() if degree <= 4}
    assert model.vanishing_ideal(degree=4).degrees == low
    assert all(generator == sympy.expand(generator.doit()) for generator in ideal)


@pytest.mark.parametrize(
    "model", [factors(1, 4), arma(1, 1, lags=4), discrete("1 -> 3 <- 2"), gaussian("1 -> 2 -> 3 -> 4")]
)
def test_saturation_agrees_with_elimination_of_the_chart(model):
    image = ImageIdeal(model, 0)
    saturated = [from_terms(terms, image.ring) for terms in image.complete(Budget())[0]]
    eliminated = image._substituted(image._eliminated(Budget()), 1)
    assert groebner_basis(saturated, image.ring, Budget()) == groebner_basis(eliminated, image.ring, Budget())


def test_large_coefficients_are_exact():
    u, v = 10**30 * t**2 + t / 7, t**3 - 12345 * t
    (generator,) = parametric([u, v], t, [x, y]).vanishing_ideal()
    assert sympy.cancel(generator / sympy.resultant(u - x, v - y, t)).is_Rational


def test_a_bound_on_the_degree_is_stated():
    ideal = factors(2, 6).vanishing_ideal(degree=4)
    assert (ideal.is_complete, ideal.degree, ideal.degrees) == (False, 4, {3: 5})
    assert "up to degree 4" in repr(ideal) and list(pickle.loads(pickle.dumps(ideal))) == list(ideal)
    with pytest.raises(ModelError):
        factors(2, 6).vanishing_ideal(degree=0)


def test_an_unfinished_ideal_cannot_be_mistaken_for_the_whole(programs):
    ideal = factors(3, 8).vanishing_ideal(budget=0.5)
    assert isinstance(ideal, Undecided) and not ideal.partial.is_complete
    with pytest.raises(UndecidedError):
        list(ideal)


@pytest.mark.parametrize(
    ("conditions", "generators"),
    [
        ([x**2 + y**2], [x, y]),
        ([y**3], [y]),
        ([x * y, y >= x**2], [x]),
        ([x**2 - y**2 * z, z < 0], [x, y]),
        ([x**2 + 1], [1]),
        ([x**2 - 2, x > 0], [x**2 - 2]),
        ([x >= 0, x <= 0], [x]),
        ([x * y, x * z], [x * y, x * z]),
        ([x**2 + y**2 + z**2 - 1, x**2 - y * z], [x**2 + y**2 + z**2 - 1, x**2 - y * z]),
    ],
)
def test_the_ideal_of_a_set_is_that_of_its_real_points(conditions, generators):
    model = semialgebraic(conditions, [x, y, z])
    assert reduced(model.vanishing_ideal(), model) == reduced(generators, model)


def test_evans_1_2_an_intersection_and_a_union():
    collider, chain = gaussian("1 -> 3 <- 2"), gaussian("1 -> 3 -> 2")
    assert reduced((collider & chain).vanishing_ideal(), chain) == reduced([rho(1, 2), rho(1, 3) * rho(2, 3)], chain)
    union = (collider | chain).vanishing_ideal()
    assert union.contains(rho(1, 2) * (rho(1, 2) - rho(1, 3) * rho(2, 3))) and not union.contains(rho(1, 2))


@pytest.mark.parametrize("seed", range(12))
def test_a_witness_is_in_one_model_and_not_in_the_other(seed):
    rng = random.Random(seed)
    first, second = (gaussian(random_admg(rng, 4, density, 0.1)) for density in (0.3, 0.7))
    answer = is_submodel(first, second, closure=True)
    assert bool(answer) == all(map(first.vanishing_ideal().contains, second.vanishing_ideal()))
    if not answer:
        assert first.contains(answer.witness) and not second.contains(answer.witness)


def test_sets_differ_from_their_closures():
    saturated, instrument = gaussian("1 -> 2 -> 3; 1 -> 3"), gaussian("1 -> 2 -> 3; 2 <-> 3")
    for model, is_missing in (instrument, lambda r: r[0] == 0), (factors(1, 3), lambda r: sympy.prod(r) <= 0):
        answer = same_model(model, saturated)
        assert not answer and is_missing(list(answer.witness.values()))
        assert same_model(model, saturated, closure=True) and is_submodel(model, saturated)
    assert same_model(gaussian(VERMA), gaussian(Graph("1 -> 2 -> 3 -> 4; 1 -> 3; 2 <- h -> 4", latent="h")))


def test_inclusion_in_an_image_follows_from_its_structure():
    renamed = gaussian(Graph("g -> 1; g -> 2; g -> 3; g -> 4", latent="g"))
    assert same_model(renamed, factors(1, 4)) and is_submodel(renamed, factors(2, 4))
    assert is_submodel(gaussian("1 -- 2 -- 3"), gaussian("1 -> 2 -> 3; 2 <-> 3"))
    star = Graph("h -> 1; h -> 2; h -> 3; h -> 4", latent="h")
    two, three = (discrete(star, levels={"h": count}) for count in (2, 3))
    assert is_submodel(two, three) and is_submodel(discrete("1; 2; 3; 4"), two) and not is_submodel(three, two)


def test_images_are_compared_as_sets():
    parabola, half = parametric([t, t**2], t, [x, y]), parametric([t**2, t**4], t, [x, y])
    assert same_model(parabola, parametric([2 * s + 1, (2 * s + 1) ** 2], s, [x, y])) and is_submodel(half, parabola)
    assert same_model(half, semialgebraic([y - x**2, x >= 0], [x, y]))
    circle = parametric([2 * t / (1 + t**2), 2 * t**2 / (1 + t**2)], t, [x, y])
    answer = same_model(circle, semialgebraic([x**2 + y**2 - 2 * y], [x, y]))
    assert not answer and dict(answer.witness) == {x: 0, y: 2}


def test_inequalities_are_decided_exactly():
    half = parametric([t**2, t**4], t, [x, y])
    assert is_submodel(half, semialgebraic([y - x**2, x >= 0], [x, y]))
    answer = is_submodel(half, semialgebraic([y - x**2, (x - 2) ** 2 > 0], [x, y]))
    assert not answer and answer.witness[x] == 2


EXPORTED = [
    gaussian(Graph.from_edges([('a"; quit;', "->", "-- b"), ("-- b", "->", "β {")])),
    gaussian("1 -- 2 -- 3"),
    gaussian("1 -> 2"),
    factors(1, 4),
    discrete("1 -> 2; 3"),
    arma(1, 1, lags=3),
    parametric([(1 - t**2) / (1 + t**2), t / (3 + 3 * t**2)], t, [x, y]),
]


@needs_singular
@pytest.mark.parametrize("model", EXPORTED)
def test_singular_runs_the_scripts_and_finds_the_same_ideal(model):
    ours = to_singular(model.vanishing_ideal()).partition("ideal I =")[2]
    check = f"ideal A = {ours} ideal B = vanishingIdeal(); size(reduce(A + I, std(B))) + size(reduce(B, std(A))); quit;"
    done = subprocess.run(
        ["Singular", "-q"], input=f"{to_singular(model)}{check}\n", capture_output=True, text=True, timeout=60
    )
    assert done.stdout.split() == ["0"]


@needs_macaulay2
def test_macaulay2_runs_the_scripts_and_finds_the_same_ideals(tmp_path):
    lines = []
    for index, model in enumerate(EXPORTED):
        to_macaulay2(model, tmp_path / f"{index}.m2")
        ours = to_macaulay2(model.vanishing_ideal()).partition("I =")[2]
        lines.append(f'load "{index}.m2"; A = {ours} print(A == vanishingIdeal() and isSubset(I, A));')
    (tmp_path / "all.m2").write_text("\n".join(lines))
    done = subprocess.run(["M2", "--script", "all.m2"], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["true"] * len(EXPORTED), done.stderr


@needs_macaulay2
def test_a_five_node_mixed_graph_agrees_with_macaulay2s_graphical_models(tmp_path):
    model = gaussian("1 -> 2 -> 3 -> 4; 1 -> 3 -> 5; 2 <-> 4")
    script = (
        to_macaulay2(model.vanishing_ideal())
        + """
        needsPackage "GraphicalModels";
        G = gaussianRing mixedGraph(digraph {{1,2},{2,3},{3,4},{1,3},{3,5}}, bigraph {{2,4}});
        J = gaussianVanishingIdeal G;
        entry = b -> if toString b#0 != "s" then 0 else if b#1#0 == b#1#1 then 1 else r_(b#1);
        images = apply(gens G, v -> entry baseName v);
        print((map(R, G, images)) J == I);
    """
    )
    (tmp_path / "peer.m2").write_text(script)
    done = subprocess.run(["M2", "--script", "peer.m2"], cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.stdout.split() == ["true"], done.stderr


def test_a_plain_set_among_gaussians_keeps_its_signs():
    coordinates = [rho(1, 2), rho(1, 3), rho(2, 3)]
    equal, independent = parametric([t, t, t], t, coordinates), gaussian("1; 2; 3")
    assert (independent | equal).vanishing_ideal().contains(rho(1, 2) - rho(1, 3))
    assert is_submodel(gaussian("1 -> 2; 3"), parametric([t, 0, 0], t, coordinates))
    # No correlation is 2, so this set is empty.
    assert is_submodel(semialgebraic([rho(1, 2) - 2], coordinates), independent)


def test_floats_that_print_alike_give_different_models():
    assert not same_model(*(parametric([t, slope * t], t, [x, y]) for slope in (0.1, 0.10000000000000002)))


def test_inclusion_in_a_union_of_half_planes():
    right, upper, diagonal = (semialgebraic([side >= 0], [x, y]) for side in (x, y, x + y))
    assert is_submodel(diagonal, right | upper) and not is_submodel(right, diagonal | upper)


def test_a_chart_that_is_too_long_is_left_out_of_a_script():
    complete = Graph.from_edges((i, "->", j) for j in range(40) for i in range(j))
    assert "too long" in to_singular(gaussian(complete))


def test_the_ideal_of_a_plain_set_among_correlations_has_the_coordinates_of_its_model():
    first, second, third = rho(1, 2), rho(1, 3), rho(2, 3)
    model = gaussian("1 -> 2 -> 3; 1 -> 3") & semialgebraic([first - second**2], [third, second, first])
    ideal = model.vanishing_ideal()
    assert (ideal.coordinates, list(ideal), ideal.degrees) == (model.coordinates, [second**2 - first], {2: 1})
    assert "ring R = 0, (r(1)(2), r(1)(3), r(2)(3)), dp;" in to_singular(ideal)


def test_a_no_from_a_part_of_an_ideal_says_so():
    answer = gaussian("1 -> 2 -> 3").vanishing_ideal(degree=1).contains(rho(1, 3) - rho(1, 2) * rho(2, 3))
    assert not answer and "up to degree 1" in answer.evidence.method


def test_a_script_says_when_its_conditions_need_not_define_the_model():
    assert "need not define" in to_singular(arma(0, 1, lags=2))
    assert "need not define" not in to_singular(arma(1, 0, lags=2))


def test_a_script_says_when_its_constraints_are_short(monkeypatch):
    monkeypatch.setattr("algstat.models.image.model.SEARCH_SECONDS", 1e-9)
    t, x, y = sympy.symbols("t x y")
    assert "were not found" in to_macaulay2(parametric([t**2, t**3], [t], [x, y]))
