"""Pictures of models, and of how fast they part."""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import cycle
from numbers import Real
from typing import Any

import mpmath
import numpy as np
import sympy

from ..errors import ModelError
from ..geometry import OrderEstimate
from ..models import Model
from ..models.embedded import in_one_space
from ..models.spaces import CorrelationSpace
from ..notation.names import listed
from .axes import COLOURS, axes_for, legend, literal, several, typeset

_LARGEST_RADIUS = 1e300
_LIGHT = np.array([0.3, -0.45, 0.84])


def plot_models(
    *models: Model,
    coordinates: Sequence[sympy.Symbol] | None = None,
    at: Any = None,
    radius: float | None = None,
    labels: Sequence[str] | None = None,
    ax: Any = None,
) -> Any:
    r"""Draw models in two or three coordinates, within `radius` of the point `at`, and return the axes.

    In a larger space this is the slice in which the other coordinates keep their values at the point. The radius is
    by default 1, or 1/2 for correlations. The picture is numerical: a part narrower than its mesh may be missed.

    >>> from algstat import gaussian
    >>> ax = plot_models(gaussian("1 -> 3 <- 2"), gaussian("1 -> 3 -> 2"))
    >>> print(ax.get_zlabel())
    $\rho_{12}$
    """
    from matplotlib.patches import Patch

    from .shapes import Window, shapes

    if not models or not all(isinstance(model, Model) for model in models):
        raise ModelError("plot_models takes one or more models, such as gaussian(graph); the rest are keywords.")
    first = reduce(lambda model, other: in_one_space(model, other)[0], models)
    models = (first, *(in_one_space(first, other)[1] for other in models[1:]))
    space = models[0].space
    if radius is None:
        radius = 0.5 if isinstance(space, CorrelationSpace) else 1
    if not isinstance(radius, Real) or not 1 / _LARGEST_RADIUS < radius < _LARGEST_RADIUS:
        raise ModelError(f"radius must be a positive number within the range of floats, not {radius!r:.60}.")
    names = [chr(ord("a") + index) for index in range(len(models))] if labels is None else several(labels)
    if len(names) != len(models):
        raise ModelError(f"There are {len(models)} models, but {len(names)} labels.")
    window = Window(space.point(at, exact=False), _chosen(models[0], coordinates), float(radius))
    drawn = list(zip((shapes(model, window) for model in models), cycle(COLOURS)))
    is_solid = len(window.coordinates) == 3
    ax = axes_for(ax, three_dimensional=is_solid)
    (_draw_in_space if is_solid else _draw_in_plane)(ax, drawn)
    for axis, symbol, middle in zip("xyz", window.coordinates, window.centre, strict=False):
        limits = middle - window.radius, middle + window.radius
        ax.set(**{f"{axis}label": typeset(symbol), f"{axis}lim": limits})
        ax.locator_params(axis, nbins=4, prune="lower" if is_solid else None)
    keys = [Patch(color=colour, label=literal(name)) for name, (_, colour) in zip(names, drawn, strict=True)]
    if len(keys) > 1 or labels is not None:
        place = 0.5, 0.94 if is_solid else 1
        legend(ax, handles=keys, loc="lower center", bbox_to_anchor=place, ncols=len(keys), handlelength=1)
    return ax


def _chosen(model: Model, coordinates: Sequence[sympy.Symbol] | None) -> list[sympy.Symbol]:
    space = model.space
    if coordinates is None:
        if space.dimension not in (2, 3):
            raise ModelError(
                f"A picture has two or three coordinates, and this space has {space.dimension:,}. "
                "Choose some with coordinates=[...]; the others keep their values at the point."
            )
        # What the graph leaves free lies flat, so that its constraint is a height.
        free = set(model.free_coordinates(space))
        return [space.symbol(key) for key in sorted(space.keys(), key=lambda key: key not in free)]
    chosen = several(coordinates)
    if len(chosen) not in (2, 3) or len(set(map(space.key, chosen))) < len(chosen):
        raise ModelError(f"coordinates must list two or three different coordinates, not {listed(chosen)}.")
    return chosen


