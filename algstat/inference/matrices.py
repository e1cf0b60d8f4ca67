"""Linear algebra on batches, whose first axis runs over data sets. One bad matrix never spoils the others.

A batch of one goes straight to LAPACK, since on small matrices NumPy's checks cost several times the work.
"""

import math

import numpy as np
from scipy.linalg import lapack

# A smaller eigenvalue of a standardised information matrix counts as zero.
FLAT = 1e-11
# Added to a length that may be zero, before dividing by it.
TINY = 1e-150


def flattened(array: np.ndarray, kept: int = 1) -> np.ndarray:
    return array.reshape(*array.shape[:kept], math.prod(array.shape[kept:]))


def anywhere(flags: np.ndarray) -> np.ndarray:
    """For each data set, whether any of its flags is set."""
    return np.asarray(flattened(flags).any(1))


def outer_scale(matrices: np.ndarray) -> np.ndarray:
    """The products of the standard deviations: what covariances are divided by to give correlations."""
    scale = np.sqrt(np.abs(matrices.diagonal(0, -2, -1)))
    return scale[..., None] * scale[..., None, :]


def cholesky(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lower roots, and which matrices are positive definite. The others get the identity."""
    count, size = matrices.shape[:2]
    if count == 1 and size:
        root, failed = lapack.dpotrf(matrices[0], 1)
        # A NaN anywhere spreads to the last entry.
        is_valid = not failed and math.isfinite(root[-1, -1])
        return (root if is_valid else np.eye(size))[None], np.array([is_valid])
    try:
        roots = np.linalg.cholesky(matrices)
        if math.isfinite(roots.sum()):
            return roots, np.ones(count, bool)
    except np.linalg.LinAlgError:
        pass
    # NumPy does not say which of them failed.
    roots, valid = zip(*(cholesky(matrix[None]) for matrix in matrices), strict=True)
    return np.concatenate(roots), np.concatenate(valid)


def solve(matrices: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The solutions for matrices of right-hand sides; NaN where a matrix is singular."""
    if len(matrices) == 1 and right.size:
        _, _, solution, failed = lapack.dgesv(matrices[0], right[0])
        return np.full(right.shape, np.nan) if failed else solution[None]
    try:
        return np.linalg.solve(matrices, right)
    except np.linalg.LinAlgError:
        return np.concatenate([solve(m[None], r[None]) for m, r in zip(matrices, right, strict=True)])


def inverse(matrices: np.ndarray) -> np.ndarray:
    """NaN where a matrix is singular."""
    if len(matrices) == 1 and matrices.size:
        factors, pivots, failed = lapack.dgetrf(matrices[0])
        return np.full(matrices.shape, np.nan) if failed else lapack.dgetri(factors, pivots)[0][None]
    try:
        return np.linalg.inv(matrices)
    except np.linalg.LinAlgError:
        return np.concatenate([inverse(matrix[None]) for matrix in matrices])


def orthonormal(vectors: np.ndarray, dimension: int) -> tuple[np.ndarray, np.ndarray]:
    """For each data set, a basis of the rows' span with `dimension` rows, some perhaps zero; and the rows' rank."""
    lengths = np.linalg.norm(vectors, axis=2, keepdims=True)
    vectors = vectors / (lengths + 1e-5 * lengths.max(1, keepdims=True, initial=TINY))
    values, axes = np.linalg.eigh(vectors @ vectors.mT)
    weights = np.where(values > FLAT, np.maximum(values, FLAT) ** -0.5, 0)
    return (axes * weights[:, None])[:, :, ::-1][:, :, :dimension].mT @ vectors, (values > FLAT).sum(1)


def inverse_diagonal(information: np.ndarray, combinations: np.ndarray | None = None) -> np.ndarray:
    """For one information matrix, the variance of each parameter or of each row of `combinations`.

    It is infinite for one that moves along a flat direction.
    """
    lengths = np.sqrt(information.diagonal()) + TINY
    values, axes = np.linalg.eigh(information / lengths / lengths[:, None])
    is_flat = values < FLAT
    squares = ((np.eye(len(axes)) if combinations is None else combinations) @ (axes / lengths[:, None])) ** 2
    variances = (squares[:, ~is_flat] / values[~is_flat]).sum(1)
    return np.where(squares[:, is_flat].sum(1) > 1e-8 * squares.sum(1) + 1e-20, np.inf, variances)
