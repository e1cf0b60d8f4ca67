"""LaTeX documents and plots."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..notation.fragments import Heading
from .document import Report, report

if TYPE_CHECKING:
    from .geometry_plots import plot_distances, plot_models
    from .inference_plots import plot_accuracy, plot_envelope_quantiles, plot_envelopes, plot_size_and_power, plot_study
    from .learning_plots import plot_atlas, plot_audit, plot_lasso_path

__all__ = [
    "Heading",
    "Report",
    "plot_accuracy",
    "plot_atlas",
    "plot_audit",
    "plot_distances",
    "plot_envelope_quantiles",
    "plot_envelopes",
    "plot_lasso_path",
    "plot_models",
    "plot_size_and_power",
    "plot_study",
    "report",
]


def __getattr__(name: str) -> Any:
    """Plots load the layers whose results they draw, which a document does not need."""
    for module in ("geometry_plots", "inference_plots", "learning_plots") if name in __all__ else ():
        if plot := getattr(import_module(f"{__name__}.{module}"), name, None):
            return plot
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
