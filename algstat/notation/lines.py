"""Runs of text and mathematics as LaTeX that TeX can break into lines of a given width.

Widths are estimated only to choose where TeX gets a chance to break or to shrink. TeX itself measures, so a line fits
whatever the font.
"""

import re
from collections.abc import Iterable

from . import latex
from .formulas import Formula, joined
from .inline import Run, math_width, text_width

# The narrowest line, in ems, that fragments are made for: a column of a two-column paper.
NARROWEST = 22
# What is estimated at less than this share of a line surely fits in it.
_SAFE_SHARE = 0.55
# TeX holds a whole paragraph in a memory of fixed size.
_TERMS_IN_PARAGRAPH = 1000
_WORDS_IN_LINE = 18
_SELDOM_BROKEN = 25
_TIMES = r"\discretionary{}{\hbox{${}\times{}$}}{}"
_OPERATOR = re.compile(r"(?:[-+=]|\\propto|\\mid) ")


def _text(literal: str, safe: float) -> str:
    def word(letters: str) -> str:
        if text_width(letters) <= safe:
            return latex.text(letters)
        step = max(int(safe), 2)
        pieces = re.findall(rf"[^-_/.]{{0,{step - 1}}}.", letters)
        # A break after punctuation costs less than one between letters.
        breaks = [r"\penalty50 " if piece[-1] in "-_/." else r"\penalty300 " for piece in pieces[:-1]]
        return "".join(latex.text(piece) + after for piece, after in zip(pieces, [*breaks, ""], strict=True))

    # TeX reads no line of more than 200,000 bytes, and people none of more than a few hundred.
    words = map(word, re.split(r"\s+", literal))
    return "".join(("\n" if index % _WORDS_IN_LINE == 0 else " ") * bool(index) + w for index, w in enumerate(words))


def _term(factors: list[str], safe: float) -> str:
    if sum(map(math_width, factors)) <= safe:
        return "".join(factors)
    # With no sign before it, the rest of a product would read as a new equation.
    breaks = [_TIMES if f.endswith(" ") and not f.endswith(r"\cdot ") else r"\penalty100 " for f in factors[:-1]]
    pieces = (_factor(factor) if math_width(factor) > safe else factor for factor in factors)
    return "".join(piece + after for piece, after in zip(pieces, [*breaks, ""], strict=True))


def _factor(factor: str) -> str:
    """A factor that may be wider than a line. Its operator stays outside the box, to keep its spacing."""
    operator = match[0] if (match := _OPERATOR.match(factor)) else ""
    return operator + latex.shrunk(f"${factor.removeprefix(operator)}$", r"\dimexpr\linewidth-3.5em\relax")


def _math(formula: Formula, safe: float) -> str:
    size = sum(math_width(factor) for term in formula for factor in term)
    if size <= safe:
        return f"${joined(formula)}$"
    terms = [_term(term, safe) for term in formula]
    for index, term in enumerate(terms[1:], 1):
        # TeX breaks after an operator by itself, which does for a formula that seldom needs it, and for a last "= 0".
        is_tied = term == "= 0" or (size <= _SELDOM_BROKEN and _OPERATOR.match(term))
        is_new = index % _TERMS_IN_PARAGRAPH == 0
        terms[index] = (r"$\par\noindent${}" if is_new else " " if is_tied else "\n\\allowbreak ") + term
    return f"${''.join(terms)}$"


def written(runs: Iterable[Run], room: float | None = NARROWEST) -> str:
    """LaTeX for text mode, for lines of `room` ems; with None, for one line of any length."""
    safe = float("inf") if room is None else room * _SAFE_SHARE
    return "".join(_text(run, safe) if isinstance(run, str) else _math(run, safe) for run in runs).strip()
