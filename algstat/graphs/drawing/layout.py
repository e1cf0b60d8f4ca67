"""Where the nodes of a graph go, and how its edges get past them."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ...errors import LimitError
from ...notation.names import natural_key
from ...progress import progress
from ..edges import MARKS, TAIL
from ..structure import Structure, components
from .layers import Layers, Link, Slot
from .routes import CLEARANCE, Router
from .shapes import RADIUS, Capsule, Curve

if TYPE_CHECKING:
    from ..graph import Graph

MAX_DRAWN_NODES = 500
MAX_DRAWN_EDGES = 2_000

_LINE_WIDTH = 400.0
_BORDER = 4.0
_DRAWN_AT_ONCE = 200


@dataclass(frozen=True)
class Layout:
    """The outline of each node, and for each edge a curve between the centres of its nodes, which clears all others.

    Points are complex numbers in typographic points, from 0 at the top left to `size` at the bottom right.
    """

    nodes: dict[str, Capsule]
    curves: dict[Link, Curve]
    size: complex

    def curve(self, u: str, v: str, copy: int = 0) -> Curve:
        """The curve from u to v. `copy` counts the edges between them."""
        return self.curves[u, v, copy] if (u, v, copy) in self.curves else self.curves[v, u, copy].reversed()


class _Placement:
    """The rows of one connected component, running down the page or across it."""

    def __init__(self, layers: Layers, *, downwards: bool) -> None:
        self.layers = layers
        self.forwards, self.sideways = (1j, 1 + 0j) if downwards else (1 + 0j, 1j)
        reach = {slot: Capsule.around(slot).reach for slot in layers.row_of if isinstance(slot, str)}
        room = {slot: 2 * RADIUS + (2 * reach[slot] + 10 if downwards else 12) for slot in reach}
        room = {
            slot: width + 22 * any(self._is_level(slot, v) for v in layers.around[slot]) for slot, width in room.items()
        }
        if len(reach) < 12:
            room = {slot: max(width, 46) for slot, width in room.items()}
        passage = 34 if len(reach) < 7 else 11
        self.across = layers.positions(
            {slot: room[slot] if isinstance(slot, str) else passage for slot in layers.row_of}
        )
        # Half the thickness of each row, with a margin that no edge between rows enters.
        self.depth = [
            RADIUS + CLEARANCE + 1 + (0 if downwards else max((reach[v] for v in row if isinstance(v, str)), default=0))
            for row in layers.rows
        ]
        self.along = [0.0]
        for i, row in enumerate(layers.rows[1:]):
            slants = [abs(self.across[slot] - self.across[other]) for slot in row for other in layers.around[slot]]
            self.along.append(self.along[-1] + self.depth[i] + self.depth[i + 1] + min(max(18, max(slants) / 4), 70))
        self.nodes = {node: Capsule(self.point(node), reach[node]) for node in reach}

    def _is_level(self, a: Slot, b: Slot) -> bool:
        return self.layers.row_of[a] == self.layers.row_of[b]

    def point(self, slot: Slot) -> complex:
        return self.along[self.layers.row_of[slot]] * self.forwards + self.across[slot] * self.sideways

    def bulk(self) -> float:
        """Its size, for a page that is wider than a picture should be tall."""
        xs = [c.centre.real + side * c.reach for c in self.nodes.values() for side in (-1, 1)]
        ys = [c.centre.imag for c in self.nodes.values()]
        return max((max(xs) - min(xs)) / 1.7, max(ys) - min(ys))

    def _clear_way(self, link: Link, spread: float) -> list[complex]:
        """Cross each row squarely in the edge's own slot, and turn only in the empty bands between the rows."""
        chain, row_of = self.layers.chains[link], self.layers.row_of
        way = [self.point(chain[0])]
        for a, b in pairwise(chain):
            leave = self.forwards * (row_of[b] - row_of[a] or -1)
            enter = leave if self._is_level(a, b) else -leave
            lift = 8 + 3 * spread if self._is_level(a, b) else 0
            shift = 6 * spread * self.sideways if len(chain) == 2 else 0
            way.append(self.point(a) + shift + leave * (self.depth[row_of[a]] + lift))
            way.append(self.point(b) + shift + enter * (self.depth[row_of[b]] + lift))
        return [*way, self.point(chain[-1])]

    def routes(self, marked: set[tuple[str, str]]) -> dict[Link, Curve]:
        """Short edges choose first. `marked` holds (u, v) where an edge between them has a head or a circle at v."""
        copies, router, curves = Counter(link[:2] for link in self.layers.chains), Router(self.nodes), {}
        links = sorted(self.layers.chains, key=lambda link: abs(self.point(link[0]) - self.point(link[1])))
        for link in progress(links, "drawing", unit="edge") if len(links) > _DRAWN_AT_ONCE else links:
            u, v, copy = link
            last = copies[u, v] - 1
            way = self._clear_way(link, 2 * copy / last - 1 if last else 0)
            has_marks = bool(last) or (v, u) in marked, bool(last) or (u, v) in marked
            curves[link] = router.route((u, v), has_marks, 14 * (copy - last / 2), way)
        return curves


