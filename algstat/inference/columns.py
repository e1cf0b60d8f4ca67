"""The checks that all data pass: named columns, finite numbers and whole counts."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from unicodedata import normalize

import numpy as np

from ..errors import DataError
from ..models.spaces import Point
from ..notation.names import listed
from .arguments import checked_size
from .data_files import read_data
from .samples import Names

COUNT_NAMES = ("freq", "frequency", "count", "counts")


def loaded(data: Any) -> Any:
    """Data with a path read, and a mapping of columns made a DataFrame."""
    if isinstance(data, str | os.PathLike):
        return read_data(data)
    if isinstance(data, Mapping) and not isinstance(data, Point):
        import pandas

        try:
            return pandas.DataFrame(dict(data))
        except ValueError as error:
            raise DataError(f"The mapping is not a table of columns: {error}.") from None
    return data


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "iloc")


def as_floats(values: Any, what: str) -> np.ndarray:
    try:
        if np.iscomplexobj(values) or np.ma.is_masked(values):
            raise TypeError
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise DataError(f"The {what} must be an array of real numbers, with none missing.") from None
    if not np.isfinite(array).all():
        raise DataError(f"The {what} has missing or infinite values.")
    return array


def positions_of(labels: Iterable[Any], names: Sequence[str], what: str) -> list[int]:
    texts, names = ([normalize("NFC", str(name)) for name in each] for each in (labels, names))
    position = {text: index for index, text in enumerate(texts)}
    if missing := [name for name in names if name not in position]:
        raise DataError(f"The {what} lacks the variables {listed(missing)}. It has {listed(texts, 20)}.")
    if len(position) < len(texts) and (repeated := [name for name in names if texts.count(name) > 1]):
        raise DataError(f"The {what} has more than one column named {listed(repeated)}.")
    return [position[name] for name in names]


def complete_columns(frame: Any, names: Sequence[str]) -> list[Any]:
    """The named columns, which must be complete."""
    columns = [frame.iloc[:, index] for index in positions_of(frame.columns, names, "table of data")]
    if not len(frame):
        raise DataError("The table of data has no rows.")
    for name, column in zip(names, columns, strict=True):
        if (missing := column.isna().to_numpy()).any():
            raise DataError(
                f"{name} has missing values in {missing.sum():,} of {len(frame):,} rows, first in row "
                f"{missing.argmax() + 1:,}. Drop or impute them first."
            )
    return columns


def numeric_columns(frame: Any, names: Sequence[str]) -> np.ndarray:
    """The named columns of a DataFrame as a matrix of finite floats."""
    import pandas

    matrix = np.empty((len(frame), len(names)), order="F")
    for index, (name, column) in enumerate(zip(names, complete_columns(frame, names), strict=True)):
        if column.dtype.kind in "cmM":
            raise DataError(f"{name} must hold real numbers, not {column.dtype}.")
        numbers = column if column.dtype.kind in "biuf" else pandas.to_numeric(column.astype(object), errors="coerce")
        matrix[:, index] = numbers.to_numpy(dtype=float, na_value=np.nan)
        if not (finite := np.isfinite(matrix[:, index])).all():
            row = int(finite.argmin())
            raise DataError(f"{name} must hold finite numbers, but row {row + 1:,} has {str(column.iloc[row])!r:.40}.")
    return matrix


def require_order(space: Any, what: str) -> None:
    if space is not None and not space.ordered:
        raise DataError(
            f"The order of the variables in an unlabelled {what} is in doubt: the model has {listed(space.variables)}. "
            f"Build the model with variables=[...], or label the {what}."
        )


def numbered_names(count: int) -> Names:
    return tuple(str(index + 1) for index in range(count))


def as_frame(data: Any, space: Any) -> Any:
    """Rows of observations as a DataFrame."""
    import pandas

    if is_frame(data):
        return data
    if not isinstance(data, np.ndarray | list | tuple):
        raise DataError(f"Data are a DataFrame, an array of rows or the path of a file, not {type(data).__name__}.")
    require_order(space, "array of observations")
    array = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
    if array.ndim != 2 or (space is not None and array.shape[1] != len(space.variables)):
        raise DataError(
            f"An array of observations has one column for each variable, not the shape {array.shape}. "
            "Give a table of counts as counts=."
        )
    return pandas.DataFrame(array, columns=numbered_names(array.shape[1]) if space is None else space.variables)


def count_column(frame: Any, counts: Any, names: Sequence[str]) -> str | None:
    if counts is not None:
        return None if counts is False else str(counts)
    found = [label for label in map(str, frame.columns) if label.lower() in COUNT_NAMES and label not in names]
    if len(found) > 1:
        raise DataError(f"Each of {listed(found)} may be the column of counts. Name one with counts=.")
    return found[0] if found else None


def row_weights(frame: Any, column: str | None) -> np.ndarray:
    if column is None:
        return np.ones(len(frame))
    weights = numeric_columns(frame, [column])[:, 0]
    if (wrong := (weights < 0) | (weights % 1 != 0)).any():
        raise DataError(
            f"The counts in {column} must be whole numbers, none negative, but row {wrong.argmax() + 1:,} has "
            f"{weights[wrong.argmax()]:g}."
        )
    checked_size(max(weights.max(initial=1), 1))
    if not weights.any():
        raise DataError(f"The counts in {column} are all zero.")
    return weights
