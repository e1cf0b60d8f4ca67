"""Fragments for notebooks. Markdown is the one format whose mathematics both JupyterLab and VS Code typeset."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from . import plots
from .formulas import Formula, joined
from .fragments import Equation, Fragment, Heading, Inline, Paragraph, Picture, Plot, Table, blocks
from .inline import Run, equation_lines, is_numeric, math_width, runs
from .pictures import drawn

# MathJax breaks no formula, so a long one is cut into several of about this many ems.
_CHUNK = 14
_IN_MATH = {r"\|": r"\Vert ", "|": r"\vert ", "<": r"\lt ", ">": r"\gt ", "\n": " "}


def render(fragments: Iterable[Fragment]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks(fragments))))


def _entity(match: re.Match[str]) -> str:
    entity = f"&#{ord(match[0])};"
    # MathJax reads the finished page, where it pairs no delimiter with one in another element.
    return f"<span>{entity}</span>" if match[0] in "$\\" else entity


def text(literal: str) -> str:
    """Text in which nothing is markup, mathematics or a link."""
    marks = r"""[!"#$&*+/:<=>@\[\\\]^_`|~]|\.(?=\w)|^-|(?<=\d)[.)](?= |$)"""
    return re.sub(marks, _entity, re.sub(r"\s+", " ", literal))


def _chunks(formula: Formula) -> Iterator[str]:
    chunk, size = "", 0.0
    for term in formula:
        if size > _CHUNK:
            yield chunk
            # The empty group keeps the space after a leading operator.
            chunk, size = "{}", 0
        chunk += " " + "".join(term)
        size += sum(map(math_width, term))
    yield chunk


def _math(formula: Formula) -> str:
    safe = (re.sub(r"\\\||[|<>\n]", lambda sign: _IN_MATH[sign[0]], chunk).strip() for chunk in _chunks(formula))
    return " ".join(f"${chunk}$" for chunk in safe)


def _digits_as_text(run: Run) -> Run:
    """A bare decimal is better in the page's own font, where it can be copied."""
    is_decimal = not isinstance(run, str) and len(run) == 1 and re.fullmatch(r"-?[0-9][0-9.{,}]*", joined(run))
    return is_decimal[0].replace("{,}", ",").replace("-", "−") if is_decimal else run


def _line(parts: Sequence[Run]) -> str:
    merged = groupby(map(_digits_as_text, parts), lambda run: isinstance(run, str))
    parts = [run for is_text, group in merged for run in (["".join(map(str, group))] if is_text else group)]
    written = [text(run) if isinstance(run, str) else _math(run) for run in parts]
    for index, run in enumerate(parts):
        if isinstance(run, str) and len(parts) > 1:
            # VS Code takes a dollar sign that touches a letter or a digit for currency.
            ends = [r"^\w"] * (index > 0) + [r"\w$"] * (index < len(parts) - 1)
            written[index] = re.sub("|".join(ends), _entity, written[index])
    return "".join(written).strip()


def _inline(part: Inline) -> str:
    return _line(runs(part))


def image(svg: str, description: str) -> str:
    """Notebooks strip an svg element from Markdown, but keep an image."""
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}">'


def _grid(header: Sequence[str], alignments: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, alignments, *rows))


def _table(table: Table) -> str:
    columns = list(zip(*table.rows, strict=True))
    alignments = ["--:" if is_numeric(column) and not table.is_facts else ":--" for column in columns]
    header = list(map(_inline, table.header)) or [""] * len(columns)
    return _grid(header, alignments, (list(map(_inline, row)) for row in table.rows))


def _equations(equations: Sequence[Equation]) -> str:
    lines = equation_lines(equations)
    if not any(label for label, _ in lines):
        return "\n\n".join(f"&emsp; {_line(body)}" for _, body in lines)
    return _grid(("", ""), (":--", ":--"), ((f"{_line(label)}&emsp;", _line(body)) for label, body in lines))


def _pictures(pictures: Sequence[Picture]) -> str:
    shown = [(image(svg, "graph"), text(p.caption)) for p in pictures if (svg := drawn(p, p.graph.svg))]
    if len(shown) <= 1:
        return "\n\n".join(part for pair in shown for part in pair)
    images, captions = zip(*shown, strict=True)
    return _grid(captions, [":-:"] * len(images), [images])


def _block(block: Sequence[Fragment]) -> str:
    match first := block[0]:
        case Heading():
            return f"**{_inline(first.text)}**" if first.text.strip() else ""
        case Paragraph():
            return _inline(first.parts)
        case Table():
            return _table(first)
        case Plot():
            return f"{image(plots.svg(first), 'plot')}\n\n{text(first.caption)}".strip()
        case Equation():
            return _equations(block)  # type: ignore[arg-type]
        case Picture():
            return _pictures(block)  # type: ignore[arg-type]
