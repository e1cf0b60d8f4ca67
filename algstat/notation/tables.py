"""Tables and labelled lists in LaTeX, which stay within the line.

A long table comes in parts, between which a page or a column can break. The longtable package would refuse a paper in
two columns.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby
from operator import itemgetter

from .fragments import Inline, Math, Table
from .inline import Run, is_number, is_numeric, plain, runs, width
from .latex import shrunk
from .lines import NARROWEST, written

Cell = Sequence[Run]

# In ems: the line of the article class, that of a report, and the space between two columns.
_ARTICLE, _REPORT, _GAP = 34, 45, 1.2
_WIDEST_HANGING, _WIDEST_LABEL, _NARROWEST_WRAPPED = 9, 15, 9
_MOST_UNBROKEN_LINES = 20
_DECIMAL = re.compile(r"-?[0-9][0-9,]*(\.[0-9]+|)")
_FACT = r"\itshape "
_BACK_UP = r"\noalign{\vskip-\arraystretch\normalbaselineskip}"
_RULE = r"\hline\noalign{\smallskip}"


def labelled(items: Sequence[tuple[Cell, Cell]], font: str = "") -> str:
    """Each body beside its label or, where the two are too long for that, below it. A page can break within a body."""
    is_hanging = all(width(label) <= _WIDEST_HANGING for label, _ in items)
    beside = [
        is_hanging or (width(label) <= _WIDEST_LABEL and width(body) <= _REPORT - _WIDEST_LABEL)
        for label, body in items
    ]
    for index, (label, _) in enumerate(items):
        # What has no label goes on from the item above it.
        if not label and not is_hanging:
            beside[index] &= index > 0 and beside[index - 1]
    widest = max((label for (label, _), fits in zip(items, beside, strict=True) if fits), key=width, default=[])
    lines = [
        r"\begin{list}{}{\raggedright \parsep=0pt \itemsep=3pt \topsep=3pt",
        rf"  \settowidth{{\labelwidth}}{{{font}{written(widest, None)}}}\labelsep=1.5em",
        r"  \leftmargin=\dimexpr\labelwidth+\labelsep\relax}"
        if is_hanging
        else r"  \leftmargin=1.5em \itemindent=\labelwidth}",
    ]
    room = NARROWEST - 1.5 - width(widest) * is_hanging
    for (label, body), fits in zip(items, beside, strict=True):
        if fits:
            lines.append(rf"\item[{{{font}{written(label, None)}}}\hfill] {written(body, room)}")
        elif label:
            start = r"\item\hspace*{\dimexpr-\labelwidth-\labelsep\relax}"
            lines.append(rf"{start}{{{font}{written(label, room)}}}\\*{{}}{written(body, room)}")
        else:
            lines.append(rf"\item\hspace*{{-\labelwidth}}{written(body, room)}")
    return "\n".join([*lines, r"\end{list}"])


@dataclass(frozen=True)
class _Column:
    header: Cell
    cells: Sequence[Cell]
    is_numeric: bool
    natural: float

    @property
    def least(self) -> float:
        return min(self.natural, _NARROWEST_WRAPPED)


def table(fragment: Table) -> str:
    if fragment.is_facts:
        facts = [(runs(label), runs(value)) for label, value in fragment.rows]
        widest_label, widest_value = (max(map(width, side)) for side in zip(*facts, strict=True))
        # Long labels with short values read better as a table.
        if widest_label <= _WIDEST_LABEL or widest_value > _WIDEST_LABEL or len(facts) == 1:
            return labelled(facts, _FACT)
    columns = []
    for index, parts in enumerate(zip(*fragment.rows, strict=True)):
        header, numeric = runs(fragment.header[index]) if fragment.header else [], is_numeric(parts)
        cells = _aligned(parts) if numeric else list(map(runs, parts))
        columns.append(_Column(header, cells, numeric, max(1, *map(width, [header, *cells]))))
    return "\n\n".join(map(_grid, _panels(columns)))


def _aligned(parts: Sequence[Inline]) -> list[Cell]:
    """Numbers, padded on the right so that their decimal points line up."""
    decimals = [(is_number(part) or isinstance(part, str)) and _DECIMAL.fullmatch(plain(part)) for part in parts]
    longest = max((match[1] for match in decimals if match), key=len, default="")
    paddings = (longest[len(match[1]) :] if match else "" for match in decimals)
    return [
        runs((part, Math(rf"\phantom{{{padding}}}", "")) if padding else part)
        for part, padding in zip(parts, paddings, strict=True)
    ]


def _panels(columns: Sequence[_Column]) -> Iterator[list[_Column]]:
    """As many columns as fit in a line. Each further panel repeats the first."""
    panel = list(columns[:1])
    for column in columns[1:]:
        if sum(other.least + _GAP for other in [*panel, column]) > _REPORT:
            yield panel
            panel = [columns[0]]
        panel.append(column)
    yield panel


def _shares(columns: Sequence[_Column]) -> list[float]:
    """Each column's width in a report: narrow ones keep theirs, and the others share what is left."""
    left, shares = _REPORT - _GAP * (len(columns) - 1), {}
    order = sorted(range(len(columns)), key=lambda index: columns[index].natural)
    for done, index in enumerate(order):
        shares[index] = min(columns[index].natural * 1.05, left / (len(columns) - done))
        left -= shares[index]
    return [shares[index] for index in range(len(columns))]


