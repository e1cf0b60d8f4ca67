"""Covariance matrices of linear systems, over any number. Matrices are dicts of sparse rows."""

from collections.abc import Iterable, Mapping, Sequence

from ...errors import LimitError
from ...exact.linear import Elimination, Vector, add_multiple, combination, dot
from ...exact.numbers import Number, Rational, height
from ...graphs import Graph

Matrix = dict[str, Vector]

MAX_BITS = 2_000_000_000


class AncestralCovariance(dict[str, Vector]):
    """The covariance of an ancestral graph's system. It keeps the weights, which are its regressions on parents."""

    def __init__(self, covariance: Matrix, graph: Graph, weights: Matrix) -> None:
        super().__init__(covariance)
        self.graph = graph
        self.weights = weights


def structural_covariance(
    graph: Graph,
    weights: Mapping[str, Vector],
    errors: Mapping[str, Vector],
    *,
    variances: Mapping[str, Number] | None = None,
    order: Sequence[str] | None = None,
) -> Matrix:
    """The covariance of X = weights X + e, on all the nodes, where e has the symmetric covariance `errors`.

    `weights[child][parent]` must respect `order`, by default the graph's topological order. A node in `variances`
    gets that variance, in place of the one that its error's variance would give.
    """
    covariance: Matrix = {}
    # with_errors[u][v] is the covariance of X_u with e_v, and by_error its transpose, for the v that are yet to come.
    with_errors: Matrix = {}
    by_error: Matrix = {}
    bits = 0
    for node in order or graph.topological_order():
        into = weights.get(node, {})
        with_own_error = by_error.pop(node, {})
        row = combination(into, covariance)
        add_multiple(row, 1, with_own_error)
        for other, value in row.items():
            covariance[other][node] = value
        if variances is not None and node in variances:
            row[node] = variances[node]
        else:
            row[node] = dot(into, row) + dot(into, with_own_error) + errors[node][node]
        covariance[node] = row
        if (bits := bits + _bits(row)) > MAX_BITS:
            raise LimitError(
                f"The exact covariance matrix would take more than the limit of {MAX_BITS // 8 // 10**6} MB. "
                "Use fewer variables, or parameters with fewer digits."
            )
        shared = combination(into, with_errors)
        add_multiple(shared, 1, errors.get(node, {}))
        with_errors[node] = {other: value for other, value in shared.items() if other not in covariance}
        for other, value in with_errors[node].items():
            by_error.setdefault(other, {})[node] = value
    return covariance


def _bits(row: Vector) -> int:
    """The size of a row of rationals, which grow along paths. Other numbers do not grow, or keep their own count."""
    if type(next(iter(row.values()))) is not Rational:
        return 0
    return sum(height(value) for value in row.values() if type(value) is Rational)


def restricted(row: Vector, names: Iterable[str]) -> Vector:
    return {name: row[name] for name in names if name in row}


def regressions(covariance: Matrix, targets: Iterable[str], given: Sequence[str]) -> Matrix:
    """The coefficients of each target on the given variables."""
    if not given:
        return {target: {} for target in targets}
    elimination = Elimination(covariance, given)
    return {target: elimination.solve(restricted(covariance[target], given)) for target in targets}


def regression(covariance: Matrix, target: str, given: Sequence[str]) -> Vector:
    if not given:
        return {}
    if isinstance(covariance, AncestralCovariance) and covariance.graph.parents(target) == frozenset(given):
        return covariance.weights[target]
    return regressions(covariance, [target], given)[target]


def conditional_covariance(
    covariance: Matrix, rows: Iterable[str], columns: Sequence[str], given: Sequence[str]
) -> Matrix:
    return {
        u: {v: value for v in columns if (value := covariance[u].get(v, 0) - dot(coefficients, covariance[v]))}
        for u, coefficients in regressions(covariance, rows, given).items()
    }
