"""The edges whose removal makes two graphical models agree."""

import math

from ..answers import Undecided
from ..models import Model
from ..models.embedded import in_one_space

MOST_EDGES = 400
SECONDS_PER_EDGE = 1


def agreeing_edges(a: Model, b: Model) -> list[tuple[str, str]]:
    """The pairs, adjacent in both graphs, without whose edge the two give the same model.

    Such edges name the submodels along which the models meet, as theorem 3.1 of Evans wants them. The list is empty
    for models with no graph, and for graphs of more than 400 edges.

    >>> from algstat import gaussian
    >>> agreeing_edges(gaussian("X -> Z <- Y"), gaussian("X -> Z -> Y"))
    [('X', 'Z'), ('Y', 'Z')]
    """
    a, b = in_one_space(a, b)
    if a.graph is None or b.graph is None or len(a.graph.edges) > MOST_EDGES:
        return []
    pairs = {
        frozenset((u, v)): (u, v) for u, _, v in a.graph.edges if {u, v} <= set(a.variables) and b.graph.adjacent(u, v)
    }
    return [pair for pair in pairs.values() if _agree(a.without_edge(*pair), b.without_edge(*pair))]


def _agree(a: Model | None, b: Model | None) -> bool:
    if a is None or b is None or a.known_dimension() != b.known_dimension():
        return False
    answers = a.includes(b), b.includes(a)
    if all(answer is not None for answer in answers):
        return all(answers)
    # `Comparison.explain` lists these edges, so the import would be circular.
    from .comparison import compare

    order = compare(a, b, budget=SECONDS_PER_EDGE).order
    return not isinstance(order, Undecided) and order == math.inf
