"""From geometry to data: fitting, sample sizes, and model selection with an error guarantee."""

from .data_files import Covariance, read_data
from .divergences import fisher_information, hellinger, kl_divergence
from .envelopes import Envelope, LocalLaw, envelope, weak_strong_law, weak_weak_law
from .fitting import Fit, fit
from .power import Distinction, distinguish
from .sampling import sample
from .selection import Selection, select
from .simulation import Simulation
from .slides import Study, likelihood_ratio, regression_study, weak_strong_study, weak_weak_study, wishart_study

__all__ = [
    "Covariance",
    "Distinction",
    "Envelope",
    "Fit",
    "LocalLaw",
    "Selection",
    "Simulation",
    "Study",
    "distinguish",
    "envelope",
    "fisher_information",
    "fit",
    "hellinger",
    "kl_divergence",
    "likelihood_ratio",
    "read_data",
    "regression_study",
    "sample",
    "select",
    "weak_strong_law",
    "weak_strong_study",
    "weak_weak_law",
    "weak_weak_study",
    "wishart_study",
]
