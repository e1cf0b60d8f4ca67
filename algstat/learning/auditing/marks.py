"""The marks that follow from a skeleton, background knowledge and verdicts on some triples.

Every deduction is sound, whichever triples are left open. When all are settled, they give the CPDAG or the PAG.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

from ...graphs import Graph

# (u, v, True) is an arrowhead at v on the edge between u and v, and (u, v, False) a tail there.
Literal = tuple[str, str, bool]
# x, b, y: an unshielded triple, or the first and the last two nodes of a discriminating path.
Triple = tuple[str, str, str]
# Whether b is a collider.
Verdicts = Mapping[Triple, bool]
# For (u, v), whether the mark at v is an arrowhead, where that is known.
Heads = dict[tuple[str, str], bool]


class Contradiction(Exception):
    """No graph has all the marks."""


@dataclass(frozen=True)
class Setting:
    """What is assumed. `lines` allows undirected edges in a MAG, and `later[v]` cannot be ancestors of v."""

    around: Mapping[str, tuple[str, ...]]
    kind: str
    lines: bool
    later: Mapping[str, frozenset[str]]
    arrows: tuple[tuple[str, str], ...]

    def joining(self, pairs: Iterable[tuple[str, str]]) -> "Setting":
        """The setting with some more edges."""
        new = {end for u, v in pairs for end in ((u, v), (v, u))}
        around = {u: tuple(v for v in self.around if v in old or (u, v) in new) for u, old in self.around.items()}
        return replace(self, around=around)

    def unshielded(self) -> Iterator[Triple]:
        for b, others in self.around.items():
            yield from ((x, b, y) for x, y in combinations(others, 2) if y not in self.around[x])

    def is_unshielded(self, triple: Triple) -> bool:
        return triple[0] in self.around[triple[1]]

    def discriminable(self) -> Iterator[Triple]:
        """The triples that are not unshielded, and that some orientation might give a discriminating path."""
        for y, others in self.around.items() if self.kind == "mag" else ():
            for b in others:
                inner = [b]
                for q in inner:
                    inner += [w for w in self.around[q] if w in others and w not in inner]
                starts = dict.fromkeys(x for q in inner[1:] for x in self.around[q])
                yield from ((x, b, y) for x in starts if x != y and x not in others and x not in self.around[b])


@dataclass
class Marks:
    setting: Setting
    heads: Heads = field(default_factory=dict)
    # The known ancestors of each node, itself among them.
    above: dict[str, frozenset[str]] = field(default_factory=dict)
    # exclusive[x, b] are the nodes y with x, b, y no collider.
    exclusive: dict[tuple[str, str], list[str]] = field(default_factory=dict)

    def copy(self) -> "Marks":
        return replace(self, heads=self.heads.copy(), above=self.above.copy())

    def put(self, literals: Iterable[Literal]) -> None:
        stack = list(literals)
        while stack:
            u, v, head = stack.pop()
            if (u, v) not in self.heads:
                self.heads[u, v] = head
                stack += self._consequences(u, v, head)
            elif self.heads[u, v] != head:
                raise Contradiction

    def _consequences(self, u: str, v: str, head: bool) -> Iterator[Literal]:
        heads, setting = self.heads, self.setting
        if head:
            yield from ((y, v, False) for y in self.exclusive.get((u, v), ()))
        if setting.kind == "dag" or not (head or setting.lines):
            yield v, u, not head
        if setting.lines:
            # No arrowhead meets an undirected edge.
            for node in u, v:
                tails = [w for w in setting.around[node] if heads.get((w, node)) is False]
                if any(heads.get((w, node)) for w in setting.around[node]):
                    yield from ((node, w, True) for w in tails)
                elif any(heads.get((node, w)) is False for w in tails):
                    yield from ((w, node, False) for w in setting.around[node])
        if heads.get((v, u)) is (not head):
            yield from self._new_ancestors(*((u, v) if head else (v, u)))

    def _new_ancestors(self, parent: str, child: str) -> Iterator[Literal]:
        higher = self.above[parent]
        if child in higher:
            raise Contradiction
        for node in [node for node, known in self.above.items() if child in known and parent not in known]:
            if not higher.isdisjoint(self.setting.later[node]):
                raise Contradiction
            self.above[node] |= higher
            for other in higher.intersection(self.setting.around[node]):
                yield from ((other, node, True), (node, other, False))

    def _unknown_at(self, nodes: Iterable[str]) -> list[tuple[str, str]]:
        return [(u, v) for v in nodes for u in self.setting.around[v] if (u, v) not in self.heads]

    def _is_possible(self, literal: Literal, depth: int) -> bool:
        trial = self.copy()
        try:
            trial.put([literal])
            if depth:
                trial.probe(literal[:2], depth - 1)
        except Contradiction:
            return False
        return True

    def probe(self, nodes: Iterable[str], depth: int) -> None:
        """Settle each mark at `nodes` whose opposite leads to a contradiction, with cases nested to some depth."""
        size = -1
        while len(self.heads) > size:
            size = len(self.heads)
            for u, v in self._unknown_at(nodes):
                for head in True, False:
                    if (u, v) not in self.heads and not self._is_possible((u, v, head), depth):
                        self.put([(u, v, not head)])

    def is_collider(self, x: str, b: str, y: str) -> bool | None:
        """For an unshielded triple, where that is known."""
        ends = self.heads.get((x, b)), self.heads.get((y, b))
        return False if False in ends or y in self.exclusive.get((x, b), ()) else all(ends) or None

    def discriminated(self) -> Iterator[Triple]:
        """The triples with a path that discriminates for b whatever the unknown marks are."""
        heads, around = self.heads, self.setting.around
        for y, others in around.items() if self.setting.kind == "mag" else ():
            parents = {q for q in others if heads.get((q, y)) and heads.get((y, q)) is False}
            for b in others:
                inner = [q for q in around[b] if q in parents and heads.get((b, q))]
                for q in inner:
                    spouses = (w for w in around[q] if heads.get((w, q)) and heads.get((q, w)))
                    inner += [w for w in spouses if w in parents and w != b and w not in inner]
                starts = dict.fromkeys(x for q in inner for x in around[q] if heads.get((x, q)))
                yield from ((x, b, y) for x in starts if x != y and x not in others)

    def graph(self) -> Graph:
        """The known marks, as a partially directed graph or a PAG."""
        left, right = {True: "<", False: "-", None: "o"}, {True: ">", False: "-", None: "o"}
        edges = []
        for u, v in combinations(self.setting.around, 2):
            if v in self.setting.around[u]:
                arrow = f"{left[self.heads.get((v, u))]}-{right[self.heads.get((u, v))]}"
                plain = {"-->": "->", "<--": "<-", "---": "--", "o-o": "--" if self.setting.kind == "dag" else arrow}
                edges.append((u, plain.get(arrow, arrow), v))
        return Graph.from_edges(
            edges, nodes=list(self.setting.around), kind={"dag": "cpdag", "mag": "pag"}[self.setting.kind]
        )


def deduce(setting: Setting, verdicts: Verdicts) -> Marks:
    """Raises `Contradiction` where it finds that no graph has them all."""
    marks = Marks(setting, above={node: frozenset([node]) for node in setting.around})
    literals = [(u, v, True) for u, others in setting.around.items() for v in others if v in setting.later[u]]
    literals += [literal for u, v in setting.arrows for literal in ((u, v, True), (v, u, False))]
    known = dict(verdicts) | {
        triple[::-1]: verdict for triple, verdict in verdicts.items() if setting.is_unshielded(triple)
    }
    for x, b, y in filter(setting.is_unshielded, known):
        if known[x, b, y]:
            literals.append((x, b, True))
        else:
            marks.exclusive.setdefault((x, b), []).append(y)
    size = -1
    while len(marks.heads) > size:
        size = len(marks.heads)
        marks.put(literals)
        marks.probe(setting.around, depth=setting.kind == "mag")
        for x, b, y in marks.discriminated():
            if (x, b, y) in known:
                marks.put([(y, b, known[x, b, y]), (b, y, True)])
    return marks


def conflict(setting: Setting, verdicts: Verdicts) -> list[Triple]:
    """Verdicts that contradict each other, with none to spare, by Junker's halving. There must be some."""

    def fails(triples: list[Triple]) -> bool:
        try:
            deduce(setting, {triple: verdicts[triple] for triple in triples})
        except Contradiction:
            return True
        return False

    def needed(base: list[Triple], rest: list[Triple]) -> list[Triple]:
        if len(rest) == 1:
            return rest
        first, second = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        if fails(base + first):
            return needed(base, first)
        second = needed(base + first, second)
        return second if fails(base + second) else needed(base + second, first) + second

    return needed([], list(verdicts))
