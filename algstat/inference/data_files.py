"""Data files: rows of observations, frequency tables, and covariance matrices in full or as a triangle."""

import csv
import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import ParseError
from ..notation.display import Displayed
from ..notation.files import read_text
from ..notation.fragments import Fragment, Heading, Table
from ..notation.names import listed

if TYPE_CHECKING:
    import pandas

MAX_SHOWN = 12
# The lines that decide the separator and the header.
SCANNED_LINES = 60

_MISSING = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "*", "?", "."})
_NUMBER = re.compile(r"[-+−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_SIZE = re.compile(r"(?:n\s*=\s*)?([0-9]+)", re.IGNORECASE)

Line = tuple[int, list[str]]


@dataclass(frozen=True, repr=False, eq=False)
class Covariance(Displayed):
    """A labelled covariance or correlation matrix from a file, with the sample size if the file gives it."""

    matrix: "pandas.DataFrame"
    n: int | None = None

    def to_frame(self) -> "pandas.DataFrame":
        return self.matrix

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        size = "no sample size" if self.n is None else f"n = {self.n:,}"
        yield Heading(f"A covariance matrix of {len(self.matrix)} variables, with {size}")
        if len(self.matrix) <= MAX_SHOWN:
            rows = [(name, *map(float, row)) for name, row in self.matrix.iterrows()]
            yield Table(rows, ("", *self.matrix.columns))


def read_data(path: str | os.PathLike[str]) -> "pandas.DataFrame | Covariance":
    """The observations or the frequency table in a text file, as a DataFrame, or its `Covariance` matrix.

    Fields are split by commas, semicolons, tabs, bars or spaces. Titles above the header, blank rows and stray spaces
    are skipped, and decimal commas are read. What could be read in two ways is a `ParseError` that names the line.
    """
    text = unicodedata.normalize("NFC", read_text(path)).replace("\u00a0", " ")
    try:
        lines = _split(text, separator := _separator(text))
        if not lines:
            raise ParseError("it is empty")
        return _matrix(lines) or _rectangle(lines, points_may_group=separator == ";")
    except (ParseError, csv.Error) as error:
        raise ParseError(f"cannot read {path}: {error}.") from None


def _split(text: str, separator: str) -> list[Line]:
    """The numbered lines that are not blank, as stripped fields."""
    source = text.replace("\t", " ") if separator == " " else text
    reader = csv.reader(io.StringIO(source), delimiter=separator, skipinitialspace=True)
    lines = [(reader.line_num, list(map(str.strip, fields))) for fields in reader]
    return [(at, _trimmed(fields) if separator == " " else fields) for at, fields in lines if any(fields)]


def _trimmed(fields: list[str]) -> list[str]:
    while fields and not fields[-1]:
        fields = fields[:-1]
    return fields


def _separator(text: str) -> str:
    """The first separator that splits most lines. A comma comes late, since it may be a decimal mark."""
    head = [line.strip() for line in text.split("\n", 50 * SCANNED_LINES)[: 50 * SCANNED_LINES] if line.strip()]
    head = [re.sub(r'"[^"]*"', "x", line) for line in head[:SCANNED_LINES]]
    is_spaced = 2 * sum(len(line.split()) > 1 for line in head) >= len(head)
    # Between spaces, commas that all lie inside numbers are decimal marks. The first lines may be titles.
    words = [word for line in head[len(head) // 2 :] for word in line.split() if "," in word]
    has_decimal_commas = is_spaced and all(_is_number(word) and word[-1] != "," for word in words)
    for separator in "\t;|" if has_decimal_commas else "\t;|,":
        if 2 * sum(separator in line for line in head) >= len(head):
            return separator
    return " " if is_spaced else ";"


def _is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


def _require_one_decimal_mark(numbers: Sequence[tuple[int, str]], spelled: set[str], points_may_group: bool) -> None:
    """Refuse numbers in which a comma or a point may group thousands."""
    commas = {field for field in spelled if "," in field}
    points = {field for field in spelled if "." in field}
    if commas and points:
        doubtful, cause = min(commas, points, key=len), "the file has both decimal points and decimal commas"
    elif commas and all(map(_GROUPED.fullmatch, commas)):
        doubtful, cause = commas, "its comma may be a decimal mark or may group thousands"
    elif points and points_may_group and all(map(_GROUPED.fullmatch, points)):
        doubtful, cause = points, "between semicolons its point may be a decimal mark or may group thousands"
    else:
        return
    at, field = next((at, field) for at, field in numbers if field in doubtful)
    raise ParseError(
        f"line {at} has {field}, and {cause}. Save it with commas between the fields, decimal points and no grouping"
    )


def _number(field: str) -> float:
    return float(field.replace(",", ".").replace("−", "-"))


def _names(at: int, fields: Sequence[str]) -> list[str]:
    if repeated := [name for name, count in Counter(fields).items() if count > 1]:
        raise ParseError(f"the header on line {at} repeats the name {listed(map(repr, repeated))}")
    return list(fields)


def _matrix(lines: list[Line]) -> Covariance | None:
    """The matrix in a file whose header is followed by one row for each name, or None for any other file."""
    for start, (at, header) in enumerate(lines[:SCANNED_LINES]):
        names = [name for name in header if name]
        body = lines[start + 1 :]
        if len(names) < 2 or len(body) != len(names):
            continue
        rows = [fields for _, fields in body]
        is_labelled = [fields[0] for fields in rows] == names
        rows = [fields[1:] for fields in rows] if is_labelled else rows
        cells = {
            (i, j): field for i, fields in enumerate(rows) for j, field in enumerate(fields) if field not in _MISSING
        }
        size = len(names)
        lower = {(i, j) for i in range(size) for j in range(i + 1)}
        upper = {(j, i) for i, j in lower}
        if cells.keys() == {(i, j - i) for i, j in upper}:
            cells = {(i, i + j): field for (i, j), field in cells.items()}
        n = _sample_size(lines[:start])
        if cells.keys() in (lower, upper, lower | upper) and all(map(_is_number, cells.values())):
            _require_one_decimal_mark(
                [(body[i][0], field) for (i, _), field in cells.items()], set(cells.values()), False
            )
            matrix = np.zeros((size, size))
            for (i, j), field in cells.items():
                matrix[i, j], matrix[j, i] = _number(field), _number(cells.get((j, i), field))
            if is_labelled or n is not None or np.array_equal(matrix, matrix.T):
                import pandas

                return Covariance(pandas.DataFrame(matrix, index=_names(at, names), columns=names), n)
        elif is_labelled:
            raise ParseError(f"the matrix below line {at} is neither a full square nor a triangle of numbers")
    return None


def _sample_size(preamble: list[Line]) -> int | None:
    found = _SIZE.fullmatch(" ".join(_trimmed(preamble[-1][1]))) if preamble else None
    return int(found[1]) if found else None


def _header_position(lines: list[Line]) -> int:
    """The first line that fills most of the table's width. Those above it are titles."""
    filled = [sum(map(bool, fields)) for _, fields in lines[:SCANNED_LINES]]
    width = Counter(reversed(filled)).most_common(1)[0][0]
    start = next(index for index, count in enumerate(filled) if count >= max(width - 1, min(width, 2)))
    following = lines[start + 1][1] if start + 1 < len(lines) else []
    numeric = [any(map(_is_number, fields)) for _, fields in lines[start : start + 3]]
    if numeric[1:] == [False, True] and filled[start] < filled[start + 1] == len(_trimmed(following)):
        return start + 1
    return start


def _refuse_broken_matrix(lines: list[Line]) -> None:
    """A matrix with a stray row, column or name must not pass for a few observations."""
    head = lines[:SCANNED_LINES]
    widths = [len(_trimmed(fields)) for _, fields in head]
    for index, (at, header) in enumerate(head[:-2]):
        names = [name.casefold() for name in header if name and not _is_number(name)]
        body = lines[index + 1 :]
        if len(names) < 2 or len(body) > 2 * len(names):
            continue
        if len(body) > 2 and widths[index + 1 : index + 4] == [1, 2, 3]:
            raise ParseError(f"line {at} has {len(names)} names, but no triangle of numbers with as many rows follows")
        if 2 * len({fields[0].casefold() for _, fields in body}.intersection(names)) > len(body):
            raise ParseError(
                f"the rows below line {at} are named like a matrix's, but do not match its columns exactly"
            )


def _rectangle(lines: list[Line], points_may_group: bool) -> "pandas.DataFrame":
    import pandas

    _refuse_broken_matrix(lines)
    start = _header_position(lines)
    (at, header), body = lines[start], lines[start + 1 :]
    if not body:
        raise ParseError(f"no rows follow the header on line {at}")
    if all(_is_number(name) for name in header if name) and not _counts_up(header):
        raise ParseError(f"line {at} holds numbers where the names of the columns should be. Add a header")
    if all(len(fields) == len(header) + 1 and fields[-1] for _, fields in body) and _has_row_names(body):
        header = ["", *header]
    width = len(_trimmed(header))
    for number, fields in body:
        if len(fields) < width or any(fields[width:]):
            found = len(fields) if len(fields) < width else len(_trimmed(fields))
            raise ParseError(f"line {number} has {found} fields, but the header on line {at} has {width}")
        if fields[0] == header[0] and fields[:width] == header[:width] and not _is_number(header[-1]):
            raise ParseError(f"line {number} repeats the header")
    if (label := body[-1][1][0]).lower().rstrip(":") in ("total", "totals", "sum", "mean", "grand total"):
        raise ParseError(f"line {body[-1][0]} is a summary ({label}), not data. Remove it")
    columns = zip(header[:width], zip(*(fields for _, fields in body), strict=False), strict=False)
    named = [(name, values) for name, values in columns if name]
    _names(at, [name for name, _ in named])
    return pandas.DataFrame(_typed(dict(named), [number for number, _ in body], points_may_group))


def _counts_up(header: list[str]) -> bool:
    names = [name for name in header if name]
    return len(names) > 2 and any(set(names) == {str(first + i) for i in range(len(names))} for first in (0, 1))


def _has_row_names(body: list[Line]) -> bool:
    """Whether the first fields are distinct labels or rising numbers, as R writes them with no heading above."""
    firsts = [fields[0] for _, fields in body]
    if len(set(firsts)) < len(firsts):
        return False
    return not all(map(_is_number, firsts)) or firsts == sorted(firsts, key=_number)


def _typed(columns: dict[str, tuple[str, ...]], line_numbers: list[int], points_may_group: bool) -> dict[str, Any]:
    """Each column as integers, floats or text, with missing values as NaN or None."""
    spellings = {name: set(values) - _MISSING for name, values in columns.items()}
    numeric = [name for name, spelled in spellings.items() if all(map(_NUMBER.fullmatch, spelled))]
    spelled = set().union(*(spellings[name] for name in numeric))
    if points_may_group or any("," in field for field in spelled):
        numbers = [pair for name in numeric for pair in zip(line_numbers, columns[name], strict=True)]
        _require_one_decimal_mark(numbers, spelled, points_may_group)
    typed: dict[str, Any] = {}
    for name, values in columns.items():
        if name not in numeric:
            typed[name] = [None if field in _MISSING else field for field in values]
            continue
        numbers_of = dict.fromkeys(_MISSING, np.nan) | {field: _number(field) for field in spellings[name]}
        column = np.array([numbers_of[field] for field in values])
        is_whole = bool(np.all(np.abs(column) < 2**53)) and all(
            field.lstrip("+-−").isdigit() for field in spellings[name]
        )
        typed[name] = column.astype(np.int64) if is_whole else column
    return typed
