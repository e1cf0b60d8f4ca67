"""LaTeX documents and plots."""

from ..notation.fragments import Heading
from .document import Report, report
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
