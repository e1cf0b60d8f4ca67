"""The audit: which marks of a graph do the data establish?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

from ...answers import Answer, Evidence
from ...errors import LimitError
from ...graphs import Edge, Graph
from ...graphs.names import written_list
from ...inference.arguments import checked_count, checked_level
from ...inference.samples import TableSample
from ...models import Model
from ...progress import progress
from ..inputs import Sample, graph_of, one_of, read_for, without_empty_levels
from .claims import implied_marks, kind_of, known_marks, shown_marks
from .marks import Contradiction, Heads, Marks, Triple, conflict, deduce
from .results import CONTRADICTED, SUPPORTED, UNDECIDED, Audit, Mark, MissingEdge, TripleTest
from .separators import Separators
from .triples import NO_SEPARATOR, Tester

MAX_NODES = 300
# The share of the level that goes to the fit of separators. The rest goes to selection between them.
_FIT_SHARE = 0.2
_NAMES = {True: "arrowhead", False: "tail", None: None}

Pair = tuple[str, str]


@dataclass
class _Findings:
    """The tests of triples at a `level`, the marks that follow, and the triples that had to be set `aside`."""

    marks: Marks
    level: float
    tests: dict[Triple, TripleTest] = field(default_factory=dict)
    verdicts: dict[Triple, bool] = field(default_factory=dict)
    aside: list[Triple] = field(default_factory=list)

    def test(self, tester: Tester, triples: list[Triple]) -> bool:
        """Test those of some triples that are still open, and say whether any was settled or set aside."""
        before = len(self.verdicts) + len(self.aside)
        for triple in progress([t for t in triples if t not in self.verdicts and t not in self.aside], "triples"):
            self.tests[triple] = test = tester.triple(triple, self.marks, self.level)
            if test.collider is not None:
                self.verdicts[triple] = test.collider
            elif test.note == NO_SEPARATOR:
                self.aside.append(triple)
        return len(self.verdicts) + len(self.aside) > before

    def deduce(self) -> None:
        while True:
            try:
                self.marks = deduce(self.marks.setting, self.verdicts)
                return
            except Contradiction:
                for triple in conflict(self.marks.setting, self.verdicts):
                    del self.verdicts[triple]
                    self.tests[triple] = self.tests[triple]._replace(note="conflicts with other findings")
                    self.aside.append(triple)

    def consistency(self) -> Answer:
        if not self.aside:
            return Answer(True, Evidence("the findings do not contradict each other"))
        names = "; ".join(map(written_list, self.aside[:3])) + ("; ..." if len(self.aside) > 3 else "")
        setting = self.marks.setting
        graphs = setting.kind.upper() + " without selection" * (setting.kind == "mag" and not setting.lines)
        reason = f"no {graphs} on this skeleton explains the data on {names}"
        return Answer(False, Evidence(reason), tuple(self.aside))


def _investigate(tester: Tester, suspect: set[str]) -> _Findings:
    """Test, deduce, and test again with the fewer separators that are left.

    Triples with a `suspect` node are not tested: the skeleton was wrong there, and its repair is a guess.
    """
    start, setting = tester.separators.start, tester.separators.setting
    unshielded = [triple for triple in setting.unshielded() if start.is_collider(*triple) is None]
    count = len(unshielded) + len(list(setting.discriminable()))
    findings = _Findings(start, (1 - _FIT_SHARE) * tester.alpha / max(count, 1))
    while True:
        discriminated = [triple for triple in findings.marks.discriminated() if not setting.is_unshielded(triple)]
        if not findings.test(tester, list(filter(suspect.isdisjoint, unshielded + discriminated))):
            return findings
        findings.deduce()


def _with_skeleton_checked(tester: Tester, pairs: list[Pair]) -> tuple[_Findings, list[MissingEdge]]:
    """Missing edges are checked before the triples, and again with the marks found, which leave fewer separators.

    Any that are rejected are put back, and the triples are tested afresh.
    """
    missing: dict[Pair, MissingEdge] = {}
    marks, findings, suspect = tester.separators.start, None, set[str]()
    while True:
        for u, v in progress(pairs, "missing edges"):
            missing[u, v] = tester.separation(u, v, marks, tester.fit_level)
        if rejected := [pair for pair in pairs if missing[pair].fits is False]:
            pairs, suspect = [pair for pair in pairs if missing[pair].fits is not False], suspect.union(*rejected)
            tester.separators = Separators(deduce(marks.setting.joining(rejected), {}), tester.separators.largest)
        elif findings:
            return findings, list(missing.values())
        findings = _investigate(tester, suspect)
        marks = findings.marks


def _ends(edge: Edge) -> tuple[Pair, Pair]:
    return (edge.v, edge.u), (edge.u, edge.v)


def _judged(
    edges: Iterable[Edge], weak: Iterable[Edge], shown: Heads, implied: Heads | None, known: Heads, found: Heads
) -> Iterator[Mark]:
    claims = known | (implied or {}) | shown
    for end, edge in {end: one for one in edges for end in _ends(one)}.items():
        claimed = claims.get(end)
        identifiable = claimed is not None if implied is None else end in implied
        if end not in found:
            doubt = "the data may not need the edge" if edge in weak else "the data cannot say"
            status, reason = UNDECIDED, doubt if identifiable else "not identifiable"
        elif found[end] == claimed:
            status, reason = SUPPORTED, "background knowledge" if end in known else "the data"
        else:
            source = "the knowledge puts" if end in known else "the data put"
            status, reason = CONTRADICTED, f"{source} {'an arrowhead' if found[end] else 'a tail'} at {end[1]}"
        yield Mark(edge, end[1], _NAMES[claimed], _NAMES[found.get(end)], identifiable, status, reason)


def _audit(graph: Graph, sample: Sample, start: Marks, alpha: float, separator_size: int | None) -> Audit:
    pairs = [(u, v) for u, v in combinations(graph.nodes, 2) if not graph.adjacent(u, v)]
    tester = Tester(sample, Separators(start, separator_size), alpha, _FIT_SHARE * alpha / max(len(pairs), 1))
    findings, missing = _with_skeleton_checked(tester, pairs)
    edges = {frozenset((edge.u, edge.v)): edge for edge in graph.edges}.values()
    weak = tuple(e for e in progress(edges, "edges") if tester.separation(e.u, e.v, findings.marks, alpha).fits)
    # The data establish no mark on an edge that they may not need.
    known, shown = tester.separators.start.heads, shown_marks(graph)
    doubtful = {end for edge in weak for end in _ends(edge)}.difference(known)
    found = {end: head for end, head in findings.marks.heads.items() if end not in doubtful}
    return Audit(
        given=graph,
        graph=replace(findings.marks, heads=found).graph(),
        kind=start.setting.kind,
        alpha=alpha,
        threshold=findings.level,
        marks=tuple(_judged(edges, weak, shown, implied_marks(start.setting, shown), known, found)),
        tests=tuple(findings.tests.values()),
        missing_edges=tuple(missing),
        weak_edges=weak,
        consistent=findings.consistency(),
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
    separator_size = None if separator_size is None else checked_count(separator_size, "separator_size", 0)
    given = graph_of(graph)
    declared = getattr(graph, "structure", given) if isinstance(graph, Model) else given
    selected = bool(getattr(declared, "selection", ()))
    is_mag = selected or bool(getattr(declared, "latent", ()))
    is_mag |= isinstance(graph, Model) and not given.kind and any(edge.arrow == "--" for edge in given.edges)
    given = given.to_mag() if is_mag else given
    # The lines of a MAG have two tails, as in a PAG; those of an undeclared graph would be taken for a CPDAG's.
    claimed = given.replace(kind="pag") if is_mag and kind != "dag" else given
    if len(given.nodes) > MAX_NODES:
        raise LimitError(f"An audit takes at most {MAX_NODES} nodes, not {len(given.nodes):,}.")
    start = known_marks(claimed, kind or kind_of(claimed), tiers, arrows, selected)
    sample = read_for(graph, given, family, variables, data=data, covariance=covariance, n=n, counts=counts)
    sample = without_empty_levels(sample) if isinstance(sample, TableSample) else sample
    return replace(_audit(claimed, sample, start, alpha, separator_size), given=given)
