"""Stationary ARMA processes, in their autocorrelations."""

from .model import ArmaModel, arma

__all__ = ["ArmaModel", "arma"]
