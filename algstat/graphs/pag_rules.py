"""Zhang's (2008) rules, which turn the circles of a partial ancestral graph into the marks that its class shares."""

from collections.abc import Callable, Iterable

from .edges import CIRCLE, HEAD, TAIL, Marks
from .equivalence import discriminating_start

# Given x, b and y of a path that discriminates for b, whether b is a collider on it.
Oracle = Callable[[str, str, str], bool]


class Marking:
    """Marks on a skeleton, in which the unshielded colliders are drawn already.

    `marks[u][v]` is the mark at v on the edge from u. For the rules' sake the neighbours of each node are also kept
    in sets: by the mark at the node, in `near`, and by the mark at the neighbour, in `far`.
    """

    def __init__(self, marks: Marks) -> None:
        self.marks = {node: dict.fromkeys(around, CIRCLE) for node, around in marks.items()}
        self.adjacent = {node: set(around) for node, around in marks.items()}
        self.near: dict[str, dict[str, set[str]]] = {mark: {node: set() for node in marks} for mark in (HEAD, TAIL)}
        self.far: dict[str, dict[str, set[str]]] = {mark: {node: set() for node in marks} for mark in (HEAD, TAIL)}
        self._touched: dict[str, None] = {}
        for c, around in marks.items():
            for b, mark in around.items():
                if mark != CIRCLE:
                    self.put(b, c, mark)

    def put(self, b: str, c: str, mark: str) -> None:
        """Replace the circle at b on the edge to c."""
        self.marks[c][b] = mark
        self.near[mark][b].add(c)
        self.far[mark][c].add(b)
        self._touched[b] = self._touched[c] = None

    def circles(self) -> list[tuple[str, str]]:
        """The pairs (b, c) with a circle at b on the edge to c."""
        marks = self.marks
        return [(b, c) for b in marks for c in marks[b] if marks[c][b] == CIRCLE]

    def close(self, is_collider: Oracle, touched: Iterable[str]) -> None:
        """Apply the rules until none does, the cheapest first. They are closed already away from `touched`."""
        self._touched = dict.fromkeys(touched)
        before = None
        while (circles := self.circles()) != before:
            before = circles
            self.apply_local_rules()
            self._apply_discriminating_paths(is_collider)
            if not self._touched:
                self._apply_uncovered_paths()

    def _has_gap(self, nodes: set[str]) -> bool:
        """Whether two of `nodes` are not adjacent."""
        return any(len(nodes & self.adjacent[a]) < len(nodes) - 1 for a in nodes)

    def apply_local_rules(self) -> None:
        """The rules that look no further than the neighbours of an edge."""
        marks = self.marks
        while self._touched:
            # In rounds, so that a node with many edges is looked at once for many changes.
            ends = dict.fromkeys(end for u in self._touched for v in marks[u] for end in ((u, v), (v, u)))
            self._touched.clear()
            for b, c in ends:
                if marks[c][b] == CIRCLE and (mark := self._local_mark(b, c)) != CIRCLE:
                    self.put(b, c, mark)

    def _local_mark(self, b: str, c: str) -> str:
        """The mark at b on the edge to c that the edges around it force, or else a circle."""
        heads_at, tails_at, heads_from, tails_from = self.near[HEAD], self.near[TAIL], self.far[HEAD], self.far[TAIL]
        # No arrowhead meets an undirected edge. Rule 6 is the same seen from b.
        if c in tails_from[b] and heads_at[c]:
            return HEAD
        if not tails_at[b].isdisjoint(tails_from[b]):
            return TAIL
        # Rules 1 and 7: an unshielded triple that is not drawn as a collider is none.
        if any(a != c and a not in self.adjacent[c] for side in (heads_at[b], tails_from[b]) for a in side):
            return TAIL
        # Rule 8: b is anterior to c.
        if not tails_at[b].isdisjoint(tails_from[c]):
            return TAIL
        # Rule 2: c -> a *-> b, or c *-> a -> b.
        between = heads_at[b] & heads_from[c]
        if not between.isdisjoint(tails_at[c]) or not between.isdisjoint(tails_from[b]):
            return HEAD
        # Rule 3: b is a collider between two nodes between which c is none.
        return HEAD if self._has_gap((heads_at[b] & self.adjacent[c]) - heads_at[c]) else CIRCLE

    def _apply_discriminating_paths(self, is_collider: Oracle) -> None:
        """Rule 4."""
        for b, y in self.circles():
            if self.marks[y][b] != CIRCLE:
                continue
            lasts = sorted(self.far[HEAD][b] & self.far[TAIL][y] & self.near[HEAD][y])
            if not lasts or not (x := discriminating_start(self.marks, lasts, b, y)):
                continue
            self.put(b, y, mark := HEAD if is_collider(x, b, y) else TAIL)
            for q in lasts:
                # With b -> q -> y, the collider b would be an ancestor of y.
                if mark == HEAD and self.marks[q][b] == CIRCLE:
                    self.put(b, q, HEAD)

    def _apply_uncovered_paths(self) -> None:
        """Rules 5, 9 and 10: a tail at b, where an arrowhead would set off a directed path from b to c."""
        on_cycles = _core(self.marks)
        for c, around in self.marks.items():
            if c in on_cycles and (ends := [b for b, mark in around.items() if mark == CIRCLE and b in on_cycles]):
                leading = self._edges_leading_to(c)
                # Of two neighbours of b that are not adjacent, an arrowhead from one makes the other a child of b.
                for b in ends:
                    if self._has_gap({c, *leading.get(b, ())}):
                        self.put(b, c, TAIL)
                self.apply_local_rules()

    def _edges_leading_to(self, c: str) -> dict[str, set[str]]:
        """For each u, the v such that `u -> v` would direct a path on to c, by unshielded triples."""
        leading: dict[str, set[str]] = {}
        # For each v that is reached, the u with no arrowhead on `u *-* v` that are not yet known to lead through it.
        open_ends: dict[str, set[str]] = {v: set() for v in (c, *self.far[TAIL][c])}
        queue = [(u, v) for v in open_ends for u in self.adjacent[v] - self.far[HEAD][v]]
        for v, w in queue:
            leading.setdefault(v, set()).add(w)
            if v not in open_ends:
                open_ends[v] = self.adjacent[v] - self.far[HEAD][v]
            if found := open_ends[v] and open_ends[v] - self.adjacent[w] - {w}:
                open_ends[v] -= found
                queue += ((u, v) for u in found)
        return leading


def _core(marks: Marks) -> set[str]:
    """The nodes that are left when leaves are removed again and again. No other is on a cycle of the skeleton."""
    degree = {node: len(around) for node, around in marks.items()}
    leaves = [node for node in marks if degree[node] == 1]
    for leaf in leaves:
        for other in marks[leaf]:
            degree[other] -= 1
            if degree[other] == 1:
                leaves.append(other)
    return marks.keys() - leaves
