"""Coordinate symbols, LaTeX fragments and text files."""

from .symbols import acf, lam, prob, rho

__all__ = ["acf", "lam", "prob", "rho"]