def _grid(columns: Sequence[_Column]) -> str:
    rows = [[column.header for column in columns], *zip(*(column.cells for column in columns), strict=True)]
    if sum(column.natural + _GAP for column in columns) <= 1.1 * _REPORT:
        layout = "".join("r" if column.is_numeric else "l" for column in columns)
        lines, heights = [[written(cell, None) for cell in row] for row in rows], [1.0] * len(rows)
        # An unseen row of the widest cells gives all the parts the same columns.
        widest = (written(max(column.cells, key=width), None) for column in columns)
        gauge = [_row([rf"\hphantom{{{cell}}}" for cell in widest]) + _BACK_UP]
    else:
        shares = _shares(columns)
        heights = [max(1, *(width(cell) / share for cell, share in zip(row, shares, strict=True))) for row in rows]
        if max(heights) > _MOST_UNBROKEN_LINES:
            # No page can break within a row.
            return "\n".join(labelled(list(zip(rows[0], row, strict=True)), _FACT) for row in rows[1:])
        # In a line narrower than an article's, the whole table shrinks.
        spare = rf"(\ifdim\linewidth<{_ARTICLE}em {_ARTICLE}em\else\linewidth\fi-{2 * len(columns) - 2}\tabcolsep)"
        total = _REPORT - _GAP * (len(columns) - 1)
        layout = "".join(rf"p{{\dimexpr{spare}*{int(1000 * share / total)}/1000\relax}}" for share in shares)
        lines, gauge = [list(map(_wrapped, row, columns, shares)) for row in rows], []
    head, *body = map(_row, lines)
    top = [_RULE, head, r"\noalign{\smallskip}" + _RULE] if any(rows[0]) else [_RULE]
    parts = _in_parts(body, heights[1:])
    tables = (_tabular(layout, [*top, *gauge * (len(parts) > 1), *part]) for part in parts)
    return "\n".join([r"\begin{center}", "\\par\\smallskip\n".join(tables), r"\end{center}"])


def _row(cells: Sequence[str]) -> str:
    line = " & ".join(cells)
    # The end of the row above would take a leading [ or * as its own option.
    return r"\relax " * line.startswith(("[", "*")) + line + r"\tabularnewline"


def _in_parts(rows: Sequence[str], heights: Sequence[float]) -> list[list[str]]:
    """The rows in the fewest parts of about equal height that need no break."""
    height = sum(heights) / math.ceil(sum(heights) / _MOST_UNBROKEN_LINES)
    tops = accumulate(heights, initial=0)
    numbered = zip((int(top / height + 1e-9) for top in tops), rows, strict=False)
    return [[row for _, row in part] for _, part in groupby(numbered, itemgetter(0))]


def _tabular(layout: str, lines: Sequence[str]) -> str:
    start, end = rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}", r"\noalign{\smallskip}\hline\end{tabular}"
    return shrunk("\n".join([start, *lines, end]), height=True)


def _wrapped(cell: Cell, column: _Column, share: float) -> str:
    alignment = r"\raggedleft " if column.is_numeric else r"\raggedright "
    room = share * _ARTICLE / _REPORT
    if share >= column.natural:
        return alignment + (shrunk(written(cell, None)) if width(cell) > room / 1.2 else written(cell, None))
    return alignment + written(cell, room)
