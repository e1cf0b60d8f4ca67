"""Exact arithmetic, and the only importer of flint.

Models are written once, over any *number*: a value with ``+ - * /`` that is falsy only when it is zero. The numbers
here are rationals, residues modulo a prime, three kinds of truncated series, polynomials and degree bounds.
"""
