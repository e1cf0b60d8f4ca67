"""Fragments as LaTeX for text mode. It defines no macros, so it can be pasted into any document."""

from collections.abc import Iterable, Sequence

from . import plots
from .fragments import Equation, Fragment, Heading, Paragraph, Picture, Plot, Table, blocks
from .inline import equation_lines, plain, runs
from .latex import shrunk, with_stand_ins
from .lines import written
from .pictures import drawn
from .tables import labelled, table

PACKAGES = ("amsmath", "amssymb", "tikz")
# Loose lines are better than one that runs into the margin.
LOOSE = r"\tolerance=2000 \emergencystretch=0.5\linewidth"
# No page breaks after a line that leads into what follows.
_STAY = r"\par\nobreak\csname @afterheading\endcsname"
_MOST_NODES_SIDE_BY_SIDE = 14


def render(fragments: Iterable[Fragment], *, first_heading: str = "subsubsection*") -> str:
    """If the fragments start with a heading, that is set by the command `first_heading`."""
    parts = []
    for index, block in enumerate(blocks(fragments)):
        match first := block[0]:
            case Heading():
                command = "subsubsection*" if index else first_heading
                parts.append(rf"\{command}{{\raggedright {written(runs(first.text), 12)}}}")
            case Paragraph():
                parts.append(r"\noindent " + written(runs(first.parts)) + _STAY * plain(first.parts[-1:]).endswith(":"))
            case Table():
                parts.append(table(first))
            case Plot():
                parts.append(centred(shrunk(plots.tikz(first)), first.caption))
            case Equation():
                parts.append(labelled(equation_lines(block)))
            case Picture():
                parts.append(_pictures(block))
    return "\n\n".join(parts)


def standalone(fragments: Iterable[Fragment]) -> str:
    """The fragments in a group of their own, after a comment that names the packages that they need."""
    needs = rf"% Needs \usepackage[T1]{{fontenc}} and \usepackage{{{','.join(PACKAGES)}}}."
    return "\n".join([needs, rf"\begingroup{LOOSE}", with_stand_ins(render(fragments)), r"\par\endgroup"])


def _captioned(box: str, caption: str) -> str:
    return box + (f"\\par\\nopagebreak\\smallskip\n{{\\small {written(runs(caption), 12)}\\par}}" if caption else "")


def centred(box: str, caption: str = "") -> str:
    return f"\\begin{{center}}\n{_captioned(box, caption)}\n\\end{{center}}"


def _picture(picture: Picture) -> str:
    graph = picture.graph
    return drawn(picture, graph.tikz) or f"A graph with {len(graph.nodes):,} nodes and {len(graph.edges):,} edges."


def _pictures(pictures: Sequence[Picture]) -> str:
    if len(pictures) == 1 or any(len(picture.graph.nodes) > _MOST_NODES_SIDE_BY_SIDE for picture in pictures):
        return "\n".join(centred(_picture(picture), picture.caption) for picture in pictures)
    panels = [
        f"\\begin{{minipage}}[t]{{0.47\\linewidth}}\\centering\n{_captioned(_picture(p), p.caption)}\n\\end{{minipage}}"
        for p in pictures
    ]
    return "\n".join(centred("\\hfil\n".join(panels[i : i + 2])) for i in range(0, len(panels), 2))
