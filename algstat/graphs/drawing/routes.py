"""Curves that get past the nodes, and keep their marks apart."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise, product

import numpy as np

from .shapes import RADIUS, Bezier, Capsule, Curve, bernstein

CLEARANCE = 4.0

_MARK_ROOM = 6.5
_LINE_ROOM = 2.0
_ROUTES_COMPARED = 14
_OFFSETS = [0.0, *(sign * size for size in (8.0, 16.0, 28.0, 44.0, 65.0, 95.0) for sign in (1, -1))]
# How far the two control points of a curve lie off the straight line, the gentlest and most even first.
_BENDS = np.array(sorted(product(_OFFSETS, repeat=2), key=lambda b: abs(b[0]) + abs(b[1]) + 0.8 * abs(b[0] - b[1])))
_COARSE = bernstein(16)


class Router:
    """Routes one edge at a time. It remembers where each meets its nodes, and whether it has a mark there."""

    def __init__(self, nodes: dict[str, Capsule]) -> None:
        self._nodes = nodes
        self._index = {node: i for i, node in enumerate(nodes)}
        self._centres = np.array([capsule.centre for capsule in nodes.values()])
        self._reaches = np.array([capsule.reach for capsule in nodes.values()])
        self._ports: dict[str, list[tuple[complex, bool]]] = {node: [] for node in nodes}

    def _clear(self, points: np.ndarray, ends: tuple[str, str]) -> np.ndarray:
        """For each row of points, whether it keeps away from all nodes but `ends`."""
        x, y, room = self._centres.real, self._centres.imag, RADIUS + CLEARANCE
        near = (x + self._reaches + room > points.real.min()) & (x - self._reaches - room < points.real.max())
        near &= (y + room > points.imag.min()) & (y - room < points.imag.max())
        near[[self._index[end] for end in ends]] = False
        beyond = np.maximum(np.abs(points.real[..., None] - x[near]) - self._reaches[near], 0)
        return (beyond**2 + (points.imag[..., None] - y[near]) ** 2 > room**2).all(axis=(-1, -2))

    def _bent(self, ends: tuple[str, str], bulge: float) -> Iterator[Curve]:
        """The single curves that pass a coarse test of clearance."""
        (piece,) = Curve.arc(self._nodes[ends[0]].centre, self._nodes[ends[1]].centre, bulge).pieces
        span = piece[3] - piece[0]
        bends = _BENDS[np.abs(_BENDS).max(axis=1) <= 0.5 * abs(span)]
        controls = np.array(piece) + np.pad(bends, ((0, 0), (1, 1))) * 1j * span / abs(span)
        for row in controls[self._clear(controls @ _COARSE, ends)].tolist():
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
        tried: list[tuple[float, Curve]] = []
        for curve in chain(clear(first), bent, islice(clear(self._taut(way, ends)), 1), [_rounded(way, 2)]):
            crowding = self._crowding(ports(curve), ends, marked)
            tried.append((crowding + 0.15 * len(tried) + 3 * (len(curve.pieces) > 1), curve))
            if crowding < 0.5:
                break
        _, best = min(tried, key=lambda item: item[0])
        for port, end, has_mark in zip(ports(best), ends, marked, strict=True):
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
