"""Curves that get past the nodes, and keep their marks apart."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise, product

import numpy as np

from .shapes import RADIUS, Bezier, Capsule, Curve, bernstein

CLEARANCE = 4.0

_CELL = 3.0
_MARK_ROOM = 6.5
_LINE_ROOM = 2.0
_ROUTES_COMPARED = 14
# In points of crowding: each curve tried is more bent than the last.
_COST_OF_TRY, _COST_OF_CORNERS = 0.15, 3
_OFFSETS = [0.0, *(sign * size for size in (8.0, 16.0, 28.0, 44.0, 65.0, 95.0) for sign in (1, -1))]
# How far the two control points of a curve lie off the straight line, the gentlest and most even first.
_PAIRS = sorted(product(_OFFSETS, repeat=2), key=lambda b: abs(b[0]) + abs(b[1]) + 0.8 * abs(b[0] - b[1]))
_BENDS = np.array([(0, *pair, 0) for pair in _PAIRS])
_BEND_SIZES = np.abs(_BENDS).max(axis=1)


class _Obstacles:
    """The nodes, on a grid whose cells each name the one node that a point in them could be too near."""

    def __init__(self, nodes: dict[str, Capsule]) -> None:
        self._index = {node: i for i, node in enumerate(nodes)}
        # The last entry, infinitely far away, is for the cells near no node.
        self._centres = np.array([*(capsule.centre for capsule in nodes.values()), np.inf])
        self._reaches = np.array([*(capsule.reach for capsule in nodes.values()), 0])
        half = self._reaches[:-1] + (1 + 1j) * (RADIUS + CLEARANCE + _CELL / 2)
        lows, highs = self._centres[:-1] - half, self._centres[:-1] + half
        self._origin = complex(lows.real.min(), lows.imag.min()) - _CELL * (1 + 1j)
        lows, highs = (np.rint((corners - self._origin) / _CELL) for corners in (lows, highs))
        self._cells = np.full((int(highs.real.max()) + 1, int(highs.imag.max()) + 1), -1, dtype=np.int16)
        for i, (low, high) in enumerate(zip(lows.tolist(), highs.tolist(), strict=True)):
            self._cells[int(low.real) : int(high.real), int(low.imag) : int(high.imag)] = i

    def are_clear(self, points: np.ndarray, ends: tuple[str, str]) -> np.ndarray:
        """For each row of points, whether it keeps away from all nodes but `ends`."""
        places = (points - self._origin) / _CELL
        cells = np.ravel_multi_index((places.real.astype(int), places.imag.astype(int)), self._cells.shape, mode="clip")
        near = self._cells.take(cells)
        offsets = points - self._centres[near]
        gaps = np.hypot(np.maximum(np.abs(offsets.real) - self._reaches[near], 0), offsets.imag) - RADIUS
        return ((gaps > CLEARANCE) | (near == self._index[ends[0]]) | (near == self._index[ends[1]])).all(axis=-1)


class Router:
    """Routes one edge at a time. It remembers where each meets its nodes, and whether it has a mark there."""

    def __init__(self, nodes: dict[str, Capsule]) -> None:
        self._nodes = nodes
        self._clear = _Obstacles(nodes).are_clear
        self._ports: dict[str, list[tuple[complex, bool]]] = {node: [] for node in nodes}

    def _bent(self, ends: tuple[str, str], bulge: float) -> Iterator[Curve]:
        """The single curves that pass a coarse test of clearance."""
        (piece,) = Curve.arc(self._nodes[ends[0]].centre, self._nodes[ends[1]].centre, bulge).pieces
        span = piece[3] - piece[0]
        controls = np.array(piece) + _BENDS[0.5 * abs(span) >= _BEND_SIZES] * (1j * span / abs(span))
        # A long curve is tested at more points, or nearly all would pass.
        for steps in bernstein(16), bernstein(16 + int(abs(span) / RADIUS)):
            controls = controls[self._clear(controls @ steps, ends)]
        for row in controls.tolist():
            yield Curve((tuple(row),))

    def _taut(self, way: list[complex], ends: tuple[str, str]) -> Iterator[Curve]:
        """A way that is clear, with corners cut where they can be, and the rest rounded as far as they can be."""
        corners = [way[0]]
        for last, following in pairwise(way[1:]):
            if corners[-1] == following or not self._clear(Curve.arc(corners[-1], following).points(), ends):
                corners.append(last)
        corners.append(way[-1])
        for radius in 60, 25, 10, 4:
            yield _rounded(corners, radius)

    def _crowding(self, ports: tuple[complex, ...], ends: tuple[str, str], marked: tuple[bool, bool]) -> float:
        return sum(
            max((_MARK_ROOM if has_mark or other_has_mark else _LINE_ROOM) - abs(port - other), 0)
            for port, end, has_mark in zip(ports, ends, marked, strict=True)
            for other, other_has_mark in self._ports[end]
        )

    def route(self, ends: tuple[str, str], marked: tuple[bool, bool], bulge: float, way: list[complex]) -> Curve:
        """The gentlest clear curve whose marks have room. `way` is a polygon known to be clear: the last resort."""

        def clear(curves: Iterator[Curve]) -> Iterator[Curve]:
            return (curve for curve in curves if self._clear(curve.points(), ends))

        def ports(curve: Curve) -> tuple[complex, ...]:
            both = zip((curve, curve.reversed()), ends, strict=True)
            return tuple(directed.outside(self._nodes[end], 4).start for directed, end in both)

        first = iter([Curve.arc(way[0], way[-1], bulge)])
        bent = islice(clear(self._bent(ends, bulge)), _ROUTES_COMPARED)
        tried: list[tuple[float, Curve, tuple[complex, ...]]] = []
        for curve in chain(clear(first), bent, islice(clear(self._taut(way, ends)), 1), [_rounded(way, 2)]):
            crowding = self._crowding(places := ports(curve), ends, marked)
            cost = crowding + _COST_OF_TRY * len(tried) + _COST_OF_CORNERS * (len(curve.pieces) > 1)
            tried.append((cost, curve, places))
            # No later curve could cost less.
            if crowding < 0.5 or min(cost for cost, *_ in tried) <= _COST_OF_TRY * len(tried):
                break
        _, best, places = min(tried, key=lambda item: item[0])
        for port, end, has_mark in zip(places, ends, marked, strict=True):
            self._ports[end].append((port, has_mark))
        return best


def _rounded(corners: list[complex], radius: float) -> Curve:
    pieces: list[Bezier] = []
    last = corners[0]
    for before, corner, after in zip(corners, corners[1:], corners[2:], strict=False):
        a, b = (corner + (p - corner) * min(radius / abs(p - corner), 0.49) for p in (before, after))
        pieces += *Curve.arc(last, a).pieces, (a, (a + 2 * corner) / 3, (b + 2 * corner) / 3, b)
        last = b
    return Curve((*pieces, *Curve.arc(last, corners[-1]).pieces))
