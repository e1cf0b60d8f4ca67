"""The pieces in which an object describes itself once, for the terminal, the notebook and LaTeX alike.

An inline part is a `str` (always literal text), a SymPy object, a number, a `Math`, or an object with `.latex()` for
math mode and a plain `str`, such as an `Independence`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

Inline = Any


@dataclass(frozen=True)
class Math:
    """Mathematics that the package wrote, in LaTeX and in plain text."""

    latex: str
    plain: str


@dataclass(frozen=True)
class Heading:
    text: str


class Paragraph:
    """Running text, with inline mathematics."""

    def __init__(self, *parts: Inline) -> None:
        self.parts = parts


@dataclass(frozen=True)
class Equation:
    """A displayed relation. `right` is a part, or a tuple of parts set side by side; `label` says what it expresses."""

    left: Inline
    right: Inline = 0
    relation: str = "="
    label: Inline = None


@dataclass(frozen=True)
class Table:
    """Rows of inline parts, or of tuples of them. With no header it is a list of labelled facts."""

    rows: Sequence[Sequence[Inline]]
    header: Sequence[Inline] = ()


@dataclass(frozen=True)
class Picture:
    """A graph, with its differences from `other` marked. The terminal leaves it out."""

    graph: Any
    other: Any = None
    caption: str = ""


Fragment = Heading | Paragraph | Equation | Table | Picture
