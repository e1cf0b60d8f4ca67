"""Zero sets of functions of two or three variables, as simplices and points.

An array of simplices has the shape (count, vertices, coordinates). A function takes points along its last axis.
"""

from collections.abc import Callable, Sequence
from itertools import permutations

import numpy as np

Function = Callable[[np.ndarray], np.ndarray]

# With the vertices sorted by value, and by how many are negative: the new simplices. "02" is the zero between
# vertices 0 and 2, and "11" is vertex 1.
_ZERO_SET = {
    3: {1: ["01 02"], 2: ["02 12"]},
    4: {1: ["01 02 03"], 2: ["02 03 13", "02 13 12"], 3: ["03 13 23"]},
}
_NOT_NEGATIVE = {
    1: {0: ["00"]},
    2: {0: ["00 11"], 1: ["01 11"]},
    3: {0: ["00 11 22"], 1: ["01 11 22", "01 22 02"], 2: ["02 12 22"]},
}
_NEWTON_STEPS = 40


def grid(ticks: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The points of a box, and the indices of the vertices of simplices that fill it (Kuhn's triangulation)."""
    points = np.stack(np.meshgrid(*ticks, indexing="ij"), -1)
    index = np.arange(points[..., 0].size).reshape(points.shape[:-1])
    corners = index[(slice(-1),) * len(ticks)].reshape(-1, 1)
    steps = [stride // index.itemsize for stride in index.strides]
    simplices = np.concatenate([corners + np.cumsum([0, *order]) for order in permutations(steps)])
    return points.reshape(-1, len(ticks)), simplices


def _sliced(simplices: np.ndarray, values: np.ndarray, cases: dict[int, list[str]]) -> np.ndarray:
    order = values.argsort(1)
    values, simplices = np.take_along_axis(values, order, 1), np.take_along_axis(simplices, order[..., None], 1)
    found = []
    for negatives, shapes in cases.items():
        chosen = ((values < 0).sum(1) == negatives) & np.isfinite(values).all(1)
        height, place = values[chosen], simplices[chosen]
        for shape in shapes:
            corners = []
            for i, j in ((int(edge[0]), int(edge[1])) for edge in shape.split()):
                share = 0 if i == j else (height[:, i] / (height[:, i] - height[:, j]))[:, None]
                corners.append(place[:, i] + share * (place[:, j] - place[:, i]))
            found.append(np.stack(corners, 1))
    return np.concatenate(found)


def sign_changes(points: np.ndarray, simplices: np.ndarray, function: Function) -> np.ndarray:
    """The segments or triangles along which a function changes sign within a grid."""
    values = function(points)[simplices]
    crossed = (values < 0).any(1) & (values >= 0).any(1)
    return _sliced(points[simplices[crossed]], values[crossed], _ZERO_SET[simplices.shape[1]])


def clipped(simplices: np.ndarray, slacks: Sequence[Function]) -> np.ndarray:
    """The parts of points, segments or triangles where no slack is negative."""
    for slack in slacks:
        simplices = _sliced(simplices, slack(simplices), _NOT_NEGATIVE[simplices.shape[1]])
    return simplices


def projected(points: np.ndarray, equations: Sequence[Function], scale: float) -> np.ndarray:
    """Where Gauss and Newton's iteration takes each point; NaN if that is not a common zero of the equations."""

    def residuals(at: np.ndarray) -> np.ndarray:
        return np.stack([equation(at) for equation in equations], -1)

    points, moving = points.copy(), np.arange(len(points))
    nudges = 1e-7 * scale * np.eye(points.shape[1])
    for _ in range(_NEWTON_STEPS):
        at = points[moving]
        values = residuals(at)
        slopes = np.stack([residuals(at + nudge) - residuals(at - nudge) for nudge in nudges], -1) / (2e-7 * scale)
        lengths = np.linalg.norm(slopes, axis=-1) + 1e-300
        # Each residual is now about the distance to its own zero set.
        values, slopes = np.nan_to_num(values / lengths, nan=scale), np.nan_to_num(slopes / lengths[..., None])
        is_off = abs(values).max(1) > 1e-6 * scale
        moving, values, slopes = moving[is_off], values[is_off, :, None], slopes[is_off]
        if not len(moving):
            break
        step = (np.linalg.pinv(slopes, rcond=1e-6) @ values.clip(-scale, scale))[..., 0]
        points[moving] -= step.clip(-scale, scale)
    points[moving] = np.nan
    return points
