"""Sets among which one is sure to separate two nodes, given the skeleton and the known marks.

In a DAG it is the parents of the later node. In a MAG it is the blanket of either node among the ancestors of both.
Only the nodes on a path between the two matter. More marks leave fewer candidates, but never lose that set.
"""

from collections.abc import Iterator
from functools import cache
from heapq import merge
from itertools import combinations, pairwise

from .marks import Marks, Setting


class Separators:
    def __init__(self, start: Marks, largest: int | None) -> None:
        import networkx

        self.start, self.largest = start, largest
        self.setting: Setting = start.setting
        skeleton = networkx.from_dict_of_lists(self.setting.around)
        self._paths_from = cache(lambda node: networkx.single_source_shortest_path(skeleton, node))
        self._block: dict[tuple[str, str], frozenset[str]] = {}
        for edges in networkx.biconnected_component_edges(skeleton):
            nodes = frozenset(node for edge in edges for node in edge)
            self._block.update({pair: nodes for u, v in edges for pair in ((u, v), (v, u))})

    def _between(self, x: str, y: str) -> frozenset[str]:
        return frozenset().union(*(self._block[edge] for edge in pairwise(self._paths_from(x).get(y, ())))) - {x, y}

    def _subsets(self, required: list[str], optional: list[str]) -> Iterator[tuple[str, ...]]:
        most = len(optional) if self.largest is None else min(len(optional), self.largest - len(required))
        return ((*required, *extra) for size in range(most + 1) for extra in combinations(optional, size))

    def _parent_sets(self, node: str, other: str, marks: Marks) -> Iterator[tuple[str, ...]]:
        between = self._between(node, other)
        around = [w for w in self.setting.around[node] if w in between]
        required = [w for w in around if marks.heads.get((w, node))]
        optional = [w for w in around if (w, node) not in marks.heads]
        # Sets grow one node at a time, so that a hub with no collider has few.
        most = len(around) if self.largest is None else self.largest
        queue = [(tuple(required), optional)] if len(required) <= most else []
        yield from (parents for parents, _ in queue[:1])
        for parents, rest in queue:
            for place, w in enumerate(rest if len(parents) < most else ()):
                yield (*parents, w)
                excluded = marks.exclusive.get((w, node), ())
                queue.append(((*parents, w), [later for later in rest[place + 1 :] if later not in excluded]))

    def _possible_blanket(self, node: str, other: str, marks: Marks) -> list[str]:
        around, heads = self.setting.around, marks.heads
        ancestors = [node, other]
        for lower in ancestors:
            ancestors += [w for w in around[lower] if not heads.get((lower, w)) and w not in ancestors]
        allowed = self._between(node, other).intersection(ancestors)
        steps = [(node, w) for w in around[node] if w in allowed]
        seen = set(steps)
        for a, b in steps:
            for c in around[b]:
                if c != a and c in allowed and (b, c) not in seen and marks.is_collider(a, b, c) is not False:
                    seen.add((b, c))
                    steps.append((b, c))
        return list(dict.fromkeys(b for _, b in steps))

    def candidates(self, x: str, y: str, marks: Marks) -> Iterator[frozenset[str]]:
        """Lazily, the smaller first. The choice between x and y must not depend on the data, so it uses `start`."""
        if self.setting.kind == "mag":
            node, other = min(
                (x, y), (y, x), key=lambda ends: (len(self._possible_blanket(ends[0], ends[1], self.start)), ends)
            )
            yield from map(frozenset, self._subsets([], self._possible_blanket(node, other, marks)))
            return
        # Where neither node is an ancestor of the other, the parents of both would do: take those of the first listed.
        sides = sorted([(x, y), (y, x)], key=lambda ends: (ends[0] not in self.setting.later[ends[1]], ends))
        if sides[0][0] in self.setting.later[sides[0][1]]:
            del sides[1]
        sets = [self._parent_sets(node, other, marks) for node, other in sides if node not in marks.above[other]]
        seen = set()
        for parents in map(frozenset, merge(*sets, key=len)):
            if parents not in seen:
                seen.add(parents)
                yield parents
