"""Rows and columns for the nodes of a connected graph, after Sugiyama, Tagawa and Toda (1981).

Arrows point down the rows where they can. An edge that skips rows reserves a slot in each, so that there is always a
way for it between the nodes.
"""

import math
from bisect import bisect_right, insort
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median

from ...errors import LimitError
from ...notation.names import natural_key

MAX_SLOTS = 30_000
_MANY_SLOTS = 2_000
_SWEEPS = 12

# Two nodes, and a number that tells apart the edges between them.
Link = tuple[str, str, int]
# A node, or the number of a place that an edge reserves.
Slot = str | int


def _distances(start: str, around: dict[str, list[str]], arrows: set[tuple[str, str]]) -> dict[str, int]:
    """Rows along a breadth-first tree. Other edges than arrows stay in their row, unless there are no arrows."""
    row, queue = {start: 0}, [start]
    for u in queue:
        for v in around[u]:
            if v not in row:
                row[v] = row[u] + (1 if (u, v) in arrows or not arrows else -1 if (v, u) in arrows else 0)
                queue.append(v)
    return row


def assign_rows(order: list[str], links: list[Link], arrows: set[tuple[str, str]]) -> dict[str, int]:
    """`arrows` all point forwards in `order`."""
    around: dict[str, list[str]] = {node: [] for node in order}
    for u, v, copy in links:
        if not copy:
            around[u].append(v)
            around[v].append(u)
    row = _distances(min(order, key=lambda node: len(around[node])), around, arrows)

    def highest(v: str) -> int:
        return max((row[u] + 1 for u in around[v] if (u, v) in arrows), default=-len(order))

    def strain(v: str, at: int) -> float:
        """Edges like to be one row long, and one edge in its own row is as good."""
        level = sum(row[u] == at for u in around[v])
        return sum(abs(row[u] - at) for u in around[v]) + (0.9 if arrows else 1.2) * level**1.5

    for v in order:
        row[v] = max(row[v], highest(v))
    for sweep in range(8):
        for v in order[:: 1 if sweep % 2 else -1]:
            low = highest(v)
            high = min((row[w] - 1 for w in around[v] if (v, w) in arrows), default=2 * len(order))
            near = {row[u] + step for u in around[v] for step in (-1, 0, 1)}
            row[v] = min([row[v], *sorted(at for at in near if low <= at <= high)], key=lambda at: strain(v, at))
    rank = {at: i for i, at in enumerate(sorted(set(row.values())))}
    return {v: rank[row[v]] for v in order}


