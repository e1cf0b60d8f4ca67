"""What a list of independences implies, by the axioms that hold for all positive distributions."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, product

from ..graphs import Independence

MAX_CLOSURE_VARIABLES = 9

# i _||_ j | K as (i, j, K): positions, and a bit mask. It is stored both ways round.
Elementary = tuple[int, int, int]


def subsets(items: Iterable[str]) -> Iterator[tuple[str, ...]]:
    items = tuple(items)
    return chain.from_iterable(combinations(items, size) for size in range(len(items) + 1))


def subsumes(strong: Independence, weak: Independence) -> bool:
    """Whether `weak` follows from `strong` by decomposition and weak union."""
    if not (set(strong.given) <= set(weak.given) and set(weak.variables) <= set(strong.variables)):
        return False
    sides = set(strong.left), set(strong.right)
    return any(first.issuperset(weak.left) and second.issuperset(weak.right) for first, second in (sides, sides[::-1]))


class Closure:
    """The consequences of some statements under the graphoid axioms and, for Gaussians, composition."""

    def __init__(self, variables: Sequence[str], statements: Iterable[Independence], *, composition: bool) -> None:
        self.position = {name: index for index, name in enumerate(variables)}
        self.known: set[Elementary] = set()
        pending = [part for statement in statements for part in self._chain(statement)]
        while pending:
            i, j, given = pending.pop()
            if (i, j, given) not in self.known:
                self.known |= {(i, j, given), (j, i, given)}
                pending += self._consequences(i, j, given, composition)
                pending += self._consequences(j, i, given, composition)

    def _chain(self, statement: Independence) -> Iterator[Elementary]:
        """Elementary statements that together are equivalent to the statement."""
        left, right, given = (
            [self.position[name] for name in side] for side in (statement.left, statement.right, statement.given)
        )
        for a, b in product(range(len(left)), range(len(right))):
            yield left[a], right[b], sum(1 << k for k in (*given, *left[:a], *right[:b]))

    def _consequences(self, i: int, j: int, given: int, composition: bool) -> Iterator[Elementary]:
        """For each k, the four statements that make up i _||_ j, k | K, if two that suffice are known."""
        for k in self.position.values():
            if k not in (i, j):
                base = given & ~(1 << k)
                square = (i, j, base), (i, j, base | 1 << k), (i, k, base), (i, k, base | 1 << j)
                ij, ij_k, ik, ik_j = (part in self.known for part in square)
                if (ij and ik_j) or (ik and ij_k) or (ij_k and ik_j) or (composition and ij and ik):
                    yield from (part for part in square if part not in self.known)

    def __contains__(self, statement: Independence) -> bool:
        return self.known.issuperset(self._chain(statement))
