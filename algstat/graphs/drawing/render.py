"""A picture as SVG, as TikZ, or on matplotlib axes."""

from html import escape
from typing import Any

from ...errors import GraphError
from ...notation import latex
from .picture import CIRCLE_RADIUS, WHITE, Pen, Picture
from .shapes import FONT_SIZE, RADIUS

_PIXELS_PER_POINT = 1.5
# TeX's lengths end at 16,383 pt.
_LARGEST_TIKZ_SIDE = 5_000


def svg(picture: Picture) -> str:
    def at(*points: complex) -> str:
        return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)

    def stroke(pen: Pen, *, solid: bool = False) -> str:
        dashes = f' stroke-dasharray="{" ".join(map(str, pen.dashes))}"' if pen.dashes and not solid else ""
        return f'stroke="#{pen.colour}" stroke-width="{pen.width}"{dashes}'

    width, height = max(picture.size.real, 1), max(picture.size.imag, 1)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.1f} {height:.1f}" role="img" '
        f'width="{width * _PIXELS_PER_POINT:.0f}" height="{height * _PIXELS_PER_POINT:.0f}" '
        f'style="max-width:100%;height:auto" font-family="Times New Roman,Times,Liberation Serif,STIXGeneral,serif" '
        f'font-size="{FONT_SIZE}" text-anchor="middle">',
        f'<rect width="{width:.1f}" height="{height:.1f}" fill="#{WHITE}"/>',
    ]
    for edge in picture.edges:
        path = f"M{at(edge.line.start)}" + "".join(f" C{at(*piece[1:])}" for piece in edge.line.pieces)
        parts.append(f'<g><title>{escape(edge.title)}</title><path d="{path}" fill="none" {stroke(edge.pen)}/>')
        parts += [f'<polygon points="{at(*head)}" fill="#{edge.pen.colour}"/>' for head in edge.heads]
        parts += [
            f'<circle cx="{c.real:.1f}" cy="{c.imag:.1f}" r="{CIRCLE_RADIUS}" fill="#{WHITE}" '
            f"{stroke(edge.pen, solid=True)}/>"
            for c in edge.circles
        ]
        parts.append("</g>")
    for node in picture.nodes:
        x, y, half = node.outline.centre.real, node.outline.centre.imag, node.outline.reach + RADIUS
        parts.append(
            f'<rect x="{x - half:.1f}" y="{y - RADIUS:.1f}" width="{2 * half:.1f}" height="{2 * RADIUS}" '
            f'rx="{RADIUS}" fill="#{node.fill}" {stroke(node.pen)}/>'
            f'<text x="{x:.1f}" y="{y + 0.3 * FONT_SIZE:.1f}" fill="#000000">{escape(node.label)}</text>'
        )
    return "\n".join([*parts, "</svg>"])


def tikz(picture: Picture) -> str:
    """Needs only `\\usepackage{tikz}`. The picture shrinks to the line width and the page, and never grows."""
    unit = min(1, _LARGEST_TIKZ_SIDE / max(picture.size.real, picture.size.imag, 1))

    def at(point: complex) -> str:
        return f"({point.real:.1f},{point.imag:.1f})"

    def colour(digits: str) -> str:
        red, green, blue = bytes.fromhex(digits)
        return {WHITE: "white", "000000": "black"}.get(digits, f"{{rgb,255:red,{red};green,{green};blue,{blue}}}")

    def stroke(pen: Pen, *, solid: bool = False) -> str:
        dashes = ",dash pattern=on {}pt off {}pt".format(*pen.dashes) if pen.dashes and not solid else ""
        return f"draw={colour(pen.colour)},line width={pen.width * unit:.2f}pt{dashes}"

    lines = [rf"\useasboundingbox (0,0) rectangle {at(picture.size)};"]
    for edge in picture.edges:
        path = "".join(f" .. controls {at(b)} and {at(c)} .. {at(d)}" for _, b, c, d in edge.line.pieces)
        lines.append(rf"\path[{stroke(edge.pen)}] {at(edge.line.start)}{path};")
        lines += [
            rf"\path[fill={colour(edge.pen.colour)}] {' -- '.join(map(at, head))} -- cycle;" for head in edge.heads
        ]
        lines += [
            rf"\path[fill=white,{stroke(edge.pen, solid=True)}] {at(centre)} circle[radius={CIRCLE_RADIUS}];"
            for centre in edge.circles
        ]
    for node in picture.nodes:
        centre, corner = node.outline.centre, complex(node.outline.reach + RADIUS, RADIUS)
        options = f"fill={colour(node.fill)},{stroke(node.pen)},rounded corners={RADIUS * unit:.2f}pt"
        lines.append(rf"\path[{options}] {at(centre - corner)} rectangle {at(centre + corner)};")
        lines.append(rf"\node at {at(centre + 0.3j * FONT_SIZE)} {{{_tikz_label(node.label, 2 * corner.real - 4)}}};")
    font = rf"\normalfont\fontsize{{{FONT_SIZE:g}}}{{12}}\selectfont"
    options = (
        f"x={unit:.4g}pt,y=-{unit:.4g}pt,every node/.style={{anchor=base,inner sep=0,scale={unit:.4g},font={font}}}"
    )
    drawing = "\n".join([rf"\begin{{tikzpicture}}[{options}]", *lines, r"\end{tikzpicture}"])
    return latex.with_stand_ins(latex.shrunk(f"%\n{drawing}", height=True)) if picture.nodes else drawing


