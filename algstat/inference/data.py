"""Users' data in any form, checked and aligned by name with the variables of a model."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ..errors import DataError
from ..graphs.names import as_names
from ..models.spaces import CorrelationSpace, Point, TableSpace
from ..models.spaces.tables import level_text
from ..notation.names import listed
from .arguments import checked_size
from .columns import (
    as_floats,
    as_frame,
    complete_columns,
    count_column,
    is_frame,
    loaded,
    numbered_names,
    numeric_columns,
    positions_of,
    require_order,
    row_weights,
)
from .data_files import Covariance
from .matrices import cholesky, outer_scale
from .samples import GaussianSample, Names, TableSample

# A variable is collinear with others if they leave less than this share of its variance.
COLLINEAR = 1e-12
ASYMMETRY = 1e-8
# Columns of integers below this are tabulated without hashing.
SMALL_CODE = 10_000


def _is_labelled_matrix(data: Any) -> bool:
    if not is_frame(data) or data.shape[0] != data.shape[1] or data.shape[0] < 2:
        return False
    return set(map(str, data.index)) == set(map(str, data.columns))


def _with_row_labels(data: Any) -> Any:
    """A matrix whose row labels were read as its first column, or left out, with them as its index."""
    if not is_frame(data) or data.shape[1] - len(data) not in (0, 1) or len(data) < 2:
        return data
    if data.shape[1] > len(data):
        labelled = data.set_index(data.columns[0])
        return labelled if _is_labelled_matrix(labelled) else data
    is_bare = list(data.index) == list(range(len(data))) and all(kind.kind == "f" for kind in data.dtypes)
    return data.set_axis(data.columns) if is_bare and np.allclose(data, data.T, atol=0) else data


def gaussian_sample(
    space: CorrelationSpace | None,
    data: Any = None,
    *,
    covariance: Any = None,
    n: Any = None,
    counts: Any = None,
    covariates: Iterable[Any] = (),
    singular: bool = False,
) -> GaussianSample:
    """The data on a space's variables or, with no space, on all that they have. `singular` admits collinear data."""
    if isinstance(data, GaussianSample):
        return data
    if (data is None) == (covariance is None):
        raise DataError("A Gaussian model needs either observations, or covariance= with n=.")
    given = _with_row_labels(loaded(covariance if data is None else data))
    adjusted = as_names(covariates)
    if space is not None and (both := [name for name in adjusted if name in space.variables]):
        raise DataError(f"{listed(both)} cannot be both a covariate and a variable of the model.")
    names = None if space is None else adjusted + space.variables
    if isinstance(given, Covariance):
        if None not in (n, given.n) and n != given.n:
            raise DataError(f"The file gives n = {given.n:,}, but n={n!r} was passed.")
        given, n = given.matrix, given.n if n is None else n
    elif data is not None and not _is_labelled_matrix(given):
        if n is not None:
            raise DataError("Observations give their own n. Pass a covariance matrix as covariance=.")
        frame = as_frame(given, space)
        _refuse_categories(frame, adjusted)
        return _checked(*_from_rows(frame, names, counts), adjusted, singular)
    if n is None:
        raise DataError("A covariance matrix needs its sample size: pass n=.")
    if counts is not None:
        raise DataError("counts= does not go with a covariance matrix.")
    return _checked(*_from_matrix(given, space, names), checked_size(n), adjusted, singular)


def _refuse_categories(frame: Any, covariates: Names) -> None:
    """A line through the codes of three or more groups does not adjust for the groups."""
    for name, column in zip(covariates, complete_columns(frame, covariates), strict=True):
        if hasattr(column, "cat") and column.nunique() > 2:
            raise DataError(
                f"The covariate {name} is categorical. Pass indicators of its levels, from pandas.get_dummies(..., "
                "drop_first=True), or make it numeric if its effect is linear."
            )


def _from_rows(frame: Any, names: Names | None, counts: Any) -> tuple[Names, np.ndarray, float]:
    column = count_column(frame, counts, names or ())
    names = names or tuple(label for label in map(str, frame.columns) if label != column)
    values, weights = numeric_columns(frame, names), row_weights(frame, column)
    if column is not None:
        if counts is None and any(2 * len(np.unique(each)) > len(each) for each in values.T):
            raise DataError(
                f"The column {column} may hold frequencies, or a measurement. Pass counts={column!r} if each row "
                "stands for that many observations, or counts=False if it is one."
            )
        values, weights = values[weights > 0], weights[weights > 0]
    n = float(weights.sum())
    # Shifting by a row first makes a constant column exactly zero.
    values -= values[0].copy()
    values -= weights @ values / n
    with np.errstate(over="ignore", invalid="ignore"):
        matrix = (values.T if column is None else values.T * weights) @ values / n
    return names, as_floats(matrix, "covariance matrix of these very large numbers"), n


