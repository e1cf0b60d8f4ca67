import numpy as np
import pytest
from graph_strategies import admgs, mags
from hypothesis import given, settings

from algstat import Graph, discrete, distinguish, gaussian, kl_divergence, select


def random_covariance(size):
    rng = np.random.default_rng(size)
    return np.cov(rng.normal(size=(80, size)) @ (np.eye(size) + 0.2 * rng.normal(size=(size, size))), rowvar=False)


@given(mags(3, 6, undirected=True))
def test_markov_equivalent_graphs_have_one_fit(graph):
    data = {"covariance": random_covariance(len(graph.nodes)), "n": 80}
    a, b = (gaussian(member, variables=graph.nodes) for member in (graph, graph.pag().member()))
    assert a.fit(**data).deviance == pytest.approx(b.fit(**data).deviance, abs=1e-7)
    assert select(a, b, **data).verdict == "equivalent"


@settings(max_examples=20)
@given(admgs(2, 4))
def test_a_point_of_a_model_is_its_own_fit(graph):
    tables, gaussians = (family(graph, variables=graph.nodes) for family in (discrete, gaussian))
    fits = (
        tables.fit(counts=1000 * np.asarray(tables.generic_point())),
        gaussians.fit(covariance=gaussians.generic_point(), n=1000),
    )
    assert [(fit.deviance, fit.converged) for fit in fits] == [(pytest.approx(0, abs=1e-7), True)] * 2


@given(mags(5, 5), mags(5, 5))
def test_the_local_pair_has_the_whole_models_divergence(first, second):
    a, b = gaussian(first, variables=first.nodes), gaussian(second, variables=first.nodes)
    truth = a.fit(covariance=random_covariance(5), n=80).point
    contest = distinguish(a, b, truth)
    assert contest.kl == pytest.approx(kl_divergence(truth, b.fit(covariance=truth, n=80).point), abs=1e-11)
    assert 0 <= contest.power(100) <= contest.accuracy(100) + 1e-9
    ours, theirs = select(a, b, covariance=truth, n=80).codimensions
    assert min(ours, theirs) >= 0 and theirs - ours == a.dimension - b.dimension


@pytest.mark.parametrize("first", ["123", "124"])
def test_an_arrow_between_two_factors_fits_as_their_correlation_does(first):
    # With the wrong indicators the factors merge, which takes an arrow of infinite weight.
    loadings = "; ".join(f"{'g' if name in first else 'h'} -> {name}" for name in "123456")
    covariance = np.kron([[0.49, 0.25], [0.25, 0.49]], np.ones((3, 3))) + 0.51 * np.eye(6)
    arrow, link = (
        gaussian(Graph(f"{loadings}; g {edge} h", latent=["g", "h"]), variables=list("123456")).fit(
            covariance=covariance, n=500
        )
        for edge in ("->", "<->")
    )
    assert arrow.converged and arrow.deviance == pytest.approx(link.deviance, abs=1e-5)
