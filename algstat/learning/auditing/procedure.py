"""The audit: which marks of a graph do the data establish?"""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Any

from ...answers import Answer, Evidence
from ...errors import GraphError, LimitError
from ...graphs import Graph, as_graph
from ...graphs.edges import CIRCLE, HEAD, MARKS
from ...graphs.names import as_names
from ...inference.arguments import checked_count, checked_level
from ...inference.samples import TableSample
from ...notation.names import listed
from ...progress import progress
from ..inputs import Sample, graph_and_family, one_of, read_for_graph, without_empty_levels
from .marks import Contradiction, Marks, Setting, Triple, conflict, deduce
from .results import CONTRADICTED, SUPPORTED, UNDECIDED, Audit, Mark, MissingEdge, TripleTest
from .separators import Separators
from .triples import NO_SEPARATOR, Tester

MAX_NODES = 300
# The share of the level that goes to the fit of separators. The rest goes to selection between them.
_FIT_SHARE = 0.2
_NAMES = {True: "arrowhead", False: "tail", None: None}

Heads = dict[tuple[str, str], bool]


def _kind(graph: Graph) -> str:
    """Undeclared lines are taken for those of a CPDAG, as learning programs write them."""
    if graph.kind:
        return {"cpdag": "dag", "pag": "mag"}[graph.kind]
    return "dag" if all(edge.arrow in ("->", "--") for edge in graph.edges) else "mag"


def _shown(graph: Graph) -> Heads:
    """The marks that a graph draws. The lines of a CPDAG, and pairs with two edges, have none."""
    heads: Heads = {}
    doubled = set()
    for u, arrow, v in graph.edges:
        doubled |= {(u, v), (v, u)} & heads.keys()
        if arrow != "--" or _kind(graph) == "mag":
            ends = zip(((v, u), (u, v)), MARKS[arrow], strict=True)
            heads |= {end: mark == HEAD for end, mark in ends if mark != CIRCLE}
    return {end: head for end, head in heads.items() if end not in doubled}


def _arrow_graph(arrows: Any) -> Graph:
    if not isinstance(arrows, list):
        return as_graph(arrows)
    return Graph.from_edges((e[0], "->", e[1]) if isinstance(e, tuple | list) and len(e) == 2 else e for e in arrows)


def _setting(graph: Graph, kind: str, tiers: Any, arrows: Any, added: Iterable[tuple[str, str]] = ()) -> Setting:
    if isinstance(tiers, str) or not isinstance(tiers, Iterable):
        raise GraphError("tiers is a list of sets of nodes, the earliest first.")
    groups = [as_names(group) for group in tiers]
    tier = {node: position for position, group in enumerate(groups) for node in group}
    if len(tier) < sum(map(len, groups)):
        raise GraphError("a node cannot be in two tiers.")
    if unknown := tier.keys() - set(graph.nodes):
        raise GraphError(f"the tiers name {listed(unknown)}, which the graph lacks.")
    given = _arrow_graph(arrows)
    if wrong := [edge for edge in given.edges if edge.arrow != "->" or not graph.adjacent(edge.u, edge.v)]:
        raise GraphError(f"a known arrow must direct an edge of the graph, but {wrong[0]} does not.")
    joined = {pair for u, v in added for pair in ((u, v), (v, u))}
    around = {u: tuple(v for v in graph.nodes if graph.adjacent(u, v) or (u, v) in joined) for u in graph.nodes}
    later = {u: frozenset(v for v in tier if tier[v] > tier.get(u, len(groups))) for u in graph.nodes}
    lines = kind == _kind(graph) == "mag" and any(edge.arrow in ("--", "o--") for edge in graph.edges)
    return Setting(around, kind, lines, later, tuple((u, v) for u, _, v in given.edges))


def _known(setting: Setting) -> Marks:
    try:
        return deduce(setting, {})
    except Contradiction:
        raise GraphError("the background knowledge contradicts itself: the tiers and arrows make a cycle.") from None


def _implied(setting: Setting, shown: Heads) -> Heads | None:
    """The marks of the given graph's class, narrowed by the knowledge; None if no graph is left."""
    verdicts = {(x, b, y): bool(shown.get((x, b)) and shown.get((y, b))) for x, b, y in setting.unshielded()}
    verdicts |= {(x, b, y): shown[y, b] for x, b, y in setting.discriminable() if (y, b) in shown}
    try:
        return deduce(setting, verdicts).heads
    except Contradiction:
        return None


def _investigate(
    tester: Tester, start: Marks, open_triples: list[Triple], level: float, suspect: set[str]
) -> tuple[Marks, list[TripleTest], list[Triple]]:
    """Test, deduce, and test again with the fewer separators that are left. Also gives the triples set aside.

    Triples with a `suspect` node are not tested: the skeleton was wrong there, and its repair is a guess.
    """
    setting, marks, tests = start.setting, start, dict[Triple, TripleTest]()
    verdicts, aside, size = dict[Triple, bool](), list[Triple](), -1
    while len(verdicts) + len(aside) > size:
        size = len(verdicts) + len(aside)
        discriminated = [triple for triple in marks.discriminated() if not setting.is_unshielded(triple)]
        asked = [triple for triple in open_triples + discriminated if triple not in verdicts and triple not in aside]
        for triple in progress(list(filter(suspect.isdisjoint, asked)), "triples"):
            tests[triple] = test = tester.triple(triple, marks, level)
            if test.collider is not None:
                verdicts[triple] = test.collider
            elif test.note == NO_SEPARATOR:
                aside.append(triple)
        while True:
            try:
                marks = deduce(setting, verdicts)
                break
            except Contradiction:
                for triple in conflict(setting, verdicts):
                    del verdicts[triple]
                    tests[triple] = tests[triple]._replace(note="conflicts with other findings")
                    aside.append(triple)
    return marks, list(tests.values()), aside


