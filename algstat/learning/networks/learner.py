"""The tangent-space learner (Evans, section 7.2): a lasso finds the tangent space, which names the class."""

import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...answers import Answer, Evidence
from ...graphs import Graph, Independence
from ...inference.samples import TableSample
from ...notation.display import Displayed
from ...notation.fragments import Fragment, Heading, Paragraph, Picture, Table
from ..independence import table_test
from ..inputs import one_of, read_table, within, without_empty_levels
from ..lassos.loglinear import LassoFit, LassoPath, Problem, fixed_penalty
from .decoding import Pattern, class_of, conflicts, nearest_dag, nearest_mag
from .scores import Scores
from .search import best_dag, climb, in_order

# The search among DAGs is exhaustive while all the margins of the table together have at most this many cells.
MAX_MARGINAL_CELLS = 3**14
# Only the patterns along the path matter, and the repair follows, so the path is short and solved roughly.
_STEPS, _TOLERANCE, _ITERATIONS = 7, 0.05, 200
_CALIBRATIONS = 3


@dataclass(frozen=True, eq=False, repr=False)
class LearnedNetwork(Displayed):
    """A learned class: `graph` is its CPDAG or PAG, and `member` one of its graphs.

    `lasso` is the fit whose pattern was decoded, into the class of `decoded`; `path` has all those that were tried.
    `fits` says whether the data are consistent with the class, and a no has the rejected independence for witness.
    """

    graph: Graph
    member: Graph
    fits: Answer
    decoded: Graph
    lasso: LassoFit
    path: LassoPath

    @property
    def repaired(self) -> bool:
        """Whether the result differs from what the lasso's pattern gave."""
        return not self.member.markov_equivalent(self.decoded)

    @property
    def conflicts(self) -> tuple[tuple[str, ...], ...]:
        """The terms in which `decoded` differs from the lasso's pattern, because no graph has that."""
        terms = conflicts(self.decoded, _pattern(self.lasso))
        return tuple(sorted(tuple(name for name in self.graph.nodes if name in term) for term in terms))

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"Learned {str(self.graph.kind).upper()}")
        origin = "a search that repaired the lasso's graph" if self.repaired else "the lasso's pattern"
        yield Table([("graph", self.graph), ("from", origin), ("fits", self.fits)])
        if not self.repaired and self.conflicts:
            terms = "; ".join(", ".join(names) for names in self.conflicts)
            yield Paragraph(f"No graph has the lasso's pattern. This one differs from it in the terms for {terms}.")
        yield Picture(self.graph)
        if not brief:
            yield from self.path.fragments(brief=True)


def _pattern(fit: LassoFit) -> Pattern:
    return {frozenset(names): size for names, size in fit.interactions.items()}


def _check(mag: Graph, sample: TableSample, alpha: float) -> Answer:
    """Test each local Markov statement whole, where the table is not too sparse, and one variable at a time."""
    tests: dict[tuple[str, tuple[str, ...], tuple[str, ...]], float] = {}
    for statement in mag.independences("local"):
        (node,), others, given = statement.left, statement.right, statement.given
        whole = math.prod(sample.levels[name] for name in statement.variables) <= sample.n
        for part in [(other,) for other in others] + [others] * (whole and len(others) > 1):
            tests[node, part, given] = table_test(sample, node, part, given)[1]
    if not tests:
        return Answer(True, Evidence("the graph is complete"))
    worst = min(tests, key=tests.__getitem__)
    if (p_value := tests[worst] * len(tests)) > alpha:
        return Answer(True, Evidence(f"none of its independences is rejected at level {alpha:g}"))
    statement = Independence(*worst)
    return Answer(False, Evidence(f"{statement} is rejected, with adjusted p = {p_value:.2g}"), statement)


def _repaired(start: Graph, scores: Scores, kind: str) -> Graph:
    is_small = math.prod(levels + 1 for levels in scores.counts.shape) <= MAX_MARGINAL_CELLS
    best = start
    if is_small:
        for _ in range(_CALIBRATIONS):
            best = best_dag(start.nodes, scores.all_margins(), scores.edge_cost)
            if not scores.calibrate(best):
                break
    if is_small and kind == "dag":
        return best
    if not is_small:
        best = climb(Graph.from_edges((), nodes=start.nodes), scores, "dag")
    return max((climb(graph, scores, kind) for graph in dict.fromkeys((start, best))), key=scores)


def _widened(mag: Graph, rejected: Independence) -> Iterator[Graph]:
    """The MAGs with an arrow more, from a node that was wrongly separated from a later one."""
    for other in rejected.right:
        yield in_order([*mag.edges, (other, "->", rejected.left[0])], mag.nodes).to_mag()


def learn_network(
    data: Any = None,
    kind: str = "dag",
    *,
    counts: Any = None,
    variables: Iterable[Any] | None = None,
    penalty: float | None = None,
    delta: float | None = None,
    repair: bool | None = None,
    alpha: float = 0.01,
) -> LearnedNetwork:
    """Learn a class of DAGs, or with `kind="mag"` of ancestral graphs, from discrete data.

    By default each pattern on the lasso's path is decoded, and the graph with the most evidence is repaired by a
    search, which is exhaustive among DAGs on up to 14 binary variables. `delta=` or `penalty=` gives the paper's
    method: one penalty n^delta, and no repair unless `repair=True`. The result is tested at level `alpha`. A repair
    adds edges until it fits; without one, a warning says if it does not. `audit` says which arrows are certain.

    >>> xor = [[[400, 100], [100, 400]], [[100, 400], [400, 100]]]
    >>> learned = learn_network(counts=xor, variables=["a", "b", "c"])
    >>> len(learned.graph.edges), learned.repaired, bool(learned.fits)
    (2, True, True)
    """
    one_of("kind", kind, "dag", "mag")
    alpha = within("alpha", alpha, 0, 1)
    sample = without_empty_levels(read_table(data, counts, variables))
    fixed = fixed_penalty(sample.n, penalty, delta)
    problem = Problem(sample, 3, "margins" if fixed is None else "uniform")
    if fixed is None:
        fits = [problem.fit(value, _TOLERANCE, _ITERATIONS) for value in problem.penalties(_STEPS, 2.5)]
    else:
        fits = [problem.fit(fixed)]
    repair = fixed is None if repair is None else repair
    scores, patterns = Scores(problem.counts), {frozenset(fit.interactions): fit for fit in fits}
    decodings = [
        (
            nearest_dag(sample.variables, pattern)
            if kind == "dag"
            else nearest_mag(sample.variables, pattern, search=not repair),
            fit,
        )
        for fit in patterns.values()
        for pattern in [_pattern(fit)]
    ]
    decoded, lasso = max(decodings, key=lambda pair: scores.by_prior_size(pair[0]).max())
    scores.calibrate(decoded)
    member = _repaired(decoded, scores, kind) if repair else decoded
    while not (check := _check(member, sample, alpha)) and repair:
        member = max(_widened(member, check.witness), key=scores)
    if not check:
        advice = "Leave out penalty=, delta= and repair= to have it repaired."
        warnings.warn(f"The learned graph does not fit: {check.evidence.method}. {advice}", stacklevel=2)
    return LearnedNetwork(class_of(member, kind), member, check, decoded, lasso, LassoPath(tuple(fits)))