def _from_matrix(matrix: Any, space: CorrelationSpace | None, names: Names | None) -> tuple[Names, np.ndarray]:
    labels: Sequence[Any]
    rows: Sequence[Any]
    if is_frame(matrix):
        labels = list(matrix.columns)
        is_numbered = list(matrix.index) == list(range(len(labels))) and not _is_labelled_matrix(matrix)
        rows = labels if is_numbered else list(matrix.index)
    elif isinstance(matrix, Point):
        labels = rows = matrix.variables
    else:
        require_order(space, "matrix")
        labels = rows = space.variables if space else numbered_names(len(np.atleast_1d(as_floats(matrix, "matrix"))))
    array = as_floats(matrix, "covariance matrix")
    if array.shape != (len(labels), len(labels)):
        raise DataError(f"A covariance matrix of {listed(labels)} is square, one row for each, not {array.shape}.")
    names = names or tuple(map(str, labels))
    if not names == labels == rows:
        array = array[np.ix_(positions_of(rows, names, "matrix's index"), positions_of(labels, names, "matrix"))]
    if (uneven := np.abs(array - array.T) > ASYMMETRY * outer_scale(array)).any():
        i, j = np.argwhere(uneven)[0]
        raise DataError(
            f"The matrix is not symmetric: it has {array[i, j]:g} and {array[j, i]:g} for {names[i]} and {names[j]}."
        )
    return names, array / 2 + array.T / 2


def _checked(names: Names, matrix: np.ndarray, n: float, adjusted: Names, singular: bool) -> GaussianSample:
    if not names:
        raise DataError("The data have no variables.")
    if n <= len(names) and not singular:
        raise DataError(f"Too few observations: {len(names)} variables need more than {len(names)} rows, not {n:g}.")
    if (matrix.diagonal() <= 0).any():
        flat = [name for name, variance in zip(names, matrix.diagonal(), strict=True) if variance <= 0]
        raise DataError(f"{listed(flat)} is constant: its variance is not positive.")
    if not singular:
        _require_full_rank(names, matrix)
    if count := len(adjusted):
        root = np.linalg.cholesky(matrix)[count:, count:]
        matrix = root @ root.T
    return GaussianSample(names[count:], matrix, n, count)


def _require_full_rank(names: Names, matrix: np.ndarray) -> None:
    correlations = matrix / outer_scale(matrix)
    root, valid = cholesky(correlations[None])
    if valid[0] and root[0].diagonal().min() ** 2 > COLLINEAR:
        return
    values, vectors = np.linalg.eigh(correlations)
    weights = np.abs(vectors[:, 0])
    involved = listed(name for name, weight in zip(names, weights, strict=True) if weight > 1e-6 * weights.max())
    if values[0] < -1e3 * COLLINEAR:
        raise DataError(f"The matrix is not positive definite: a combination of {involved} has a negative variance.")
    raise DataError(f"The variables {involved} are collinear: one is a linear function of the others. Drop one.")


def table_sample(
    space: TableSpace | None, data: Any = None, *, counts: Any = None, variables: Names | None = None
) -> TableSample:
    """The data on a space's variables or, with no space, on `variables` or all, with the levels that occur."""
    if isinstance(data, TableSample):
        return data
    if data is None and counts is None:
        raise DataError("A discrete model needs observations, a frequency table, or counts=.")
    if data is None:
        data, counts = counts, None
        if isinstance(data, np.ndarray | list | tuple):
            return _from_counts(space, data)
    elif not (counts is None or isinstance(counts, str | int)):
        raise DataError("With a table of data, counts= is the name of its column of counts.")
    data = loaded(data)
    if isinstance(data, Covariance):
        raise DataError("A discrete model cannot be fitted to a covariance matrix.")
    if is_frame(data) and None not in (*data.index.names, *data.columns.names):
        # A cross-tabulation has variables on both of its axes.
        data = data.stack(data.columns.names, future_stack=True)
    if hasattr(data, "index") and hasattr(data, "to_frame") and not is_frame(data):
        counts = "the Series"
        data = data.index.to_frame(index=False).assign(**{counts: data.to_numpy()})
    return _from_frame(space, as_frame(data, space), counts, variables if space is None else space.variables)


