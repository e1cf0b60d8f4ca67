"""What all plots share. None changes matplotlib's global settings."""

from collections.abc import Iterable
from typing import Any

from ..errors import AlgstatError
from ..notation import plots
from ..notation.formulas import joined
from ..notation.inline import plain, runs

COLOURS = tuple(f"#{digits}" for digits in plots.COLOURS)
GREY = "#777777"


def axes_for(ax: Any, *, three_dimensional: bool = False) -> Any:
    """The user's axes or, with None, new ones of a size that suits a paper."""
    from matplotlib import axes, pyplot

    if ax is None:
        if three_dimensional:
            return pyplot.figure(figsize=(4.8, 4.2), layout="constrained").add_subplot(projection="3d")
        ax = pyplot.figure(figsize=(4.8, 3.2), layout="constrained").add_subplot()
        ax.spines[["top", "right"]].set_visible(False)
    if not isinstance(ax, axes.Axes):
        raise AlgstatError(f"ax must be matplotlib axes, not {type(ax).__name__}.")
    if (ax.name == "3d") != three_dimensional:
        raise AlgstatError(f"This plot needs axes made {'with' if three_dimensional else 'without'} projection='3d'.")
    return ax


def several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def literal(text: object) -> str:
    """Text that matplotlib does not read as mathematics, nor leave out of a legend for its leading underscore."""
    escaped = str(text).replace("$", r"\$")
    return " " * escaped.startswith("_") + escaped


def typeset(part: Any) -> str:
    """An inline part as a label: as mathematics if matplotlib can set it, and otherwise as text."""
    from matplotlib.mathtext import MathTextParser

    label = "".join(literal(run) if isinstance(run, str) else f"${joined(run)}$" for run in runs(part))
    try:
        MathTextParser("path").parse(label)
    except ValueError:
        return literal(plain(part))
    return label


def legend(ax: Any, **options: Any) -> None:
    if "handles" in options or ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, fontsize="small", **options)