def _component_layout(layers: Layers, marked: set[tuple[str, str]]) -> Layout:
    placement = min((_Placement(layers, downwards=downwards) for downwards in (False, True)), key=_Placement.bulk)
    curves = placement.routes(marked)
    corners = [
        c.centre + side * complex(c.reach + RADIUS, RADIUS) for c in placement.nodes.values() for side in (-1, 1)
    ]
    points = np.concatenate([corners, *(curve.points() for curve in curves.values())])
    origin = complex(points.real.min() - _BORDER, points.imag.min() - _BORDER)
    size = complex(points.real.max() + _BORDER, points.imag.max() + _BORDER) - origin
    return _moved(Layout(placement.nodes, curves, size), -origin)


def _moved(layout: Layout, by: complex) -> Layout:
    nodes = {node: Capsule(capsule.centre + by, capsule.reach) for node, capsule in layout.nodes.items()}
    return Layout(nodes, {link: curve.moved(by) for link, curve in layout.curves.items()}, layout.size)


def _on_shelves(parts: list[Layout]) -> Layout:
    """The components side by side, tallest first, in as many lines as they need."""
    width = max(_LINE_WIDTH, *(part.size.real for part in parts), 0)
    placed, x, top, bottom, right = [], 0.0, 0.0, 0.0, 0.0
    for part in sorted(parts, key=lambda part: -part.size.imag):
        if x + part.size.real > width:
            x, top = 0.0, bottom + 6
        placed.append(_moved(part, complex(x, top)))
        right, bottom = max(right, x + part.size.real), max(bottom, top + part.size.imag)
        x += part.size.real + 10
    nodes = {node: capsule for part in placed for node, capsule in part.nodes.items()}
    return Layout(nodes, {link: c for part in placed for link, c in part.curves.items()}, complex(right, bottom))


@lru_cache(maxsize=16)
def _layout(graphs: frozenset[Graph]) -> Layout:
    """Depends on the graphs alone, and not on their order or on that of their statements."""
    nodes = sorted({node for graph in graphs for node in graph.nodes}, key=natural_key)
    index = {node: i for i, node in enumerate(nodes)}
    copies: Counter[tuple[str, str]] = Counter()
    for graph in graphs:
        copies |= Counter((u, v) if index[u] < index[v] else (v, u) for u, _, v in graph.edges)
    links = [
        (u, v, k) for u, v in sorted(copies, key=lambda p: (index[p[0]], index[p[1]])) for k in range(copies[u, v])
    ]
    pointing = {(u, v) for graph in graphs for u, arrow, v in graph.edges if arrow in ("->", "o->")}
    # Where the graphs point opposite ways, or have a cycle, not every arrow can point forwards.
    agreed = Structure.from_edges([(u, "->", v) for u, v in sorted(pointing) if (v, u) not in pointing], nodes=nodes)
    order = {node: i for i, node in enumerate(dict.fromkeys([*agreed._sorted, *nodes]))}
    arrows = {(u, v) if order[u] < order[v] else (v, u) for u, v in pointing}
    skeleton = Structure.from_edges([(u, "--", v) for u, v in copies], nodes=nodes)
    marked = {(u, v) for g in graphs for u, arrow, v in g.edges if MARKS[arrow][1] != TAIL}
    marked |= {(v, u) for g in graphs for u, arrow, v in g.edges if MARKS[arrow][0] != TAIL}
    parts = []
    for part in components(nodes, skeleton._neighbours):
        own_links, own_arrows = [link for link in links if link[0] in part], {a for a in arrows if a[0] in part}
        parts.append(
            _component_layout(Layers.build(sorted(part, key=order.__getitem__), own_links, own_arrows), marked)
        )
    return _on_shelves(parts)


def layout(*graphs: Graph) -> Layout:
    for graph in graphs:
        if len(graph.nodes) > MAX_DRAWN_NODES or len(graph.edges) > MAX_DRAWN_EDGES:
            limits = f"{MAX_DRAWN_NODES} nodes and {MAX_DRAWN_EDGES:,} edges"
            raise LimitError(f"a picture may have at most {limits}; draw a part with subgraph().")
    return _layout(frozenset(graphs))