def _draw_in_plane(ax: Any, drawn: Sequence[tuple[list[np.ndarray], str]]) -> None:
    from matplotlib.collections import LineCollection
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    for pieces, colour in drawn:
        for piece in pieces:
            if piece.shape[1] == 1:
                ax.plot(*piece[:, 0].T, ".", color=colour, markersize=_dot_size(piece), markeredgewidth=0, zorder=3)
            elif piece.shape[1] == 2:
                ax.add_collection(LineCollection(list(piece), color=colour, linewidth=1.8, capstyle="round"))
            else:
                # Triangles that all turn one way fill as one path, with no seams.
                is_clockwise = np.linalg.det(piece[:, 1:] - piece[:, :1]) < 0
                region = Path.make_compound_path_from_polys(
                    np.where(is_clockwise[:, None, None], piece[:, ::-1], piece)
                )
                ax.add_artist(PathPatch(region, facecolor=colour, alpha=0.25, linewidth=0, rasterized=True))
    ax.set_aspect("equal")


def _dot_size(dots: np.ndarray) -> float:
    """Many dots merge into a curve, and a few are isolated points."""
    return 4 if len(dots) > 20 else 10


def _light_on(triangles: np.ndarray) -> np.ndarray:
    """How squarely the light meets each triangle, averaged by area over its neighbours to hide the mesh."""
    from scipy.spatial import KDTree

    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    middles = triangles.mean(1)
    near = KDTree(middles).query(middles, range(1, min(len(middles), 30) + 1))[1]
    return abs(normals @ _LIGHT)[near].sum(1) / (np.linalg.norm(normals, axis=1)[near].sum(1) + 1e-300)


def _draw_in_space(ax: Any, drawn: Sequence[tuple[list[np.ndarray], str]]) -> None:
    from matplotlib.colors import to_rgb
    from mpl_toolkits.mplot3d.art3d import Line3DCollection, Poly3DCollection

    triangles, shades = [], []
    ax.computed_zorder = False
    for pieces, colour in drawn:
        for piece in pieces:
            if piece.shape[1] == 1:
                ax.plot(*piece[:, 0].T, ".", color=colour, markersize=_dot_size(piece), markeredgewidth=0, zorder=5)
            elif piece.shape[1] == 2:
                ax.add_collection3d(Line3DCollection(piece, color=colour, linewidth=1.8, capstyle="round", zorder=5))
            else:
                lit = _light_on(piece)[:, None]
                triangles.append(piece)
                shades.append(np.array(to_rgb(colour)) * (0.7 - 0.1 * lit) + 0.4 * lit**3)
    if triangles:
        # In one collection, the triangles of all the models are sorted by depth together.
        fill = {"linewidth": 0, "antialiased": False, "rasterized": True, "zorder": 4}
        ax.add_collection3d(Poly3DCollection(np.concatenate(triangles), facecolors=np.concatenate(shades), **fill))
    ax.set_box_aspect((1, 1, 0.85), zoom=0.88)
    ax.view_init(elev=22, azim=-62)
    ax.tick_params(labelsize="small")


def plot_distances(estimate: OrderEstimate, *, ax: Any = None) -> Any:
    """The distance from each model to the other against the radius, for a result of `estimate_order`.

    Both axes are logarithmic, so each slope is a one-sided order. Returns the axes.
    """
    from matplotlib.ticker import FuncFormatter, MaxNLocator

    if not isinstance(estimate, OrderEstimate):
        raise ModelError("Expected a result of estimate_order(a, b).")
    ax = axes_for(ax)
    sides = {"a to b": estimate.forward, "b to a": estimate.backward}
    for (name, side), colour, style in zip(sides.items(), COLOURS, ("o-", "s--"), strict=False):
        # The distances can be below the least float, so their logarithms are drawn.
        pairs = zip(side.radii, side.distances, strict=True)
        points = np.array([[float(mpmath.log10(value)) for value in pair] for pair in pairs if pair[1]]).reshape(-1, 2)
        slope = "no distance seen" if side.exponent == math.inf else f"slope {side.exponent:.3g}"
        ax.plot(*points.T, style, color=colour, markersize=4, label=f"{name}: {slope}")
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator(6, integer=True))
        axis.set_major_formatter(FuncFormatter(lambda power, _: f"$10^{{{power:g}}}$"))
    ax.set(xlabel=r"radius $\varepsilon$", ylabel="greatest distance")
    legend(ax)
    return ax
