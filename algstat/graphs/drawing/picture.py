"""A graph as plain shapes, which SVG, TikZ and matplotlib then draw alike."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...errors import GraphError
from ..edges import CIRCLE, HEAD, MARKS, Edge
from .layout import Layout, layout
from .shapes import RADIUS, Capsule, Curve

if TYPE_CHECKING:
    from ..graph import Graph

CIRCLE_RADIUS = 2.3
WHITE = "ffffff"

# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = {
    "black": "000000", "grey": "999999", "gray": "999999", "red": "d55e00", "orange": "e69f00", "green": "009e73",
    "blue": "0072b2", "purple": "cc79a7",
}  # fmt: skip
_DASHES = {"solid": (), "dashed": (3.5, 2.0), "dotted": (1.0, 2.0)}
_HEAD_LENGTH = 6.0


@dataclass(frozen=True)
class Pen:
    """`colour` is six hexadecimal digits; `dashes` are the lengths on and off."""

    colour: str = "000000"
    width: float = 0.7
    dashes: tuple[float, ...] = ()

    @staticmethod
    def described(words: Any) -> Pen:
        """From words such as `"red dashed bold"` or `"#0072b2"`."""
        given: dict[str, Any] = {}
        for word in str(words).lower().split():
            if word in _COLOURS or re.fullmatch(r"#[0-9a-f]{6}", word):
                given["colour"] = _COLOURS.get(word, word[1:])
            elif word in _DASHES:
                given["dashes"] = _DASHES[word]
            elif word == "bold":
                given["width"] = 1.4
            else:
                raise GraphError(f"{word!r} is no style; use #rrggbb, bold, {', '.join([*_DASHES, *_COLOURS])}.")
        return Pen(**given)


_CHANGED = Pen.described("red bold")
_ABSENT = Pen.described("red dotted")


@dataclass(frozen=True)
class NodeShape:
    label: str
    outline: Capsule
    pen: Pen
    fill: str


@dataclass(frozen=True)
class EdgeShape:
    """A line, with filled polygons for arrowheads, and the centres of circle marks."""

    title: str
    line: Curve
    pen: Pen
    heads: list[list[complex]] = field(default_factory=list)
    circles: list[complex] = field(default_factory=list)


@dataclass(frozen=True)
class Picture:
    size: complex
    nodes: list[NodeShape]
    edges: list[EdgeShape]


def _edge_shape(places: Layout, edge: Edge, copy: int, pen: Pen, title: str) -> EdgeShape:
    line, heads, circles = places.curve(edge.u, edge.v, copy), [], []
    for node, mark in zip((edge.u, edge.v), MARKS[edge.arrow], strict=True):
        line = line.outside(places.nodes[node], 0.5)
        tip = Capsule(line.start, 0)
        if mark == HEAD:
            line = line.outside(tip, 0.75 * _HEAD_LENGTH - RADIUS)
            back = (line.start - tip.centre) / abs(line.start - tip.centre or 1) * _HEAD_LENGTH
            wing = 1j * back * (0.3 + pen.width / 10)
            heads.append([tip.centre + offset for offset in (0, back + wing, 0.78 * back, back - wing)])
        elif mark == CIRCLE:
            line = line.outside(tip, 2 * CIRCLE_RADIUS - RADIUS)
            circles.append((tip.centre + line.start) / 2)
        line = line.reversed()
    return EdgeShape(title, line, pen, heads, circles)


def _node_shape(graph: Graph, other: Graph | None, node: str, outline: Capsule) -> NodeShape:
    def role(of: Graph) -> tuple[bool, ...]:
        return node in of._index, node in of.latent, node in of.selection

    colour = _CHANGED.colour if other is not None and role(graph) != role(other) else Pen.colour
    dashes = _ABSENT.dashes if node not in graph._index else _DASHES["dashed"] if node in graph.latent else ()
    selected = node in graph.selection
    return NodeShape(node, outline, Pen(colour, 1.4 if selected else 0.7, dashes), "d9d9d9" if selected else WHITE)


def _pens(graph: Graph, styles: Mapping[Any, Any]) -> dict[frozenset[str], Pen]:
    if not isinstance(styles, Mapping):
        raise GraphError("styles must map pairs of nodes to words such as 'red dashed'.")
    pens = {}
    for key, words in styles.items():
        ends = graph._known((key.u, key.v) if isinstance(key, Edge) else key)
        if len(ends) != 2:
            raise GraphError(f"a key of styles is an edge or a pair of nodes, not {key!r}.")
        pens[frozenset(ends)] = Pen.described(words)
    return pens


def picture(graph: Graph, other: Any = None, styles: Mapping[Any, Any] | None = None) -> Picture:
    """Edges that `other` lacks are red. Pairs that only `other` joins, or that only `styles` names, have no marks."""
    from ..interop import as_graph

    other = None if other is None else as_graph(other)
    pens = _pens(graph, {} if styles is None else styles)
    unjoined = [Edge(u, "--", v) for u, v in map(sorted, pens) if not graph.adjacent(u, v)]
    drawn = graph.from_edges([*graph.edges, *unjoined], nodes=graph.nodes) if unjoined else graph
    places = layout(drawn) if other is None else layout(drawn, other)
    shared = set(graph.edges if other is None else other.edges)
    shapes, copies = [], Counter[frozenset[str]]()
    for edge in graph.edges:
        pair = frozenset((edge.u, edge.v))
        pen = pens.get(pair, Pen() if edge in shared else _CHANGED)
        shapes.append(_edge_shape(places, edge, copies[pair], pen, str(edge)))
        copies[pair] += 1
    for u, v, copy in places.curves:
        if copy >= copies[pair := frozenset((u, v))]:
            shapes.append(_edge_shape(places, Edge(u, "--", v), copy, pens.get(pair, _ABSENT), f"absent: {u}, {v}"))
    return Picture(places.size, [_node_shape(graph, other, *item) for item in places.nodes.items()], shapes)