def _tikz_label(label: str, room: float) -> str:
    """A character that is shown as its code point takes more room than the layout gave it."""
    written = latex.text(label)
    is_foreign = not label.isprintable() or any(map(latex.is_foreign, label))
    return latex.shrunk(written, f"{room:.1f}pt") if is_foreign else written


def plot(picture: Picture, ax: Any) -> Any:
    from matplotlib import patches, pyplot
    from matplotlib.font_manager import FontProperties
    from matplotlib.path import Path
    from matplotlib.textpath import TextPath
    from matplotlib.transforms import Affine2D

    def xy(point: complex) -> tuple[float, float]:
        return point.real, point.imag

    def stroke(pen: Pen) -> dict[str, Any]:
        return {
            "edgecolor": f"#{pen.colour}",
            "linewidth": pen.width,
            "linestyle": (0, pen.dashes) if pen.dashes else "-",
        }

    width, height = max(picture.size.real, 1), max(picture.size.imag, 1)
    if ax is not None and not isinstance(ax, pyplot.Axes):
        raise GraphError(f"ax must be matplotlib axes, not {type(ax).__name__}.")
    if ax is None:
        inches_per_point = min(1 / 50, 14 / max(width, height))
        ax = pyplot.figure(figsize=(width * inches_per_point, height * inches_per_point)).add_axes((0, 0, 1, 1))
    shapes: list[Any] = []
    for edge in picture.edges:
        controls = [edge.line.start, *(point for piece in edge.line.pieces for point in piece[1:])]
        path = Path(list(map(xy, controls)), [Path.MOVETO] + [Path.CURVE4] * (len(controls) - 1))
        shapes.append(patches.PathPatch(path, fill=False, **stroke(edge.pen)))
        shapes += [
            patches.Polygon(list(map(xy, head)), color=f"#{edge.pen.colour}", linewidth=0) for head in edge.heads
        ]
        solid = stroke(edge.pen) | {"linestyle": "-"}
        shapes += [patches.Circle(xy(centre), CIRCLE_RADIUS, facecolor="white", **solid) for centre in edge.circles]
    for node in picture.nodes:
        centre, reach = node.outline.centre, node.outline.reach
        box = f"round,pad={RADIUS}"
        shapes.append(
            patches.FancyBboxPatch(xy(centre - reach), 2 * reach, 0, box, facecolor=f"#{node.fill}", **stroke(node.pen))
        )
        # Outlines of letters scale with the axes, as text would not.
        font = FontProperties(family=["STIXGeneral", "DejaVu Sans"])
        letters = TextPath((0, 0), node.label.replace("$", r"\$"), size=FONT_SIZE, prop=font)
        middle = (letters.vertices[:, 0].min() + letters.vertices[:, 0].max()) / 2 if len(letters.vertices) else 0
        place = Affine2D().scale(1, -1).translate(centre.real - middle, centre.imag + 0.3 * FONT_SIZE)
        shapes.append(patches.PathPatch(place.transform_path(letters), color="black", linewidth=0))
    for shape in shapes:
        ax.add_artist(shape)
    ax.set(xlim=(0, width), ylim=(height, 0), aspect="equal")
    ax.set_axis_off()
    return ax
