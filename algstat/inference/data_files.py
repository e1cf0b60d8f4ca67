"""Data files: rows of observations, frequency tables, and covariance matrices in full or as a triangle."""

import csv
import os
import re
import sys
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import LimitError, ParseError
from ..notation.display import Displayed
from ..notation.files import read_text
from ..notation.fragments import Fragment, Heading, Table
from ..notation.names import listed
from ..progress import progress

if TYPE_CHECKING:
    import pandas

MAX_SHOWN = 12
# The lines that decide the separator and the header.
SCANNED_LINES = 60
MAX_VALUES = 10**7
BLOCK_VALUES = 2**16

_TEXT = np.dtypes.StringDType()
_MISSING = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "*", "?", ".")
_SUMMARIES = ("total", "totals", "grand total", "sum", "mean", "average")
_NUMBER = re.compile(r"[-+−]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_SIZE = re.compile(r"(?:n\s*=\s*)?([0-9]{1,100})", re.IGNORECASE)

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
    separator = _separator(text)
    try:
        lines = _split(text, separator)
        head = list(islice(lines, SCANNED_LINES))
        if not head:
            raise ParseError("it is empty")
        width = max(len(fields) for _, fields in head)
        if width * text.count("\n") > MAX_VALUES:
            raise LimitError(f"{path} has over {MAX_VALUES:,} values. Read it with pandas, and pass the DataFrame.")
        # A matrix has no more rows than columns, so this holds all of one.
        head += islice(lines, 2 * width)
        return _matrix(head) or _rectangle(head, lines, separator)
    except (ParseError, csv.Error) as error:
        raise ParseError(f"cannot read {path}: {error}.") from None


def _split(text: str, separator: str) -> Iterator[Line]:
    """The numbered lines that are not blank, as stripped fields."""
    source = (line[0] for line in re.finditer(".*\n?", text.replace("\t", " ") if separator == " " else text))
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    for raw in reader:
        if any(fields := list(map(str.strip, raw))):
            yield reader.line_num, _trimmed(fields) if separator == " " else fields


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


def _require_one_decimal_mark(columns: Sequence[np.ndarray], line_numbers: Sequence[int], separator: str) -> None:
    """Refuse numbers in which a comma or a point may group thousands."""
    commas, points = ([np.strings.find(column, mark) >= 0 for column in columns] for mark in ",.")
    counts = [sum(map(np.count_nonzero, marked)) for marked in (commas, points)]
    doubtful = commas if counts[0] else points
    spelled = (field for column, marked in zip(columns, doubtful, strict=True) for field in column[marked])
    if all(counts):
        doubtful = commas if counts[0] <= counts[1] else points
        cause = "the file has both decimal points and decimal commas"
    elif not any(counts) or not all(map(_GROUPED.fullmatch, spelled)):
        return
    elif counts[0]:
        cause = "its comma may be a decimal mark or may group thousands"
    elif separator == ";":
        cause = "between semicolons its point may be a decimal mark or may group thousands"
    else:
        return
    row, column = min((int(marked.argmax()), index) for index, marked in enumerate(doubtful) if marked.any())
    raise ParseError(
        f"line {line_numbers[row]} has {columns[column][row]}, and {cause}. "
        "Save it with commas between the fields, decimal points and no grouping"
    )


def _numbers(fields: np.ndarray) -> np.ndarray | None:
    """The fields as floats, with NaN for those that are missing; None if any other is not a number."""
    is_missing = np.any([fields == mark for mark in _MISSING], 0)
    known = np.strings.replace(np.strings.replace(fields[~is_missing], ",", "."), "−", "-")
    # Python would also read inf, 1_000 and the digits of other scripts.
    if (np.strings.strip(known, "0123456789+-.eE") != "").any():
        return None
    values = np.full(len(fields), np.nan)
    try:
        values[~is_missing] = known.astype(float)
    except ValueError:
        return None
    return values


def _names(at: int, fields: Sequence[str]) -> list[str]:
    if repeated := [name for name, count in Counter(fields).items() if count > 1]:
        raise ParseError(f"the header on line {at} repeats the name {listed(map(repr, repeated))}")
    return list(fields)


def _matrix(lines: list[Line]) -> Covariance | None:
    """The matrix in a file whose header is followed by one row for each name, or None for any other file."""
    import pandas

    for start, (at, header) in enumerate(lines[:SCANNED_LINES]):
        names, body = [name for name in header if name], lines[start + 1 :]
        if len(names) < 2 or len(body) != len(names):
            continue
        is_labelled = [fields[0] for _, fields in body] == names
        matrix = _square([(number, fields[is_labelled:]) for number, fields in body])
        n = _sample_size(lines[:start])
        if matrix is None and is_labelled:
            raise ParseError(f"the matrix below line {at} is neither a full square nor a triangle of numbers")
        if matrix is not None and (is_labelled or n is not None or np.array_equal(matrix, matrix.T)):
            return Covariance(pandas.DataFrame(matrix, index=_names(at, names), columns=names), n)
    return None


def _square(body: list[Line]) -> np.ndarray | None:
    """The matrix of which these lines hold every entry, or either triangle."""
    size = len(body)
    if any(field not in _MISSING for _, fields in body for field in fields[size:]):
        return None
    fields = np.array([(row + [""] * size)[:size] for _, row in body], _TEXT)
    if (numbers := _numbers(fields.ravel())) is None:
        return None
    matrix, lower = numbers.reshape(size, size), np.tri(size, dtype=bool)
    if np.array_equal(~np.isnan(matrix), lower[::-1]):
        # An upper triangle that is flush left.
        matrix = np.array([np.roll(row, shift) for shift, row in enumerate(matrix)])
    if not any(np.array_equal(~np.isnan(matrix), shape) for shape in (lower, lower.T, lower | lower.T)):
        return None
    _require_one_decimal_mark(list(fields.T), [number for number, _ in body], ",")
    return np.where(np.isnan(matrix), matrix.T, matrix)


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


def _rectangle(head: list[Line], rest: Iterator[Line], separator: str) -> "pandas.DataFrame":
    import pandas

    _refuse_broken_matrix(head)
    start = _header_position(head)
    (at, header), body = head[start], head[start + 1 :]
    if not body:
        raise ParseError(f"no rows follow the header on line {at}")
    if all(_is_number(name) for name in header if name) and not _counts_up(header):
        raise ParseError(f"line {at} holds numbers where the names of the columns should be. Add a header")
    if _has_row_names(header, body, separator):
        header = ["", *header]
    header = _trimmed(header)
    names = _names(at, [name for name in header if name])
    line_numbers, blocks = array("q"), []
    rows = progress(_checked_rows(at, header, chain(body, rest), line_numbers), "reading", unit=" rows")
    with rows:
        unread = iter(rows)
        # Arrays of text take a fraction of the memory of Python's strings.
        while block := list(islice(unread, BLOCK_VALUES // len(header) + 1)):
            blocks.append(np.array(block, _TEXT))
    if len(header) == 1 and np.ptp(steps := np.diff(line_numbers, prepend=at)):
        gap = line_numbers[int(steps.argmax())] - 1
        raise ParseError(f"line {gap} is blank, which in a single column may be a missing value. Fill or remove it")
    columns = [np.concatenate([block[:, index] for block in blocks]) for index, name in enumerate(header) if name]
    numbers = list(map(_numbers, columns))
    numeric = [column for column, values in zip(columns, numbers, strict=True) if values is not None]
    _require_one_decimal_mark(numeric, line_numbers, separator)
    return pandas.DataFrame(dict(zip(names, map(_typed, columns, numbers), strict=True)))


def _checked_rows(at: int, header: list[str], lines: Iterable[Line], line_numbers: "array[int]") -> Iterator[list[str]]:
    """The fields under the header. Each row's line is added to `line_numbers`."""
    width = len(header)
    for number, fields in lines:
        if len(fields) < width or any(fields[width:]):
            found = len(fields) if len(fields) < width else len(_trimmed(fields))
            raise ParseError(f"line {number} has {found} fields, but the header on line {at} has {width}")
        if (row := fields[:width]) == header and not _is_number(header[-1]):
            raise ParseError(f"line {number} repeats the header")
        line_numbers.append(number)
        yield row
    if row[0].lower().rstrip(":") in _SUMMARIES:
        raise ParseError(f"line {number} is a summary ({row[0]}), not data. Remove it")


def _counts_up(header: list[str]) -> bool:
    names = [name for name in header if name]
    return len(names) > 2 and any(set(names) == {str(first + i) for i in range(len(names))} for first in (0, 1))


def _has_row_names(header: list[str], body: list[Line], separator: str) -> bool:
    """Whether each row starts with a distinct label or a rising number that has no heading, as R writes them."""
    firsts = [fields[0] for _, fields in body]
    if len(set(firsts)) < len(firsts) or not all(len(fields) == len(header) + 1 and fields[-1] for _, fields in body):
        return False
    if not all(map(_is_number, firsts)):
        return True
    if not all(first.isascii() and first.isdigit() and len(first) < 19 for first in firsts):
        return False
    numbers = list(map(int, firsts))
    # Between commas they might be the whole parts of numbers with decimal commas, so they must count the rows.
    counts_rows = len(header) > 1 and numbers[0] < 2 and numbers[-1] - numbers[0] == len(numbers) - 1
    return numbers == sorted(numbers) and (separator != "," or counts_rows)


def _typed(fields: np.ndarray, numbers: np.ndarray | None) -> Any:
    """A column as integers, floats or text, with missing values as NaN or None."""
    if numbers is None:
        return [None if field in _MISSING else sys.intern(field) for field in fields.tolist()]
    is_whole = (np.abs(numbers) < 2**53).all() and np.strings.isdigit(np.strings.lstrip(fields, "+-−")).all()
    return numbers.astype(np.int64) if is_whole else numbers
