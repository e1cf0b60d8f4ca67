"""Plots of accuracy, of envelopes, and of the size and power of selection rules."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from ..errors import LimitError, ModelError
from ..inference import Distinction, Study, envelope
from ..inference.arguments import checked_count, checked_level
from ..inference.power import number_or_nan
from .axes import COLOURS, GREY, axes_for, legend, literal, several

MAX_PANELS = 12
_MARKERS = "os^Dv<>"


def _named(distinctions: Any) -> dict[str, Distinction]:
    if isinstance(distinctions, Mapping):
        named = {str(name): distinction for name, distinction in distinctions.items()}
    elif isinstance(distinctions, list | tuple):
        named = {str(index + 1): distinction for index, distinction in enumerate(distinctions)}
    else:
        named = {"": distinctions}
    if not named or not all(isinstance(distinction, Distinction) for distinction in named.values()):
        raise ModelError("Expected a result of distinguish(a, b, truth), a list of them, or a mapping from labels.")
    return named


def _numbers(values: Any, name: str) -> np.ndarray:
    try:
        array = np.array(list(values) if isinstance(values, Iterable) else [values], dtype=float)
    except (TypeError, ValueError, OverflowError):
        array = np.empty(0)
    if array.ndim != 1 or not len(array) or not np.isfinite(array).all():
        raise ModelError(f"{name} must be a number or a list of numbers, not {values!r:.60}.")
    return array


def _sizes(distinction: Distinction, n: Any, count: int, stretch: float = 1) -> list[float]:
    """The user's sample sizes, or `count` of them over which the choice goes from a guess to near certainty."""
    if n is not None:
        return sorted(_numbers(n, "n").tolist())
    least = 5 * len(distinction.a.variables)
    if not distinction.kl:
        return np.geomspace(least, 1e6, count).round().tolist()
    # The accuracy is about Φ(√(n·KL/2)).
    low, high = (max(2 * z**2 / distinction.kl, least) for z in (0.1, 2.8))
    return np.geomspace(min(low * stretch, 1e18), min(max(high * stretch, 30 * low), 1e19), count).round().tolist()


def plot_accuracy(distinctions: Any, n: Any = None, *, replicates: int = 0, seed: int = 0, ax: Any = None) -> Any:
    """The predicted chance that the true model has the lower deviance, against the sample size. Returns the axes.

    `distinctions` is a result of `distinguish`, a list of them, or a mapping from labels. With `replicates`, simulated
    accuracies are marked too, at each of `n` or at six sizes, with bars of two standard errors.
    """
    named, seed, ax = _named(distinctions), checked_count(seed, "seed", 0), axes_for(ax)
    for (name, distinction), colour, marker in zip(named.items(), cycle(COLOURS), cycle(_MARKERS)):
        sizes = _sizes(distinction, n, 6)
        checked = [number_or_nan(distinction.accuracy(size)) for size in sizes]
        # Where a model may be singular each point costs a simulation, and one that is undecided leaves a gap.
        fine = np.geomspace(sizes[0], sizes[-1], 50) if distinction.is_smooth else sizes
        ax.plot(fine, [number_or_nan(distinction.accuracy(size)) for size in fine], color=colour, label=literal(name))
        if replicates:
            runs = [distinction.simulate(size, replicates, seed + index) for index, size in enumerate(sizes)]
            accuracies, errors = [run.accuracy for run in runs], [2 * run.standard_error for run in runs]
            ax.errorbar(sizes, accuracies, errors, fmt=marker, color=colour, markersize=3.5, linewidth=0.8)
        elif n is not None:
            ax.plot(sizes, checked, marker, color=colour, markersize=3.5)
    ax.axhline(0.5, color=GREY, linewidth=0.6, linestyle=":")
    ax.set(xscale="log", xlabel="sample size $n$", ylabel="accuracy")
    legend(ax)
    return ax


def plot_envelopes(rhos: Any = (0, 0.3, 0.6, 1), *, limits: Sequence[float] = (-8, 8), ax: Any = None) -> Any:
    """The distribution function of the envelope at each ρ, between the limits. Returns the axes."""
    laws, ends = [envelope(rho) for rho in _numbers(rhos, "rhos").tolist()], _numbers(limits, "limits")
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise ModelError(f"limits must be two numbers in increasing order, not {limits!r:.60}.")
    # The functions are steep at zero, and the one for ρ = 0 jumps there.
    near_zero = np.geomspace(1e-9, 1, 25) * np.ptp(ends) / 50
    x = np.unique(np.r_[np.linspace(ends[0], ends[1], 150), -near_zero, near_zero].clip(*ends))
    ax = axes_for(ax)
    for law, colour in zip(laws, cycle(COLOURS)):
        ax.plot(x, law.cdf(x), color=colour, label=rf"$\rho = {law.rho:g}$")
    ax.set(xlabel="$x$", ylabel=r"$\bar F_\rho(x)$", xlim=ends, ylim=(0, 1.02))
    legend(ax)
    return ax


