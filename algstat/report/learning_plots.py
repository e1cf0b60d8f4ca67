"""Plots of the lasso's path, the atlas and an audited graph."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import ModelError
from ..learning import Atlas, Audit, LassoPath, LearnedNetwork
from ..learning.auditing.results import STYLES
from .axes import COLOURS, axes_for, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _require(value: object, kind: type, source: str) -> None:
    if not isinstance(value, kind):
        raise ModelError(f"This plots the result of {source}, not {type(value).__name__}.")


def plot_lasso_path(path: LassoPath | LearnedNetwork, ax: "Axes | None" = None) -> "Axes":
    """Each interaction's size as the penalty falls. The first to enter are named, and three-way terms are dashed.

    For a learned network, a vertical line marks the penalty whose pattern was decoded.

    >>> from algstat import lasso_path
    >>> plot_lasso_path(lasso_path(counts=[[30, 10], [10, 30]])).get_xlabel()
    'penalty'
    """
    path, chosen = (path.path, path.lasso.penalty) if isinstance(path, LearnedNetwork) else (path, None)
    _require(path, LassoPath, "lasso_path or learn_network")
    ax = axes_for(ax)
    for rank, (names, sizes) in enumerate(path.sizes.items()):
        line = "--" if len(names) > 2 else "-"
        if rank < len(COLOURS):
            ax.plot(path.penalties, sizes, line, color=COLOURS[rank], label=literal(", ".join(names)))
        else:
            ax.plot(path.penalties, sizes, line, color="0.7", linewidth=0.7, zorder=1)
    if chosen is not None:
        ax.axvline(chosen, color="black", linestyle=":", linewidth=1)
    ax.set(xscale="log", xlabel="penalty", ylabel="size of the interaction")
    ax.xaxis.set_inverted(True)
    if named := ax.get_lines()[: min(len(path.sizes), len(COLOURS))]:
        ax.legend(named, [str(line.get_label()) for line in named], frameon=False, fontsize="small")
    return ax


def plot_atlas(atlas: Atlas, ax: "Axes | None" = None) -> "Axes":
    """How many pairs of classes have each order, and how many of those are proved to overlap.

    >>> from algstat import atlas
    >>> [int(bar.get_height()) for bar in plot_atlas(atlas(3)).patches]
    [52, 3, 0, 3]
    """
    _require(atlas, Atlas, "atlas")
    ax, orders = axes_for(ax), np.array(list(atlas.order_counts))
    overlapping = [getattr(count, "lower", count) for count in atlas.overlap_counts.values()]
    series: dict[str, list[Any]] = {"all pairs": list(atlas.order_counts.values()), "proved to overlap": overlapping}
    for shift, colour, (label, counts) in zip((-0.2, 0.2), COLOURS, series.items(), strict=False):
        bars = ax.bar(orders + shift, np.array(counts, float), 0.4, color=colour, label=label, log=True)
        ax.bar_label(bars, [f"{count:,}" if count else "" for count in counts], fontsize="x-small")
    ax.set(xticks=orders, xlabel="order", ylabel="pairs of classes", ylim=(0.5, 10 * atlas.pair_count))
    ax.legend(frameon=False)
    return ax


def plot_audit(audit: Audit, ax: "Axes | None" = None) -> "Axes":
    """The audited graph, with each edge drawn by its status, and the missing edges that the data demand.

    >>> from algstat import audit
    >>> found = audit("1 -> 2 <- 3", covariance=[[1, 0.5, 0], [0.5, 1, 0.5], [0, 0.5, 1]], n=200)
    >>> [text.get_text() for text in plot_audit(found).get_legend().get_texts()]
    ['supported']
    """
    from matplotlib.lines import Line2D

    _require(audit, Audit, "audit")
    ax, handles = audit.given.plot(ax, styles=audit.styles), []
    for status, style in STYLES.items():
        if style in audit.styles.values():
            colour, line = style.split()
            stroke: dict[str, Any] = {"linewidth": 2.2} if line == "bold" else {"linewidth": 1.2, "linestyle": line}
            handles.append(Line2D([], [], color=colour, label=status, **stroke))
    ax.legend(handles=handles, frameon=False, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=2)
    return ax
