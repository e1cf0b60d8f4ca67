"""What each kind of thing puts into a report."""

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from numbers import Real
from typing import Any

import numpy as np
import sympy

from ..answers import Answer, Evidence, Undecided
from ..errors import AlgstatError, LimitError
from ..graphs import Graph, Independence, Independences
from ..notation.display import Displayed
from ..notation.formulas import LARGEST_MATRIX
from ..notation.fragments import Fragment, Heading, Inline, Paragraph, Picture, Table

MAX_TABLE_CELLS = 200_000
_ROWS_ON_SCREEN = 20
_INLINE = Independence | Answer | Evidence | Undecided | Real | sympy.Basic | sympy.MatrixBase | Set


def is_from(package: str, thing: object) -> bool:
    """Whether the thing's class, or a base of it, belongs to a package that need not be imported to ask."""
    return any(base.__module__.partition(".")[0] == package for base in type(thing).__mro__)


def fragments_of(thing: Any, brief: bool) -> Iterable[Fragment]:
    """The description of a thing. The kind is checked at once, and the work is done when the result is iterated."""
    if isinstance(thing, Displayed):
        return thing.fragments(brief)
    if isinstance(thing, Heading):
        return [Heading(str(thing.text))]
    if isinstance(thing, str):
        return map(Paragraph, filter(str.strip, re.split(r"\n\s*\n", thing)))
    if isinstance(thing, Graph):
        return _graph(thing, brief)
    if isinstance(thing, Independences):
        return _cut([(statement,) for statement in thing], (), brief) if thing else [Paragraph("No independence.")]
    if isinstance(thing, sympy.MatrixBase) and max(thing.shape) > LARGEST_MATRIX:
        return _cut(_sized(np.array(thing)).tolist(), (), brief)
    if isinstance(thing, _INLINE):
        return [Paragraph(thing)]
    if is_from("pandas", thing) and hasattr(thing, "to_dict"):
        return _frame(_sized(thing.to_frame(thing.name or "") if thing.ndim == 1 else thing), brief)
    if isinstance(thing, Mapping):
        return _cut([(key, _cell(value)) for key, value in thing.items()], (), brief)
    if isinstance(thing, np.ndarray) and thing.ndim <= 2:
        return _cut([list(map(_cell, row)) for row in np.atleast_2d(_sized(thing)).tolist()], (), brief)
    raise AlgstatError(
        f"A report cannot hold {'None' if thing is None else f'a {type(thing).__name__}'}. It takes models, results, "
        "graphs, independences, SymPy expressions, tables, matplotlib axes and text."
    )


def _sized(table: Any) -> Any:
    if table.size > MAX_TABLE_CELLS:
        raise LimitError(f"A table in a report has at most {MAX_TABLE_CELLS:,} cells, and this has {table.size:,}.")
    return table


def _cut(rows: list[Any], header: Any, brief: bool) -> Iterator[Fragment]:
    shown = rows[:_ROWS_ON_SCREEN] if brief else rows
    yield Table(shown, header) if rows and rows[0] else Paragraph("An empty table.")
    if len(shown) < len(rows):
        yield Paragraph(f"... and {len(rows) - len(shown):,} more rows.")


def _graph(graph: Graph, brief: bool) -> Iterator[Fragment]:
    notes = ["Dashed nodes are latent."] * bool(graph.latent) + ["Grey nodes are selected on."] * bool(graph.selection)
    if brief:
        yield Paragraph(repr(graph))
    yield Picture(graph, caption=" ".join(notes))


def _cell(value: Any) -> Inline:
    if value is None or (isinstance(value, float) and np.isnan(value)):
        return "–"
    return list(value) if isinstance(value, tuple) else value


def _frame(frame: Any, brief: bool) -> Iterator[Fragment]:
    """A DataFrame, with its index unless that is unnamed and only counts the rows."""
    index = frame.index
    is_counter = index.names == [None] and index.tolist() == list(range(len(index)))
    labels = [] if is_counter else [index.get_level_values(level) for level in range(index.nlevels)]
    columns = [*labels, *(frame.iloc[:, position] for position in range(frame.shape[1]))]
    header = [*("" if label.name is None else label.name for label in labels), *map(_cell, frame.columns)]
    cells = [[_cell(None if gap else value) for value, gap in zip(c.tolist(), c.isna(), strict=True)] for c in columns]
    yield from _cut(list(zip(*cells, strict=True)), header, brief)