@dataclass
class Layers:
    """`rows` hold nodes and reserved slots in order; `chains` the slots of each link, from its first node on."""

    rows: list[list[Slot]]
    chains: dict[Link, list[Slot]]
    row_of: dict[Slot, int]
    around: dict[Slot, list[Slot]]

    @staticmethod
    def build(order: list[str], links: list[Link], arrows: set[tuple[str, str]]) -> "Layers":
        row_of: dict[Slot, int] = dict(assign_rows(order, links, arrows).items())
        if sum(abs(row_of[u] - row_of[v]) for u, v, _ in links) > MAX_SLOTS:
            raise LimitError(f"the graph is too dense to draw: its edges cross more than {MAX_SLOTS:,} rows in all.")
        chains: dict[Link, list[Slot]] = {}
        for link in links:
            start, end = row_of[link[0]], row_of[link[1]]
            between = dict(enumerate(range(start, end, 1 if start < end else -1)[1:], len(row_of)))
            chains[link] = [link[0], *between, link[1]]
            row_of.update(between.items())
        around: dict[Slot, list[Slot]] = {slot: [] for slot in row_of}
        for chain in chains.values():
            for a, b in pairwise(chain):
                around[a].append(b)
                around[b].append(a)
        layers = Layers([], chains, row_of, around)
        # A small graph can afford to be untangled from several starts.
        tries = max(1, min(8, _MANY_SLOTS // len(row_of)))
        starts = order[:: math.ceil(len(order) / tries)]
        layers.rows = min(map(layers._untangled, starts), key=layers._tangle)
        named = [[slot for slot in row if isinstance(slot, str)] for row in layers.rows]
        if sum(1 if natural_key(a) > natural_key(b) else -1 for row in named for a, b in pairwise(row)) > 0:
            layers.rows = [row[::-1] for row in layers.rows]
        return layers

    @cached_property
    def _beside(self) -> dict[int, dict[Slot, list[Slot]]]:
        """The neighbours of each slot in the row above (-1), in its own (0) and in the row below (1)."""
        beside: dict[int, dict[Slot, list[Slot]]] = {side: {slot: [] for slot in self.row_of} for side in (-1, 0, 1)}
        for slot, others in self.around.items():
            for other in others:
                beside[self.row_of[other] - self.row_of[slot]][slot].append(other)
        return beside

    def _tangle(self, rows: list[list[Slot]]) -> float:
        """The crossings between rows, and the slots that edges within a row jump over."""
        column = {slot: i for row in rows for i, slot in enumerate(row)}
        total = 0.0
        for row in rows:
            ends: list[int] = []
            for slot in row:
                below = [column[other] for other in self._beside[1][slot]]
                for end in below:
                    total += len(ends) - bisect_right(ends, end)
                for end in below:
                    insort(ends, end)
                for other in self._beside[0][slot]:
                    total += (abs(column[other] - column[slot]) - 1) / 2
        return total

    def _depth_first(self, start: Slot) -> list[list[Slot]]:
        rows: list[list[Slot]] = [[] for _ in range(max(self.row_of.values()) + 1)]
        stack, seen = [start], set()
        while stack:
            if (slot := stack.pop()) not in seen:
                seen.add(slot)
                rows[self.row_of[slot]].append(slot)
                stack += self.around[slot][::-1]
        return rows

    def _swap_along(self, row: list[Slot], column: dict[Slot, int], *, on_ties: bool) -> bool:
        """Swap each slot with the next if that untangles their edges. Returns whether any moved."""
        above, level, below = self._beside.values()
        moved = False
        for i in range(len(row) - 1):
            a, b, gain = row[i], row[i + 1], 0
            for side in above, below:
                for x in side[a]:
                    for y in side[b]:
                        gain += (column[x] > column[y]) - (column[x] < column[y])
            if level[a] or level[b]:
                gain += sum(1 if column[x] > i else -1 for x in level[a] if x != b)
                gain += sum(1 if column[y] < i else -1 for y in level[b] if y != a)
            if gain > 0 or (on_ties and not gain):
                row[i], row[i + 1], column[b], column[a], moved = b, a, i, i + 1, True
        return moved

    def _untangled(self, start: Slot) -> list[list[Slot]]:
        """Begin with a depth-first order, then sort each row by its neighbours in the last, and swap adjacent slots."""
        rows = self._depth_first(start)
        column = {slot: i for row in rows for i, slot in enumerate(row)}
        best, least = [list(row) for row in rows], self._tangle(rows)
        for sweep in range(_SWEEPS):
            if not least:
                break
            step = -1 if sweep % 2 else 1
            previous = self._beside[-step]
            for row in rows[::step]:
                middle = {s: sum(map(column.__getitem__, previous[s])) / len(previous[s]) for s in row if previous[s]}
                movable = iter(sorted(middle, key=middle.__getitem__))
                row[:] = [next(movable) if slot in middle else slot for slot in row]
                column.update((slot, i) for i, slot in enumerate(row))
            for _ in range(3):
                # Swapping at no gain, now and then, gets the order off a plateau.
                if not sum(self._swap_along(row, column, on_ties=sweep % 3 == 1) for row in rows):
                    break
            if (tangle := self._tangle(rows)) < least:
                best, least = [list(row) for row in rows], tangle
        return best

    def positions(self, width: dict[Slot, float]) -> dict[Slot, float]:
        """Each slot near its neighbours in other rows, in order, and with its `width` to itself."""
        packed = {}
        for row in self.rows:
            edge = -sum(width[slot] for slot in row) / 2
            for slot in row:
                packed[slot] = edge + width[slot] / 2
                edge += width[slot]
        across = dict(packed)
        pulls = {slot: self._beside[-1][slot] + self._beside[1][slot] for slot in packed}
        # A slot of a long edge pulls harder than a node, which keeps the edge straight.
        weights = {slot: len(pulls[slot]) * (1 if isinstance(slot, str) else 3) + 0.01 for slot in packed}
        sweeps = 40 if len(packed) < _MANY_SLOTS else 12
        for sweep in range(sweeps):
            # Means settle faster, and medians then line up what is nearly in line.
            middle = _mean if sweep < sweeps - 4 else median
            for row in self.rows[:: -1 if sweep % 2 else 1]:
                wanted = [middle([across[other] for other in pulls[slot] or [slot]]) - packed[slot] for slot in row]
                shifts = _nearest_increasing(wanted, [weights[slot] for slot in row])
                across.update((slot, packed[slot] + shift) for slot, shift in zip(row, shifts, strict=True))
        return across


def _mean(values: list[float]) -> float:
    return sum(values) / len(values)


def _nearest_increasing(values: list[float], weights: list[float]) -> list[float]:
    """Isotonic regression, by pooling adjacent violators."""
    pools: list[tuple[float, float, int]] = []
    for mean, weight in zip(values, weights, strict=True):
        size = 1
        while pools and pools[-1][0] > mean:
            last_mean, last_weight, last_size = pools.pop()
            mean = (mean * weight + last_mean * last_weight) / (weight + last_weight)
            weight, size = weight + last_weight, size + last_size
        pools.append((mean, weight, size))
    return [mean for mean, _, size in pools for _ in range(size)]
