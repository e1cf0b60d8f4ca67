"""LaTeX documents and plots."""

from typing import TYPE_CHECKING

from ..lazy import loader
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

# Plots load the layers whose results they draw, which a document does not need.
__getattr__ = loader(__name__, "geometry_plots", "inference_plots", "learning_plots")
