import importlib.util
import pickle
from pathlib import Path

import pytest
import sympy
from typeset import compiled, needs_tex

import algstat as st


def results():
    """One of most kinds, on names that LaTeX and Markdown would take for markup."""
    names = u, v, w = "x_1", "50%", "<b>&$"
    collider = st.Graph.from_edges([(u, "->", w), (v, "->", w)])
    chain = st.Graph.from_edges([(u, "->", w), (w, "->", v)])
    a, b = st.gaussian(collider), st.gaussian(chain)
    truth = a.point({f'{u} -> "{w}"': 0.3, f'"{v}" -> "{w}"': 0.4})
    data, counts = a.sample(200, truth), [[[400, 100], [100, 400]], [[100, 400], [400, 100]]]
    x, y = sympy.symbols(r"x_% \y{")
    cusp, table = st.semialgebraic([y**2 - x**3], [x, y]), st.discrete(collider, variables=names)
    yield from (a, truth, a & b, a | b, cusp, table, table.constraints("marginal"), st.arma(1, 1, lags=3))
    yield from (st.loglinear(names, generators=[[u, v], [w]]), st.parametric([x**2, x**3], [x], sympy.symbols("a_# b")))
    yield from (a.tangent_space(truth), cusp.tangent_cone(), b.vanishing_ideal(), st.taylor(st.rho(u, w) ** 2))
    yield from (st.compare(a, b), st.compare(a, b).explain(), st.compare(table, st.discrete(chain)))
    yield from (a.fit(data), table.fit(counts=counts), st.select(a, b, data), st.envelope(0.3))
    yield from (st.distinguish(a, b, truth), st.distinguish(a, b, truth).simulate(100, 20))
    yield from (st.rivals(collider, truth=truth), st.audit(collider, data), st.atlas(3), st.covariance_lasso(data))
    yield from (st.learn_network(counts=counts, variables=names), st.convex_selection([a, b]))
    yield from (
        st.compare(cusp, st.semialgebraic([y], [x, y])),
        st.compare(a, b, at=st.gaussian(collider.without_edges([(u, w)]))),
    )
    yield from (st.compare(st.arma(1, 1, lags=3), st.arma(2, 0, lags=3)), st.identifiability(a), st.report(a))


def test_every_kind_of_result_pickles_after_it_has_been_read():
    for thing in results():
        shown = repr(thing)
        assert repr(pickle.loads(pickle.dumps(thing))) == shown


@needs_tex
def test_every_kind_of_result_compiles_and_shows_names_as_text():
    things = list(results())
    for thing in things:
        assert repr(thing) and "<b>" not in thing._repr_markdown_()
    compiled(st.report(things).latex())


@needs_tex
def test_the_965_constraints_of_ecoli70_compile_with_no_overfull_line():
    if not (pgmpy := importlib.util.find_spec("pgmpy")):
        pytest.skip("needs the networks that pgmpy ships")
    graph = st.read_graph(Path(pgmpy.origin).parent / "utils" / "example_models" / "ecoli70.json")
    source = st.report(st.gaussian(graph)).latex()
    assert source.count(" = 0$") == 46 * 45 // 2 - 70
    compiled(source)