def plot_envelope_quantiles(alphas: Any = (0.05, 0.01), *, ax: Any = None) -> Any:
    """The critical value of the adaptive rule against ρ, at each level, and the uniform rule's dotted."""
    levels, rhos = list(map(checked_level, _numbers(alphas, "alphas").tolist())), np.linspace(0, 1, 41)
    ax = axes_for(ax)
    for alpha, colour in zip(levels, cycle(COLOURS)):
        critical = [-envelope(rho).ppf(alpha) for rho in rhos]
        ax.plot(rhos, critical, color=colour, label=rf"$\alpha = {alpha:g}$")
        ax.axhline(critical[-1], color=colour, linewidth=0.8, linestyle=":")
    ax.set(xlabel=r"$\rho$", ylabel=r"critical value $-\bar F_\rho^{-1}(\alpha)$", xlim=(0, 1))
    legend(ax)
    return ax


def plot_size_and_power(
    distinction: Distinction,
    n: Any = None,
    *,
    rules: str | Sequence[str] = ("auto", "chi2", "naive"),
    alpha: float = 0.05,
    replicates: int = 1000,
    seed: int = 0,
    ax: Any = None,
) -> Any:
    """How often each rule of `select` chooses the true model (solid) and the false one (dashed), by simulation.

    The sample sizes are `n`, or seven over which the power rises. The level is dotted. Returns the axes.
    """
    if not isinstance(distinction, Distinction):
        raise ModelError("Expected a result of distinguish(a, b, truth).")
    names, sizes, seed = several(rules), _sizes(distinction, n, 7, stretch=2), checked_count(seed, "seed", 0)
    runs = [distinction.simulate(size, replicates, seed + i, rule=names, alpha=alpha) for i, size in enumerate(sizes)]
    ax = axes_for(ax)
    for rule, colour, marker in zip(names, cycle(COLOURS), cycle(_MARKERS)):
        powers, errors = zip(*(run.choices[rule] for run in runs), strict=True)
        ax.plot(sizes, powers, marker=marker, markersize=3.5, color=colour, label=rule)
        ax.plot(sizes, errors, marker=marker, markersize=3.5, color=colour, linestyle="--", fillstyle="none")
    ax.axhline(alpha, color=GREY, linewidth=0.8, linestyle=":")
    ax.set(xscale="log", xlabel="sample size $n$", ylabel="power (solid) and size (dashed)", ylim=(-0.02, 1.02))
    legend(ax)
    return ax


def _setting(name: str) -> str:
    return rf"$\{name}$" if name in ("rho", "gamma", "delta") else "$n$" if name == "n" else name


def plot_study(study: Study, *, under: int = 0, axes: Any = None) -> np.ndarray:
    """Size (above) and power (below) against a study's main setting, where the model `under`, 0 or 1, is true.

    There is a column of panels for each value of the other settings. A grey band holds the power of the best possible
    test, where the study bounds it. Returns the array of axes, which `axes` may give.
    """
    from matplotlib import pyplot

    if not isinstance(study, Study) or under not in (0, 1):
        raise ModelError("Expected a study, such as weak_strong_study(), and under=0 or under=1.")
    frame = study.to_frame().query("under == @under").sort_values(study.x, kind="stable")
    others = [name for name in frame.loc[:, :"under"] if name != study.x and frame[name].nunique() > 1]
    panels = list(frame.groupby(others)) if others else [((), frame)]
    if len(panels) > MAX_PANELS:
        raise LimitError(f"A plot has at most {MAX_PANELS} columns, and this study needs {len(panels)}. Split it.")
    if axes is None:
        figure = pyplot.figure(figsize=(2.2 + 1.5 * len(panels), 3.8), layout="constrained")
        axes = figure.subplots(2, len(panels), sharex=True, sharey="row")
    if np.size(axes) != 2 * len(panels):
        raise ModelError(f"This study needs 2 rows of {len(panels)} axes, not {np.size(axes)} axes.")
    axes = np.array(list(map(axes_for, np.ravel(axes)))).reshape(2, -1)
    for (values, panel), (above, below) in zip(panels, axes.T, strict=True):
        for (rule, rows), colour, marker in zip(panel.groupby("rule", sort=False), cycle(COLOURS), cycle(_MARKERS)):
            for ax, measure in (above, "size"), (below, "power"):
                ax.plot(
                    rows[study.x], rows[measure], marker=marker, markersize=3, linewidth=1, color=colour, label=rule
                )
        if "best power low" in rows:
            below.fill_between(
                rows[study.x], rows["best power low"], rows["best power high"], color="0.88", linewidth=0
            )
        above.axhline(study.alpha, color=GREY, linewidth=0.8, linestyle=":")
        title = ", ".join(f"{_setting(name)} = {value:g}" for name, value in zip(others, values, strict=True))
        above.set_title(title, fontsize="medium")
        below.set(xlabel=_setting(study.x), ylim=(-0.03, 1.03))
        if study.x == "n":
            above.set_xscale("log")
            below.set_xscale("log")
    for ax, measure in zip(axes[:, 0], ("size", "power"), strict=True):
        ax.set_ylabel(f"{measure} under $M_{under:d}$")
    legend(axes[0, -1], loc="upper left", bbox_to_anchor=(1, 1))
    return axes
