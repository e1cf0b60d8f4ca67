"""Whole LaTeX documents."""

import hashlib
import io
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from ..errors import AlgstatError, LimitError
from ..notation import markdown, terminal, typesetting
from ..notation.display import Displayed
from ..notation.files import write_bytes, write_text
from ..notation.fragments import Fragment, Heading, Paragraph
from ..notation.latex import shrunk, stand_ins, with_stand_ins
from ..notation.lines import written
from ..progress import progress
from .contents import fragments_of, is_from
from .engine import compile_pdf, find_engine

MAX_NESTED_LISTS = 20

_PREAMBLE = rf"""\documentclass[a4paper]{{article}}
\usepackage[margin=25mm]{{geometry}}
\usepackage{{iftex}}
\ifPDFTeX
  \usepackage[T1]{{fontenc}}
  \IfFileExists{{lmodern.sty}}{{\usepackage{{lmodern}}}}{{}}
\fi
\usepackage{{{",".join(typesetting.PACKAGES)}}}
\setlength{{\parskip}}{{0.5em plus 0.2em}}
{typesetting.LOOSE}
"""


@dataclass(frozen=True, repr=False)
class Report:
    """A LaTeX document, made by `report`. Its things are typeset when it is saved or shown."""

    things: tuple[Any, ...]
    title: str = ""
    author: str = ""
    font: str | None = None

    def latex(self) -> str:
        """The source of the whole document. It includes each matplotlib figure from a file that `save` writes."""
        return self._typeset()[0]

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the source to a `.tex` file, or have TeX make a `.pdf`. A save that fails leaves the old file whole.

        Beside a `.tex` file go its matplotlib figures, as PDF files that are named after their content.
        """
        suffix = Path(path).suffix.lower() if isinstance(path, str | os.PathLike) else None
        if suffix == ".pdf":
            return write_bytes(path, compile_pdf(find_engine(with_font=bool(self.font)), *self._typeset())[0])
        if suffix != ".tex":
            raise AlgstatError(f"A report is saved to a path that ends in .tex or .pdf, not to {path}.")
        source, figures = self._typeset()
        for name, content in figures.items():
            write_bytes(Path(path).with_name(name), content)
        return write_text(path, source)

    def _typeset(self) -> tuple[str, dict[str, bytes]]:
        parts, figures = [], {}
        if self.title or self.author:
            title, author = (written([words], 12) for words in (self.title, self.author))
            parts.append(
                f"\\begin{{center}}\n{{\\LARGE {title}\\par}}\\bigskip\n{{\\large {author}\\par}}\n\\end{{center}}"
            )
        pairs = list(pairwise(["", *self.things]))
        for before, thing in progress(pairs, "report", unit="part"):
            if is_from("matplotlib", thing):
                content = _saved(thing, "pdf", {"CreationDate": None})
                name = f"figure-{hashlib.sha256(content).hexdigest()[:10]}.pdf"
                figures[name] = content
                parts.append(typesetting.centred(shrunk(rf"\includegraphics{{{name}}}", height=True)))
            else:
                fragments = list(progress(fragments_of(thing, brief=False), "describing", unit=" lines"))
                # A result with no heading of its own would seem to belong to the one before it.
                if isinstance(thing, Displayed) and isinstance(before, Displayed) and fragments:
                    fragments[:0] = [Heading(type(thing).__name__)] * (not isinstance(fragments[0], Heading))
                level = "section" if isinstance(thing, Heading) else "subsection*"
                parts.append(typesetting.render(fragments, first_heading=level))
        # TeX makes no PDF of a document with nothing in it.
        body = "\n\n".join(filter(None, parts)) or r"\null"
        font = rf"\ifPDFTeX\else\usepackage{{fontspec}}\setmainfont{{{self.font}}}\fi" if self.font else ""
        start = [_PREAMBLE + font, r"\begin{document}", *_missing_from_font(body)]
        return "\n".join([*start, "", with_stand_ins(body), "", r"\end{document}", ""]), figures

    def _opening(self) -> list[Fragment]:
        return [Heading(self.title or "Report"), *[Paragraph(self.author)] * bool(self.author)]

    def __repr__(self) -> str:
        parts = (
            "(a figure)" if is_from("matplotlib", t) else terminal.render(fragments_of(t, True)) for t in self.things
        )
        return "\n\n".join([terminal.render(self._opening()), *parts])

    def _repr_markdown_(self) -> str:
        parts = (
            markdown.image(_saved(thing, "svg", {"Date": None}).decode(), "figure")
            if is_from("matplotlib", thing)
            else markdown.render(fragments_of(thing, brief=True))
            for thing in self.things
        )
        return "\n\n".join([markdown.render(self._opening()), *parts])


def _missing_from_font(body: str) -> Iterator[str]:
    """XeTeX and LuaTeX would leave a gap for a character that the font lacks."""
    for character, shown in stand_ins(body).items():
        code = f'"{ord(character):X}'
        definition = rf"\catcode{code}=\active \protected\def {character}{{{shown}}}"
        yield rf"\ifdefined\Uchar\iffontchar\font{code} \else{definition}\fi\fi"


def _saved(figure: Any, format: str, metadata: dict[str, None]) -> bytes:
    import matplotlib

    content = io.BytesIO()
    try:
        # Publishers refuse the Type 3 fonts that matplotlib embeds by default.
        with matplotlib.rc_context({"pdf.fonttype": 42}):
            figure.savefig(content, format=format, dpi=300, bbox_inches="tight", metadata=metadata)
    except (ValueError, RuntimeError) as error:
        raise AlgstatError(f"matplotlib cannot draw a figure of the report: {error}") from None
    return content.getvalue()


def _flattened(things: Iterable[Any], depth: int = 0) -> Iterator[Any]:
    """The things in order, with lists opened, and axes replaced by their figure."""
    if depth > MAX_NESTED_LISTS:
        raise LimitError(f"The lists in a report are nested more than {MAX_NESTED_LISTS} deep.")
    for thing in things:
        if isinstance(thing, Report):
            yield from thing.things
        elif is_from("matplotlib", thing) and hasattr(thing, "figure"):
            yield thing.figure.figure
        elif getattr(thing, "dtype", None) == "O" and is_from("matplotlib", next(getattr(thing, "flat", iter(())), 0)):
            yield from _flattened(thing.flat, depth + 1)
        elif isinstance(thing, list | tuple | Iterator) and not hasattr(thing, "fragments"):
            yield from _flattened(thing, depth + 1)
        else:
            fragments_of(thing, brief=False)
            yield thing


def report(*things: Any, title: str = "", author: str = "", font: str | None = None) -> Report:
    r"""A LaTeX document that shows the things in order.

    A thing is any model or result, a graph, independences, a SymPy expression, a DataFrame, an array, a mapping,
    matplotlib axes or a figure, text, a `Heading`, or a list of these. Text is never read as LaTeX.
    `font` names an installed font for the text, for scripts that pdflatex lacks; it needs lualatex or xelatex.

    >>> from algstat import gaussian
    >>> document = report("100% of the constraints.", gaussian("1 -> 2 <- 3").constraints())
    >>> print(document.latex())
    \documentclass[a4paper]{article}
    ...
    \noindent 100\% of the constraints.
    ...
    \item[{$1 \mathrel{\perp\!\!\!\perp} 3$}\hfill] $\rho_{13} = 0$
    ...
    """
    if font is not None and not (isinstance(font, str) and re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9 .-]*", font)):
        raise AlgstatError(f"font must be the name of an installed font, such as 'DejaVu Serif', not {font!r:.60}.")
    kept: list[Any] = []
    for thing in _flattened(things):
        # Several axes of one figure stand for it once.
        if not (is_from("matplotlib", thing) and kept and kept[-1] is thing):
            kept.append(thing)
    return Report(tuple(kept), str(title), str(author), font)