def _from_counts(space: TableSpace | None, counts: Any) -> TableSample:
    require_order(space, "table of counts")
    table = as_floats(counts, "table of counts")
    levels = dict(zip(numbered_names(table.ndim), table.shape, strict=True)) if space is None else space.levels
    if table.shape != (shape := tuple(levels.values())):
        raise DataError(f"A table of counts on {listed(levels)} has the shape {shape}, not {table.shape}.")
    if (table < 0).any():
        raise DataError(f"Counts cannot be negative, but the table has {table.min():g}.")
    checked_size(max(table.max(initial=1), 1))
    if table.sum() < 1.5:
        raise DataError(f"Too few observations: the counts sum to {table.sum():g}. Give counts, not proportions.")
    return TableSample(levels, np.argwhere(table), table[table > 0], {} if space is None else space.level_names)


def _from_frame(space: TableSpace | None, frame: Any, counts: Any, chosen: Names | None) -> TableSample:
    column = count_column(frame, counts, chosen or ())
    names = chosen or tuple(label for label in map(str, frame.columns) if label != column)
    coded = [_coded(name, *found, space) for name, found in zip(names, _factorised(frame, names), strict=True)]
    if column is None and counts is None and chosen:
        _refuse_unnamed_counts(frame, names)
    weights = row_weights(frame, column)
    keys, span = np.zeros(len(frame), np.int64), 1
    for codes, labels in coded:
        if span * len(labels) >= 2**63:
            keys, span = np.unique(keys, return_inverse=True)[1], len(frame)
        keys, span = keys * len(labels) + codes, span * len(labels)
    if span > 4 * len(frame):
        keys = np.unique(keys, return_inverse=True)[1]
    totals = np.bincount(keys, weights)
    example = np.empty(len(totals), int)
    example[keys] = np.arange(len(frame))
    rows = np.array([codes[example[totals > 0]] for codes, _ in coded]).T
    level_names = {name: labels for name, (_, labels) in zip(names, coded, strict=True)}
    return TableSample(
        {name: len(labels) for name, labels in level_names.items()}, rows, totals[totals > 0], level_names
    )


def _factorised(frame: Any, names: Names) -> Iterator[tuple[np.ndarray, Any, Any]]:
    """For each column: the index of each row's value, the values in order, and any declared categories."""
    if len(frame) and all(isinstance(kind, np.dtype) and kind.kind == "i" for kind in frame.dtypes):
        columns = frame.to_numpy(np.int64).T[positions_of(frame.columns, names, "table of data")]
        if columns.min() >= 0 and columns.max() < SMALL_CODE:
            for column in columns:
                occurs = np.bincount(column) > 0
                yield (occurs.cumsum() - 1)[column], np.flatnonzero(occurs).tolist(), ()
            return
    for column in complete_columns(frame, names):
        try:
            codes, values = column.factorize(sort=True)
        except TypeError:
            raise DataError(f"{column.name} must hold levels, such as numbers or text.") from None
        yield codes, values, column.cat.categories if hasattr(column, "cat") else ()


def _refuse_unnamed_counts(frame: Any, names: Names) -> None:
    """Refuse a table with one row for each cell and a spare column of whole numbers: it may hold frequencies."""
    for index, label in enumerate(frame.columns):
        values = frame.iloc[:, index].to_numpy()
        if str(label) in names or values.dtype.kind not in "iuf" or not ((values >= 0) & (values % 1 == 0)).all():
            continue
        others = frame.iloc[:, [i for i in range(frame.shape[1]) if i != index]]
        if 2 * len(frame) >= math.prod(map(int, others.nunique())) and not others.duplicated().any():
            raise DataError(
                f"Each row is a different cell, so the column {label} may hold counts. "
                f"Pass counts={str(label)!r} if it does, or counts=False if each row is one observation."
            )


def _coded(
    name: str, codes: np.ndarray, values: Any, categories: Any, space: TableSpace | None
) -> tuple[np.ndarray, tuple[str, ...]]:
    """The level index of each value, and the names of the levels."""
    seen = tuple(map(level_text, values))
    if len(seen) < 2:
        raise DataError(f"{name} is constant: every row has {seen[0]}.")
    if space is None:
        return codes, seen
    count, named = space.levels[name], tuple(space.level_names.get(name, ()))
    if (labels := space.level_order(name, seen, categories)) is not None:
        return np.array([labels.index(text) for text in seen])[codes], named or tuple(labels)
    if named:
        unknown = listed(text for text in seen if text not in named)
        raise DataError(f"{name} has the unknown level {unknown}. Its levels in the model are {listed(named)}.")
    raise DataError(
        f"{name} has {len(seen):,} levels in the data ({listed(seen)}), but {count} in the model. "
        "Correct any unknown level, or build the model with levels=."
    )
