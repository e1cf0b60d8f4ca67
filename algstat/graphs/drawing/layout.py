"""Where the nodes of a graph go, and how its edges get past them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ...errors import LimitError
from ..names import natural_key
from ..structure import Structure, components
from .layers import Layers, Link, Slot
from .shapes import RADIUS, Bezier, Capsule, Curve

if TYPE_CHECKING:
    from ..graph import Graph

MAX_DRAWN_NODES = 500
MAX_DRAWN_EDGES = 2_000

_CLEARANCE = 4.0
_LINE_WIDTH = 400.0
_BORDER = 4.0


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
        self.forwards, self.sideways = (1j, 1) if downwards else (1, 1j)
        reach = {slot: Capsule.around(slot).reach for slot in layers.row_of if isinstance(slot, str)}
        room = {slot: 2 * RADIUS + (2 * reach[slot] + 10 if downwards else 12) for slot in reach}
        room = {
            slot: width + 22 * any(self._is_level(slot, v) for v in layers.around[slot]) for slot, width in room.items()
        }
        if len(reach) < 12:
            room = {slot: max(width, 46) for slot, width in room.items()}
        self.across = layers.positions({slot: room.get(slot, 11) for slot in layers.row_of})
        # Half the thickness of each row, with a margin that no edge between rows enters.
        self.depth = [
            RADIUS + _CLEARANCE + (0 if downwards else max(reach.get(slot, 0) for slot in row)) for row in layers.rows
        ]
        self.along = [0.0]
        for i, row in enumerate(layers.rows[1:]):
            slants = [abs(self.across[slot] - self.across[other]) for slot in row for other in layers.around[slot]]
            self.along.append(self.along[-1] + self.depth[i] + self.depth[i + 1] + min(max(20, max(slants) / 6), 60))
        self.nodes = {node: Capsule(self.point(node), reach[node]) for node in reach}
        self._centres = np.array([capsule.centre for capsule in self.nodes.values()])
        self._reaches = np.array(list(reach.values()))
        self._names = np.array(list(reach), dtype=object)

    def _is_level(self, a: Slot, b: Slot) -> bool:
        return self.layers.row_of[a] == self.layers.row_of[b]

    def point(self, slot: Slot) -> complex:
        return self.along[self.layers.row_of[slot]] * self.forwards + self.across[slot] * self.sideways

    def extent(self) -> complex:
        return complex(np.ptp(self._centres.real) + 2 * self._reaches.max(), np.ptp(self._centres.imag))

    def _clears(self, curve: Curve, link: Link) -> bool:
        points, centres, reaches = curve.points(), self._centres, self._reaches
        middle = complex(points.real.max() + points.real.min(), points.imag.max() + points.imag.min()) / 2
        near = np.abs((centres - middle).real) < np.ptp(points.real) / 2 + reaches + RADIUS + _CLEARANCE
        near &= np.abs((centres - middle).imag) < np.ptp(points.imag) / 2 + RADIUS + _CLEARANCE
        near &= (self._names != link[0]) & (self._names != link[1])
        offsets = points[:, None] - centres[near]
        distances = np.hypot(np.maximum(np.abs(offsets.real) - reaches[near], 0), offsets.imag)
        return bool((distances > RADIUS + _CLEARANCE).all())

    def _simple_routes(self, link: Link, copies: int) -> Iterator[Curve]:
        chain = self.layers.chains[link]
        points = [self.point(slot) for slot in chain]
        start, end = points[0], points[-1]
        spread = 13 * (link[2] - (copies - 1) / 2)
        if len(chain) == 2:
            yield Curve.arc(start, end, spread)
        if self._is_level(chain[0], chain[-1]):
            side = self._open_side(link) * (self.forwards / (1j * (end - start))).real
            yield Curve.arc(start, end, math.copysign(18 + abs(end - start) / 12 + 8 * link[2], side))
        elif len(chain) > 2:
            if copies == 1:
                yield Curve.arc(start, end)
                offset = (((points[len(points) // 2] - start) / (end - start)).imag or 1) * abs(end - start)
                yield from (Curve.arc(start, end, factor * offset) for factor in (0.7, 1, 1.3))
            yield Curve.through(points)

    def _open_side(self, link: Link) -> int:
        """Edges within the last row bend forwards, and all others backwards."""
        return 1 if 0 < self.layers.row_of[link[0]] == len(self.along) - 1 else -1

    def _safe_route(self, link: Link, copies: int) -> Curve:
        """Cross each row squarely in the edge's own slot, and turn only in the empty bands between the rows."""
        chain, row_of = self.layers.chains[link], self.layers.row_of
        shift = 7 * (link[2] - (copies - 1) / 2) / max(copies - 1, 1) * 2 * self.sideways * (len(chain) == 2)
        pieces: list[Bezier] = []
        for a, b in pairwise(chain):
            leave = self.forwards * (row_of[b] - row_of[a] or self._open_side(link))
            enter = leave if self._is_level(a, b) else -leave
            start = self.point(a) + shift + leave * self.depth[row_of[a]]
            end = self.point(b) + shift + enter * self.depth[row_of[b]]
            pull = 14 + 4 * link[2] if self._is_level(a, b) else abs(((end - start) / leave).real) / 2
            pieces += Curve.arc(self.point(a), start).pieces
            pieces += [(start, start + pull * leave, end + pull * enter, end), *Curve.arc(end, self.point(b)).pieces]
        return Curve(tuple(pieces))

    def routes(self) -> dict[Link, Curve]:
        copies = Counter(link[:2] for link in self.layers.chains)
        return {
            link: next(
                (curve for curve in self._simple_routes(link, copies[link[:2]]) if self._clears(curve, link)), None
            )
            or self._safe_route(link, copies[link[:2]])
            for link in self.layers.chains
        }


def _component_layout(order: list[str], links: list[Link], arrows: set[tuple[str, str]]) -> Layout:
    layers = Layers.build(order, links, arrows)

    def bulk(placement: _Placement) -> float:
        extent = placement.extent()
        return max(extent.real / 1.7, extent.imag)

    placement = min((_Placement(layers, downwards=downwards) for downwards in (False, True)), key=bulk)
    curves = placement.routes()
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
    return _on_shelves(
        [
            _component_layout(
                sorted(part, key=order.__getitem__),
                [link for link in links if link[0] in part],
                {arrow for arrow in arrows if arrow[0] in part},
            )
            for part in components(nodes, skeleton._neighbours)
        ]
    )


def layout(*graphs: Graph) -> Layout:
    for graph in graphs:
        if len(graph.nodes) > MAX_DRAWN_NODES or len(graph.edges) > MAX_DRAWN_EDGES:
            limits = f"{MAX_DRAWN_NODES} nodes and {MAX_DRAWN_EDGES:,} edges"
            raise LimitError(f"a picture may have at most {limits}; draw a part with subgraph().")
    return _layout(frozenset(graphs))
