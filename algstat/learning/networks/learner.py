"""Learning a network: by Evans's tangent-space learner (section 7.2), or by a search without its assumptions.

The paper's learner takes the tangent space that a lasso finds, and decodes the class from it. The default searches for
the graph with the most evidence. Either result is then tested against the data.
"""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

from ...answers import Answer, Evidence
from ...errors import LimitError
from ...graphs import Graph, Independence
from ...inference.arguments import checked_between
from ...inference.samples import TableSample
from ...notation.display import Displayed
from ...notation.fragments import Fragment, Heading, Picture, Table
from ...progress import progress
from ..independence import Test, table_test
from ..inputs import one_of, read_table, without_empty_levels
from ..lassos.loglinear import LassoFit, LassoPath, Problem, fixed_penalty
from .dags import in_order, is_small, likeliest_dag
from .decoding import Pattern, about_conflicts, class_of, named_conflicts, nearest
from .mags import climb, new_marks_or_edges
from .scores import Scores

MAX_VARIABLES = {"dag": 300, "mag": 60}
# Only the patterns along the path matter, so it is short, ends at 2.5 standard errors, and is solved roughly.
_STEPS, _LEAST_PENALTY, _TOLERANCE, _ITERATIONS = 7, 2.5, 0.05, 200
# A statement is tested whole if its table has no more cells than this, or than there are observations.
_MOST_CELLS = 2**20


def _pattern(fit: LassoFit) -> Pattern:
    return {frozenset(names): size for names, size in fit.interactions.items()}


@dataclass(frozen=True, eq=False)
class _ByLasso:
    """The lasso at a given penalty, or along a path, solved when it is first needed."""

    sample: TableSample
    kind: str
    penalty: float | None

    @cached_property
    def path(self) -> LassoPath:
        if self.penalty is not None:
            return LassoPath((Problem(self.sample, 3, "uniform").fit(self.penalty),))
        problem = Problem(self.sample, 3, "margins")
        penalties = problem.penalties(_STEPS, _LEAST_PENALTY)
        return LassoPath(tuple(problem.fit(penalty, _TOLERANCE, _ITERATIONS) for penalty in penalties))

    @cached_property
    def best(self) -> tuple[Graph, LassoFit]:
        """The decoded graph with the most evidence, and the fit that gave it."""
        distinct = {frozenset(fit.interactions): fit for fit in self.path}.values()
        decodings = [(nearest(self.sample.variables, _pattern(fit), self.kind), fit) for fit in distinct]
        if len(decodings) == 1:
            return decodings[0]
        scores = Scores(self.sample)
        return max(decodings, key=lambda pair: scores.by_prior_size(pair[0]).max())


@dataclass(frozen=True, eq=False, repr=False)
class LearnedNetwork(Displayed):
    """A learned class: `graph` is its CPDAG or PAG, and `member` one of its graphs.

    `fits` says whether the data are consistent with the class, and a no has the rejected independence for witness.
    The other attributes are about the lasso, which needs the joint table, and is solved when they are first read.
    """

    graph: Graph
    member: Graph
    fits: Answer
    _searched: bool
    _by_lasso: _ByLasso

    @property
    def path(self) -> LassoPath:
        """The lasso's fits whose patterns were decoded."""
        return self._by_lasso.path

    @property
    def decoded(self) -> Graph:
        """The best of the graphs that those patterns gave."""
        return self._by_lasso.best[0]

    @property
    def lasso(self) -> LassoFit:
        """The fit that gave `decoded`."""
        return self._by_lasso.best[1]

    @property
    def repaired(self) -> bool:
        """Whether the result differs from what the lasso's pattern gave."""
        return not self.member.markov_equivalent(self.decoded)

    @property
    def conflicts(self) -> tuple[tuple[str, ...], ...]:
        """The terms in which `decoded` differs from the lasso's pattern, because no graph has that."""
        return named_conflicts(self.decoded, _pattern(self.lasso))

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"Learned {str(self.graph.kind).upper()}")
        origin = "a search for the most evidence" if self._searched else "the lasso's pattern"
        yield Table([("graph", self.graph), ("from", origin), ("fits", self.fits)])
        if not self._searched:
            yield from about_conflicts(self.conflicts)
        yield Picture(self.graph)
        if not brief and is_small(self._by_lasso.sample.levels.values()):
            yield from self.path.fragments(brief=True)


def _statements(mag: Graph, sample: TableSample) -> Iterator[tuple[str, tuple[str, ...], tuple[str, ...]]]:
    """Each local Markov statement one variable at a time, and whole where its table is not too sparse."""
    for statement in mag.independences("local"):
        (node,), others, given = statement.left, statement.right, statement.given
        yield from ((node, (other,), given) for other in others)
        if math.prod(sample.levels[name] for name in statement.variables) <= min(sample.n, _MOST_CELLS):
            yield node, others, given


def _check(mag: Graph, sample: TableSample, test: Callable[..., Test], alpha: float) -> Answer:
    p_values = {statement: test(*statement).p_value for statement in progress(_statements(mag, sample), "tests")}
    if not p_values:
        return Answer(True, Evidence("the graph is complete"))
    worst = min(p_values, key=p_values.__getitem__)
    if (adjusted := p_values[worst] * len(p_values)) > alpha:
        return Answer(True, Evidence(f"none of its independences is rejected at level {alpha:g}"))
    statement = Independence(*worst)
    return Answer(False, Evidence(f"{statement} is rejected, with adjusted p = {adjusted:.2g}"), statement)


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

    The default searches for the graph with the most evidence: exhaustively among DAGs on up to 14 binary variables,
    and otherwise locally, from small margins alone. `delta=` or `penalty=` gives the paper's method: the lasso at one
    penalty n^delta, whose pattern is decoded, and not repaired by that search unless `repair=True`. The result is
    tested at level `alpha`. A repair adds edges until it fits; without one, a warning says if it does not. `audit`
    says which arrows are certain.

    >>> xor = [[[400, 100], [100, 400]], [[100, 400], [400, 100]]]
    >>> learned = learn_network(counts=xor, variables=["a", "b", "c"])
    >>> len(learned.graph.edges), learned.repaired, bool(learned.fits)
    (2, True, True)
    """
    one_of("kind", kind, "dag", "mag")
    one_of("repair", repair, None, True, False)
    alpha = checked_between(alpha, "alpha", 0, 1)
    sample = without_empty_levels(read_table(data, counts, variables))
    if len(sample.variables) > MAX_VARIABLES[kind]:
        raise LimitError(
            f"A {kind.upper()} is learned on at most {MAX_VARIABLES[kind]} variables, not {len(sample.variables):,}. "
            "Pick some with variables=."
        )
    by_lasso = _ByLasso(sample, kind, fixed_penalty(sample.n, penalty, delta))
    repair = by_lasso.penalty is None if repair is None else repair
    test = cache(partial(table_test, sample))
    if repair:
        scores = Scores(sample)
        member = likeliest_dag(scores)
        if kind == "mag":
            member = climb(member, scores, new_marks_or_edges, scores.rounding)
        while not (check := _check(member, sample, test, alpha)):
            member = max(_widened(member, check.witness), key=scores)
    else:
        member = by_lasso.best[0]
        if not (check := _check(member, sample, test, alpha)):
            advice = "Leave out penalty=, delta= and repair= to have it repaired."
            warnings.warn(f"The learned graph does not fit: {check.evidence.method}. {advice}", stacklevel=2)
    return LearnedNetwork(class_of(member, kind), member, check, repair, by_lasso)
