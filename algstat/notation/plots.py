"""A `Plot` as SVG or TikZ, so that a result's display and its LaTeX need no other file and no plotting library."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from itertools import cycle

from . import latex
from .fragments import Plot
from .inline import text_width

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("0072b2", "d55e00", "009e73", "cc79a7", "e69f00", "56b4e9", "000000")
_WIDTH, _HEIGHT, _FONT = 230.0, 130.0, 8
_MOST_IN_LEGEND, _LONGEST_LABEL = 12, 40
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float
    length: float
    is_log: bool

    @classmethod
    def of(cls, values: Iterable[float], length: float, is_log: bool) -> "_Axis":
        scaled = [math.log10(value) if is_log else value for value in values if _is_shown(value, is_log)] or [0]
        low, high = min(scaled), max(scaled)
        if is_log and high - low < 0.7:
            low, high = (low + high - 0.7) / 2, (low + high + 0.7) / 2
        margin = 0.03 * (high - low) or 0.5 * max(abs(low), 1)
        return cls(low - margin * (low != 0 or is_log), high + margin, length, is_log)

    def place(self, value: float) -> float:
        return ((math.log10(value) if self.is_log else value) - self.low) / (self.high - self.low) * self.length

    def ticks(self) -> list[tuple[float, str]]:
        if self.is_log and self.high - self.low < 2.5:
            values = (f * 10.0**k for k in range(math.floor(self.low), math.ceil(self.high)) for f in (1, 2, 5))
            return [(self.place(value), f"{value:g}") for value in values if 0 <= self.place(value) <= self.length]
        rough = (self.high - self.low) / 6
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        step = max(step, 1) if self.is_log else step
        marks = [index * step for index in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]
        if self.is_log:
            return [(self.place(10.0**mark), _power_of_ten(round(mark))) for mark in marks]
        return [(self.place(mark), f"{mark:g}".replace("-", "−")) for mark in marks]


def _is_shown(value: float, is_log: bool) -> bool:
    return math.isfinite(value) and (value > 0 or not is_log)


def _power_of_ten(exponent: int) -> str:
    if exponent < 0:
        return f"{10.0**exponent:g}".replace("e-0", "e-")
    return str(10**exponent) if exponent < 2 else "10" + str(exponent).translate(_SUPERSCRIPTS)


@dataclass
class _Drawing:
    """Shapes in points, with the origin at the corner of the axes and y upward."""

    # Points, colour, width and whether dashed.
    lines: list[tuple[Sequence[complex], str, float, bool]] = field(default_factory=list)
    # Place, text, SVG's anchor and angle.
    labels: list[tuple[complex, str, str, int]] = field(default_factory=list)
    right: float = _WIDTH + 12

    def rule(self, *points: complex) -> None:
        self.lines.append((points, "000000", 0.4, False))

    def label(self, place: complex, words: str, anchor: str = "middle", angle: int = 0) -> None:
        self.labels.append((place, words, anchor, angle))


def _drawing(plot: Plot) -> _Drawing:
    drawing, bars = _Drawing(), {str(label): float(value) for label, value in (plot.bars or {}).items()}
    heights = [float(y) for curve in plot.curves for y in curve.y] + list(bars.values())
    floor = [min((h for h in heights if h > 0), default=1) / 2 if plot.log_y else 0] * bool(bars)
    up = _Axis.of(heights + floor, _HEIGHT, plot.log_y)
    across = _Axis.of((float(x) for curve in plot.curves for x in curve.x), _WIDTH, plot.log_x)
    slot = _WIDTH / max(len(bars), 1)
    marks = [((index + 0.5) * slot, label[:_LONGEST_LABEL]) for index, label in enumerate(bars)] or across.ticks()
    for (x, _), height in zip(marks, bars.values(), strict=False):
        if _is_shown(height, plot.log_y):
            ends = [complex(x, 0 if plot.log_y else up.place(0)), complex(x, up.place(height))]
            drawing.lines.append((ends, COLOURS[0], min(0.7 * slot, 40), False))
    drawing.rule(_HEIGHT * 1j, 0, _WIDTH)
    for x, words in marks:
        drawing.rule(x, x - 3j)
        drawing.label(x - 12j, words)
    for y, words in up.ticks():
        drawing.rule(y * 1j, y * 1j - 3)
        drawing.label(complex(-5, y - 0.3 * _FONT), words, "end")
    drawing.label(_WIDTH / 2 - 25j, plot.x_label)
    drawing.label(_HEIGHT * 0.5j - 36, plot.y_label, angle=90)
    listed = 0
    for curve, colour in zip(plot.curves, cycle(COLOURS)):
        pairs = zip(map(float, curve.x), map(float, curve.y), strict=True)
        shown = [(x, y) for x, y in pairs if _is_shown(x, plot.log_x) and _is_shown(y, plot.log_y)]
        if shown:
            drawing.lines.append(([complex(across.place(x), up.place(y)) for x, y in shown], colour, 1, curve.dashed))
        if curve.label and listed < _MOST_IN_LEGEND:
            start, words = complex(_WIDTH + 8, _HEIGHT - 5 - 11 * listed), curve.label[:_LONGEST_LABEL]
            drawing.lines.append(([start, start + 14], colour, 1, curve.dashed))
            drawing.label(start + 18 - 0.3j * _FONT, words, "start")
            drawing.right, listed = max(drawing.right, start.real + 22 + text_width(words) * _FONT), listed + 1
    return drawing


def svg(plot: Plot) -> str:
    drawing = _drawing(plot)
    width, height = drawing.right + 48, _HEIGHT + 40
    box = f'x="-48" y="{-_HEIGHT - 8}" width="{width:.0f}" height="{height}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-48 {-_HEIGHT - 8} {width:.0f} {height}" '
        f'width="{1.7 * width:.0f}" height="{1.7 * height:.0f}" font-family="serif" font-size="{_FONT}">'
        f'<rect {box} fill="#ffffff"/>'
    ]
    for points, colour, thickness, dashed in drawing.lines:
        path = " ".join(f"{point.real:.1f},{-point.imag:.1f}" for point in points)
        dashes = ' stroke-dasharray="3 2"' * dashed
        parts.append(f'<polyline points="{path}" fill="none" stroke="#{colour}" stroke-width="{thickness}"{dashes}/>')
    for place, words, anchor, angle in drawing.labels:
        moved = f"translate({place.real:.1f},{-place.imag:.1f}) rotate({-angle})"
        parts.append(f'<text transform="{moved}" text-anchor="{anchor}">{escape(words)}</text>')
    return "\n".join([*parts, "</svg>"])


def tikz(plot: Plot) -> str:
    drawing = _drawing(plot)
    parts = [r"\begin{tikzpicture}[x=1pt,y=1pt,every node/.style={inner sep=0,font=\footnotesize}]"]
    for points, colour, thickness, dashed in drawing.lines:
        pen = "draw={{rgb,255:red,{};green,{};blue,{}}}".format(*bytes.fromhex(colour))
        path = " -- ".join(f"({point.real:.1f},{point.imag:.1f})" for point in points)
        parts.append(rf"\path[{pen},line width={thickness:.1f}pt,line join=round{',dashed' * dashed}] {path};")
    for place, words, anchor, angle in drawing.labels:
        side = {"middle": "base", "start": "base west", "end": "base east"}[anchor]
        # A run of raised digits is one exponent.
        written = latex.text(words).replace(r"}}\ensuremath{{}^{", "")
        parts.append(rf"\node[anchor={side},rotate={angle}] at ({place.real:.1f},{place.imag:.1f}) {{{written}}};")
    return "\n".join([*parts, r"\end{tikzpicture}"])
