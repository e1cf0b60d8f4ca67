import random
from collections import defaultdict
from functools import cache
from itertools import combinations, permutations, product

import pytest
from graph_strategies import all_dags, all_graphs, all_mags, dags, mags, random_mag
from hypothesis import given
from hypothesis import strategies as st
from separation_by_paths import separations

from algstat.errors import GraphError
from algstat.graphs import Graph
from algstat.graphs.edges import MARKS, arrow_with


@cache
def classes_on_four_nodes():
    classes = defaultdict(list)
    for mag in all_mags(4, undirected=True):
        classes[separations(mag)].append(mag)
    return list(classes.values())


def marks(graph):
    """The mark at v on the edge from u, for each (u, v)."""
    return {pair: mark for u, a, v in graph.edges for pair, mark in zip([(v, u), (u, v)], MARKS[a], strict=True)}


def shared_marks(graphs):
    tables = list(map(marks, graphs))
    return {pair: mark if all(table[pair] == mark for table in tables) else "o" for pair, mark in tables[0].items()}


def with_marks(graph, table, kind=None):
    edges = [(u, arrow_with(table[v, u], table[u, v]), v) for u, _, v in graph.edges]
    return Graph.from_edges(edges, nodes=graph.nodes, kind=kind)


def check_witness(first, second):
    statement = first.markov_equivalent(second).witness
    sets = statement.left, statement.right, statement.given
    assert first.separated(*sets) != second.separated(*sets)


def test_the_known_counts_on_four_nodes():
    assert (len(all_dags(4)), len({dag.cpdag() for dag in all_dags(4)})) == (543, 185)
    assert (len(all_mags(4)), len({mag.equivalence_key() for mag in all_mags(4)})) == (2492, 248)


def test_equivalence_is_having_the_same_separations():
    classes = classes_on_four_nodes()
    for first, *others in classes:
        assert all(first.markov_equivalent(mag) and mag.equivalence_key() == first.equivalence_key() for mag in others)
    assert len({members[0].equivalence_key() for members in classes}) == len(classes)
    rng = random.Random(1)
    for one, other in combinations(classes, 2):
        if marks(one[0]).keys() == marks(other[0]).keys() or rng.random() < 0.02:
            check_witness(rng.choice(one), rng.choice(other))


def test_a_pag_shows_the_marks_that_its_class_shares():
    for members in classes_on_four_nodes():
        pag = members[0].pag()
        assert marks(pag) == shared_marks(members)
        assert members[-1].pag() == pag and pag.member() in members
        assert sorted(map(sorted, (m.edges for m in pag.members()))) == sorted(sorted(m.edges) for m in members)


def test_pags_on_more_nodes_against_a_walk_through_the_class():
    """Changes of one edge at a time connect a class without undirected edges (Zhang and Spirtes, 2005)."""
    rng = random.Random(2)
    for mag in [m for m in (random_mag(rng, 6, 0.3, 0.15) for _ in range(60)) if 6 <= len(m.edges) <= 9][:8]:
        queue, seen = [mag], {mag}
        for member in queue:
            for (u, _, v), arrow in product(member.edges, ("->", "<-", "<->")):
                changed = Graph.from_edges([*member.without_edges([(u, v)]).edges, (u, arrow, v)], nodes=mag.nodes)
                if changed not in seen and changed.is_ancestral() and changed.is_maximal():
                    seen.add(changed)
                    if changed.equivalence_key() == mag.equivalence_key():
                        queue.append(changed)
                    else:
                        check_witness(mag, changed)
        assert marks(mag.pag()) == shared_marks(queue)
        assert set(mag.pag().members(undirected=False)) == set(queue)


@given(mags(max_nodes=8, undirected=True), st.randoms(use_true_random=False))
def test_a_pag_with_background_knowledge_has_a_member_that_keeps_it(mag, rng):
    table = {pair: marks(mag)[pair] if rng.random() < 0.4 else mark for pair, mark in marks(mag.pag()).items()}
    member = with_marks(mag, table, "pag").member()
    assert member.markov_equivalent(mag)
    assert all(mark in ("o", marks(member)[pair]) for pair, mark in table.items())


def test_a_cpdag_shows_the_arrows_that_its_class_shares():
    for members in classes_on_four_nodes():
        if not (class_dags := [mag for mag in members if mag.is_dag()]):
            with pytest.raises(GraphError, match="no DAG"):
                members[0].cpdag()
            continue
        expected = {pair: mark.replace("o", "-") for pair, mark in shared_marks(class_dags).items()}
        assert marks(members[-1].cpdag()) == expected
        assert set(class_dags[0].members()) == set(class_dags)


