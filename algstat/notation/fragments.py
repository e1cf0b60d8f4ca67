"""The pieces in which an object describes itself once, for the terminal, the notebook and LaTeX alike.

An inline part is a `str` (always literal text), a SymPy object, a number, a `Math`, a graph, an object with `.latex()`
for math mode and a plain `str`, such as an `Independence`, or a list, set or dict of parts. A tuple of parts is set
side by side.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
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
    """A displayed relation. `right` is a part, or a tuple of parts set side by side; `label` says what it expresses.

    `multiple_of` names a quantity of which `left` is a positive multiple, such as a partial correlation. The terminal
    leaves it out.
    """

    left: Inline
    right: Inline = 0
    relation: str = "="
    label: Inline = None
    multiple_of: Inline = None


@dataclass(frozen=True)
class Table:
    """Rows of inline parts, or of tuples of them. With no header it is a list of labelled facts."""

    rows: Sequence[Sequence[Inline]]
    header: Sequence[Inline] = ()

    @property
    def is_facts(self) -> bool:
        return not self.header and all(len(row) == 2 for row in self.rows)


@dataclass(frozen=True)
class Picture:
    """A graph, with its differences from `other` marked, and the `styles` of `Graph.svg`. The terminal leaves it out.

    Pictures that follow one another are set side by side.
    """

    graph: Any
    other: Any = None
    caption: str = ""
    styles: Mapping[Any, str] | None = None


@dataclass(frozen=True)
class Curve:
    """One line of a `Plot`. Those with a label are in its legend."""

    x: Sequence[float]
    y: Sequence[float]
    label: str = ""
    dashed: bool = False


@dataclass(frozen=True)
class Plot:
    """Lines, or one bar for each label in `bars`. The terminal leaves it out."""

    curves: Sequence[Curve] = ()
    bars: Mapping[str, float] | None = None
    x_label: str = ""
    y_label: str = ""
    log_x: bool = False
    log_y: bool = False
    caption: str = ""


Fragment = Heading | Paragraph | Equation | Table | Picture | Plot


def blocks(fragments: Iterable[Fragment]) -> Iterator[list[Any]]:
    """The fragments in lists: equations or pictures that follow one another share one, to be laid out together."""
    for kind, run in groupby(fragments, type):
        if kind in (Equation, Picture):
            yield list(run)
        else:
            yield from ([fragment] for fragment in run if not isinstance(fragment, Table) or fragment.rows)
