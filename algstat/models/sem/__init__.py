"""Linear structural equation models: X = B X + e, where e has correlations along the bidirected edges."""

from .chart import SystemChart
from .model import AridModel, StructuralEquationModel, gaussian_nested_model, structural_model

__all__ = ["AridModel", "StructuralEquationModel", "SystemChart", "gaussian_nested_model", "structural_model"]
