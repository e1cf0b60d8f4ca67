"""Plane geometry for pictures. A point is a complex number, in typographic points, with y growing downwards."""

import unicodedata
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

FONT_SIZE = 10.0
RADIUS = 10.0

Bezier = tuple[complex, complex, complex, complex]


def _label_width(label: str) -> float:
    """Enough room in a serif font, in SVG and in LaTeX, which spells out the characters that it lacks."""

    def ems(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF" or character in "MW%@":
            return 1.05
        if character in "iljtfr.,:;'!|()[]- ":
            return 0.38
        return 0.78 if character.isupper() or character in "mw_&#<>+=" or not character.isascii() else 0.54

    return FONT_SIZE * sum(map(ems, label))


@dataclass(frozen=True)
class Capsule:
    """A node's outline: the points within `RADIUS` of a horizontal segment, which reaches `reach` to each side."""

    centre: complex
    reach: float

    @staticmethod
    def around(label: str, centre: complex = 0j) -> "Capsule":
        reach = _label_width(label) / 2 + 3.5 - RADIUS
        return Capsule(centre, reach if reach > 1 else 0.0)

    def gap(self, point: complex) -> float:
        """The distance from the outline, negative inside it."""
        offset = point - self.centre
        return abs(complex(max(abs(offset.real) - self.reach, 0), offset.imag)) - RADIUS


@lru_cache(maxsize=256)
def bernstein(count: int) -> np.ndarray:
    """The weights of the four control points at `count` even steps along a piece."""
    t = np.linspace(0, 1, count)
    return np.array([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])


def _split(piece: Bezier, t: float) -> tuple[Bezier, Bezier]:
    a, b, c, d = piece
    ab, bc, cd = a + t * (b - a), b + t * (c - b), c + t * (d - c)
    abc, bcd = ab + t * (bc - ab), bc + t * (cd - bc)
    middle = abc + t * (bcd - abc)
    return (a, ab, abc, middle), (middle, bcd, cd, d)


@dataclass(frozen=True)
class Curve:
    """Cubic Bézier pieces, each of which starts where the last one ends."""

    pieces: tuple[Bezier, ...]

    @staticmethod
    def arc(start: complex, end: complex, bulge: float = 0) -> "Curve":
        """A parabola whose middle is `bulge` to one side of the straight line."""
        step = (end - start) / 3
        offset = 1j * step / abs(step) * bulge * 4 / 3
        return Curve(((start, start + step + offset, end - step + offset, end),))

    @property
    def start(self) -> complex:
        return self.pieces[0][0]

    def reversed(self) -> "Curve":
        return Curve(tuple((d, c, b, a) for a, b, c, d in self.pieces[::-1]))

    def moved(self, by: complex) -> "Curve":
        return Curve(tuple((a + by, b + by, c + by, d + by) for a, b, c, d in self.pieces))

    def points(self, spacing: float = 3.0) -> np.ndarray:
        """Points along the curve, about `spacing` apart."""
        longest = max(abs(b - a) + abs(c - b) + abs(d - c) for a, b, c, d in self.pieces)
        return (np.array(self.pieces) @ bernstein(3 + int(longest / spacing))).ravel()

    def outside(self, capsule: Capsule, margin: float) -> "Curve":
        """The curve from where it is first `margin` away from a capsule that it starts in."""
        first = next((i for i, piece in enumerate(self.pieces) if capsule.gap(piece[3]) > margin), len(self.pieces) - 1)
        piece, low, high = self.pieces[first], 0.0, 1.0
        a, b, c, d = piece
        linear, square, cube = 3 * (b - a), 3 * (a - 2 * b + c), d - a + 3 * (b - c)
        for _ in range(14):
            t = (low + high) / 2
            low, high = (low, t) if capsule.gap(a + t * (linear + t * (square + t * cube))) > margin else (t, high)
        return Curve((_split(piece, low)[1], *self.pieces[first + 1 :]))