def _judged(graph: Graph, implied: Heads | None, known: Heads, found: Heads) -> Iterator[Mark]:
    shown = _shown(graph)
    for edge in {frozenset((edge.u, edge.v)): edge for edge in graph.edges}.values():
        for end in (edge.v, edge.u), (edge.u, edge.v):
            claimed = shown.get(end, (known | (implied or {})).get(end))
            identifiable = claimed is not None if implied is None else end in implied
            if end not in found:
                status, reason = UNDECIDED, "the data cannot say" if identifiable else "not identifiable"
            elif found[end] == claimed:
                status, reason = SUPPORTED, "background knowledge" if end in known else "the data"
            else:
                mark = "an arrowhead" if found[end] else "a tail"
                status, reason = (
                    CONTRADICTED,
                    f"{'the knowledge puts' if end in known else 'the data put'} {mark} at {end[1]}",
                )
            yield Mark(edge, end[1], _NAMES[claimed], _NAMES[found.get(end)], identifiable, status, reason)


def _audit(
    graph: Graph, sample: Sample, kind: str, alpha: float, tiers: Any, arrows: Any, largest: int | None
) -> Audit:
    start = marks = _known(_setting(graph, kind, tiers, arrows))
    implied = _implied(start.setting, _shown(graph))
    pairs = [(u, v) for u, v in combinations(graph.nodes, 2) if not graph.adjacent(u, v)]
    tester = Tester(sample, Separators(start, largest), _FIT_SHARE * alpha / max(len(pairs), 1))
    missing: dict[tuple[str, str], MissingEdge] = {}
    added: list[tuple[str, str]] = []
    findings = None
    # Missing edges are checked again with the marks found, which leave fewer separators. A rejection starts afresh.
    while True:
        for u, v in progress(pairs, "missing edges"):
            missing[u, v] = tester.separation(u, v, marks, tester.fit_level)
        if rejected := [pair for pair in pairs if missing[pair].fits is False]:
            pairs, added = [pair for pair in pairs if missing[pair].fits is not False], added + rejected
            start = _known(_setting(graph, kind, tiers, arrows, added))
            tester.separators = Separators(start, largest)
        elif findings:
            break
        open_triples = [triple for triple in start.setting.unshielded() if start.is_collider(*triple) is None]
        level = (1 - _FIT_SHARE) * alpha / max(len(open_triples) + len(list(start.setting.discriminable())), 1)
        marks, tests, aside = findings = _investigate(tester, start, open_triples, level, set().union(*added))
    if aside:
        names = "; ".join(map(listed, aside[:3])) + "; ..." * (len(aside) > 3)
        consistent = Answer(
            False, Evidence(f"no {kind.upper()} on this skeleton explains the data on {names}"), tuple(aside)
        )
    else:
        consistent = Answer(True, Evidence("the findings do not contradict each other"))
    judged = tuple(_judged(graph, implied, start.heads, marks.heads))
    weak = tuple(mark.edge for mark in judged[::2] if tester.separation(mark.edge.u, mark.edge.v, marks, alpha).fits)
    return Audit(
        graph, marks.graph(), kind, alpha, level, judged, tuple(tests), tuple(missing.values()), weak, consistent
    )


def audit(
    graph: Any,
    data: Any = None,
    *,
    covariance: Any = None,
    n: float | None = None,
    counts: Any = None,
    alpha: float = 0.05,
    tiers: Iterable[Any] = (),
    arrows: Any = (),
    kind: str | None = None,
    family: str | None = None,
    variables: Iterable[Any] | None = None,
    separator_size: int | None = None,
) -> Audit:
    """Test each mark of a DAG, CPDAG, MAG or PAG, even one with no member, and each of its missing edges.

    If the data come from a graph of the `kind` with this skeleton, the chance that any mark is wrongly supported or
    contradicted, or any missing edge rejected, is at most `alpha`, as far as `select` holds its level. `kind` is
    `"dag"`, or `"mag"` to allow hidden causes; by default it is the graph's own. `tiers` are sets of nodes in time
    order, and `arrows` are known directions. Data are as for `fit`; `family` is `"gaussian"` or `"discrete"`, where
    they leave that in doubt, and `variables` names the columns of an array. `separator_size` is a bound, if one is
    known, on the parents of a node, or in a MAG on its Markov blanket.

    >>> covariance = [[1, 0.5, 0], [0.5, 1, 0.5], [0, 0.5, 1]]
    >>> audit("1 -> 2 -> 3", covariance=covariance, n=200).graph
    Graph('1 -> 2; 3 -> 2', kind='cpdag')
    """
    one_of("kind", kind, None, "dag", "mag")
    alpha = checked_level(alpha)
    largest = None if separator_size is None else checked_count(separator_size, "separator_size", 0)
    graph, own_family = graph_and_family(graph)
    if graph.latent or graph.selection:
        graph, kind = graph.to_mag(), kind or "mag"
    if len(graph.nodes) > MAX_NODES:
        raise LimitError(f"An audit takes at most {MAX_NODES} nodes, not {len(graph.nodes):,}.")
    sample = read_for_graph(graph, family or own_family, variables, data, covariance, n, counts)
    sample = without_empty_levels(sample) if isinstance(sample, TableSample) else sample
    tiers, arrows = (
        given if isinstance(given, str) or not isinstance(given, Iterable) else list(given) for given in (tiers, arrows)
    )
    return _audit(graph, sample, kind or _kind(graph), alpha, tiers, arrows, largest)