@given(dags(4, 6), st.randoms(use_true_random=False))
def test_meeks_rules_are_complete_for_background_knowledge(dag, rng):
    known = [edge for edge in dag.edges if rng.random() < 0.25]
    rng.shuffle(known)
    members = [member for member in dag.members() if set(known) <= set(member.edges)]
    narrowed = dag.cpdag(arrows=known)
    assert marks(narrowed) == {pair: mark.replace("o", "-") for pair, mark in shared_marks(members).items()}
    assert set(narrowed.members()) == set(members)


@pytest.mark.parametrize("arrows", ["a -> b; b -> v", "b -> v; a -> b"])
def test_meeks_fourth_rule_in_either_order_of_its_arrows(arrows):
    assert ("u", "->", "v") in Graph("u -- a -- b -- v -- u -- b").cpdag(arrows=arrows).edges


def test_a_hub_costs_no_more_than_its_edges():
    hub = Graph.from_edges((leaf, "->", "hub") for leaf in range(3000))
    assert hub.cpdag().edges == hub.edges and {edge.arrow for edge in hub.pag().edges} == {"o->"}
    assert hub.equivalence_key() == hub.pag().equivalence_key()


def test_tiers_orient_edges_and_can_contradict_the_class():
    assert Graph("a <- b <- c").cpdag(tiers=["a", ["b", "c"]]) == Graph("a -> b -> c", kind="cpdag")
    with pytest.raises(GraphError, match="no member"):
        Graph("a -> b <- c").cpdag(tiers=["b", "a"])


def test_a_partially_directed_graph_has_a_member_exactly_when_a_dag_extends_it():
    def pattern(graph):
        colliders = {
            (a, b, c) for b in graph.nodes for a, c in permutations(graph.parents(b), 2) if not graph.adjacent(a, c)
        }
        return frozenset(marks(graph)), frozenset(colliders)

    by_pattern = defaultdict(list)
    for dag in all_dags(4):
        by_pattern[pattern(dag)].append(dag)
    for graph in all_graphs(4, ("->", "<-", "--")):
        arrows = {edge for edge in graph.edges if edge.arrow == "->"}
        extensions = [dag for dag in by_pattern[pattern(graph)] if arrows <= set(dag.edges)]
        if extensions:
            assert graph.replace(kind="cpdag").member() in extensions
        else:
            with pytest.raises(GraphError, match=r"no member|cycle"):
                graph.replace(kind="cpdag").member()


def test_any_marks_on_three_nodes_give_a_true_member_or_an_error():
    for graph in all_graphs(3, ("->", "<-", "<->", "--", "o->", "<-o", "o-o", "o--", "--o")):
        table = marks(graph)
        is_collider = {
            (a, b, c): table[a, b] == table[c, b] == ">"
            for a, b, c in permutations(graph.nodes)
            if (a, b) in table and (c, b) in table and (a, c) not in table
        }
        members = {
            mag
            for mag, full in ((mag, marks(mag)) for mag in all_mags(3, undirected=True))
            if full.keys() == table.keys()
            and all(mark in ("o", full[pair]) for pair, mark in table.items())
            and all((full[a, b] == full[c, b] == ">") == shown for (a, b, c), shown in is_collider.items())
        }
        if members:
            assert set(graph.replace(kind="pag").members()) == members
        else:
            with pytest.raises(GraphError, match="no member"):
                graph.replace(kind="pag").member()


def test_a_pag_that_leaves_a_discriminating_path_open_names_no_class():
    with pytest.raises(GraphError, match="no single class"):
        Graph("x o-> q <-o b; q -> y; b o-> y").member()
    # With a tail towards q, b can be no collider.
    assert ("b", "->", "y") in Graph("x o-> q <- b; q -> y; b o-> y").member().edges


@pytest.mark.parametrize("k", [1, 2, 30])
def test_a_discriminating_path_tells_two_graphs_apart_by_one_statement(k):
    inner = [f"q{i}" for i in range(k)]
    shared = f"x -> {' <-> '.join(inner)} <-> b;" + "".join(f"{q} -> y;" for q in inner)
    collider, other = Graph(shared + "b <-> y"), Graph(shared + "b -> y")
    assert set(collider.discriminating_paths()) == {("x", *[*inner, "b"][: i + 2], "y") for i in range(k)}
    assert set(collider.markov_equivalent(other).witness.given) == set(inner)
    assert collider.pag() != other.pag() and collider.equivalence_key() != other.equivalence_key()


def test_graphs_on_different_nodes_are_not_compared():
    assert Graph("a <- u -> b", latent="u").markov_equivalent("a o-o b")
    with pytest.raises(GraphError, match="only one has u"):
        Graph("a <- u -> b").markov_equivalent("a -> b")
