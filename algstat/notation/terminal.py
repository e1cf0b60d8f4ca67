"""Fragments as plain text."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from .fragments import Equation, Fragment, Heading, Paragraph, Table
from .inline import plain

COLUMNS = 100
_NARROWEST_CELL = 30
# Stands for a space at which no line breaks.
_TIE = "\0"


def render(fragments: Iterable[Fragment]) -> str:
    return "\n".join(line for fragment in fragments for line in _lines(fragment))


def _wrapped(text: str, first: str = "", later: str = "", columns: int = COLUMNS) -> Iterator[str]:
    """Lines break before an operator and not after it, and never within a coordinate such as rho(1, 4)."""
    for line in text.split("\n"):
        if len(first) + len(line) <= columns:
            yield first + line
        else:
            tied = re.sub(
                r"\w\([^()]{1,60}\)|(?<= )[-+=] | (?:<?->|--|_\|\|_) ", lambda match: match[0].replace(" ", _TIE), line
            )
            pieces = textwrap.wrap(
                tied, columns, initial_indent=first, subsequent_indent=later, break_long_words=False,
                break_on_hyphens=False,
            )  # fmt: skip
            yield from (piece.replace(_TIE, " ") for piece in pieces)
        first = later


def _lines(fragment: Fragment) -> Iterator[str]:
    match fragment:
        case Heading(text):
            yield from _wrapped(text)
        case Paragraph():
            yield from _wrapped(plain(fragment.parts))
        case Equation(left, right, relation, label):
            start = "" if label is None else plain(label) + ":  "
            yield from _wrapped(f"{start}{plain(left)} {relation} {plain(right)}", "  ", "      ")
        case Table(rows, header) if rows:
            cells = [[plain(cell) for cell in row] for row in ([header] if header else []) + list(rows)]
            *widths, _ = (max(map(len, column)) for column in zip(*cells, strict=True))
            for *before, last in cells:
                start = "  " + "".join(cell.ljust(size + 2) for cell, size in zip(before, widths, strict=True))
                columns = max(COLUMNS, len(start) + _NARROWEST_CELL)
                yield from map(str.rstrip, _wrapped(last, start, " " * len(start), columns))
