"""The inline parts of fragments, as plain text or as runs of text and mathematics."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from fractions import Fraction
from functools import lru_cache
from numbers import Real

import sympy

from ..progress import progress
from .formulas import RELATIONS, Formula, enclosed, joined, latex_formula, plain_formula
from .fragments import Equation, Inline, Math
from .latex import is_foreign, math_name
from .numerals import latex_digits, latex_number, plain_number

# Literal text, or LaTeX for math mode.
Run = str | Formula

# In ems. A longer name of a quantity could not be set on a line, and only repeats the label.
_WIDEST_NAME = 30
_FEWEST_RUN_IN, _WIDEST_RUN_IN = 4, 11
_SET_AT_ONCE = 2_000
_LONG_NUMBER = 10**30
_NUMERAL = re.compile(r"-?[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?(?:e[-+][0-9]{1,3})?")
_SYMPY = sympy.Basic | sympy.MatrixBase | sympy.NDimArray
_SIGNS = {
    "->": "→", "<-": "←", "<->": "↔", "--": "—", "_||_": "⫫", "<=": "≤", ">=": "≥", "!=": "≠",
    "o->": "o→", "<-o": "←o", "o-o": "o—o", "o--": "o—", "--o": "—o",
}  # fmt: skip
_SIGN = re.compile(f"(?<= )(?:{'|'.join(map(re.escape, _SIGNS))})(?= )")
_SCIENTIFIC = re.compile(r"(?<= )([0-9](?:\.[0-9]+)?e[-+][0-9]{2,3})(?!\w)")
_LINE = r"\mathrel{\rule[0.5ex]{0.9em}{0.4pt}}"
_ARROWS = {
    "->": r"\rightarrow", "<->": r"\leftrightarrow", "--": _LINE, "o->": r"\mathrel{{\circ}\!{\rightarrow}}",
    "o-o": r"\mathrel{{\circ}\!{-}\!{\circ}}", "o--": r"\mathrel{{\circ}\!{-}}",
}  # fmt: skip
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)
_OPENING, _CLOSING = {"{", r"\left", r"\begin"}, {"}", r"\right", r"\end"}
_OPERATORS = {"+", "-", "=", r"\mid", r"\mathrel", *RELATIONS.values()}
_JOINING = {sign: sign for sign in "+-="} | RELATIONS


def is_number(part: Inline) -> bool:
    return isinstance(part, Real | sympy.Number) and not isinstance(part, bool)


def is_numeric(column: Iterable[Inline]) -> bool:
    """Whether most of a column is numbers, even those that are already written out."""
    kinds = [is_number(part) or (isinstance(part, str) and bool(_NUMERAL.fullmatch(part))) for part in column]
    return 2 * sum(kinds) > len(kinds)


def _spelled_out(part: Inline) -> Inline:
    """A collection as a tuple of parts, and any other part as it is."""
    if isinstance(part, dict):
        items: Iterable[Inline] = ((key, " = ", value) for key, value in part.items())
    elif isinstance(part, Set):
        items = sorted(part, key=plain)
    elif isinstance(part, list):
        items = part
    else:
        return part
    listed = tuple(piece for item in items for piece in (", ", item))[1:]
    return ("{", listed, "}") if isinstance(part, Set) else listed


def plain(part: Inline) -> str:
    part = _spelled_out(part)
    if isinstance(part, tuple):
        return "".join(map(plain, part))
    if isinstance(part, _SYMPY):
        return joined(plain_formula(part))
    if is_number(part):
        return plain_number(part)
    return part.plain if isinstance(part, Math) else str(part)


def _split(latex: str) -> Formula:
    """LaTeX, cut where it is outside all groups: before an operator and after a comma, or else at a space."""
    formula, depth, previous = [[""]], 0, ""
    for token in _TOKEN.findall(latex.strip()):
        if depth == 0 and previous == " " and token not in "^_ ":
            last = formula[-1][-1].rstrip()
            if token in _OPERATORS or last.endswith((",", ";")):
                formula[-1][-1] = last
                formula.append([""])
            elif last.endswith(("}", ")")) and token != "{":
                formula[-1][-1:] = last, " "
        formula[-1][-1] += token
        depth += (token in _OPENING) - (token in _CLOSING)
        previous = token
    return formula


def _edges(graph: Inline) -> Formula:
    met = {node for u, _, v in graph.edges for node in (u, v)}
    terms = [[math_name(u), " " + _ARROWS[arrow], " " + math_name(v)] for u, arrow, v in graph.edges]
    terms += [[math_name(node)] for node in graph.nodes if node not in met]
    for term in terms[:-1]:
        term[-1] += r",\;"
    return terms or [[r"\emptyset"]]


def _runs(part: Inline) -> Iterator[Run]:
    part = _spelled_out(part)
    if isinstance(part, tuple):
        for piece in part:
            yield from _runs(piece)
    elif isinstance(part, _SYMPY):
        yield latex_formula(part)
    elif is_number(part):
        is_long = isinstance(part, int | Fraction) and max(abs(part.numerator), part.denominator) >= _LONG_NUMBER
        yield latex_formula(sympy.Rational(part.numerator, part.denominator)) if is_long else [[latex_number(part)]]
    elif isinstance(part, str) and _NUMERAL.fullmatch(part) and not part.isdigit():
        yield [[latex_digits(part)]]
    elif isinstance(part, Math):
        yield _split(part.latex)
    elif hasattr(part, "tikz"):
        yield _edges(part)
    elif hasattr(part, "statements") and not hasattr(part, "fragments"):
        yield from _runs(tuple(piece for statement in part.statements for piece in ("; ", statement))[1:])
    elif hasattr(part, "latex") and not hasattr(part, "fragments"):
        yield _split(part._latex() if hasattr(part, "_latex") else part.latex())
    else:
        pieces = _SCIENTIFIC.split(_SIGN.sub(lambda sign: _SIGNS[sign[0]], str(part)))
        yield from ([[latex_digits(piece)]] if index % 2 else piece for index, piece in enumerate(pieces))


def runs(part: Inline) -> list[Run]:
    """Text and mathematics in turn. An operator that is all the text between two formulas joins them."""
    merged: list[Run] = []
    for run in filter(None, _runs(part)):
        if merged and isinstance(run, str) and isinstance(merged[-1], str):
            merged[-1] += run
        elif isinstance(run, str) or not merged:
            merged.append(run)
        elif not isinstance(merged[-1], str):
            merged[-1] += run
        elif len(merged) > 1 and (operator := _JOINING.get(merged[-1].strip())):
            merged[-2:] = [merged[-2] + enclosed(run, operator + " ")]  # type: ignore[operator]
        else:
            merged.append(run)
    return merged


def _equation_runs(equation: Equation) -> list[Run]:
    sign = RELATIONS.get(equation.relation, equation.relation)
    relation = Math(sign, "") if sign in _OPERATORS | {"<", ">"} else f" {equation.relation} "
    is_named = equation.multiple_of is not None and width(runs(equation.multiple_of)) <= _WIDEST_NAME
    name = (equation.multiple_of, " ∝ ") if is_named else ()
    left, right = runs((*name, equation.left)), runs(equation.right)
    if isinstance(relation, Math) and left and right and isinstance(left[-1], list) and isinstance(right[0], list):
        return [*left[:-1], left[-1] + enclosed(right[0], sign + " "), *right[1:]]
    return runs((*name, equation.left, " ", relation, " ", equation.right))


def equation_lines(equations: Sequence[Equation]) -> list[tuple[list[Run], list[Run]]]:
    """Each label and its equation. Several short equations with no label share one line."""
    counted = progress(equations, "typesetting", unit=" equations") if len(equations) > _SET_AT_ONCE else equations
    lines = [([] if e.label is None else runs(e.label), _equation_runs(e)) for e in counted]
    if len(lines) < _FEWEST_RUN_IN or any(label or width(body) > _WIDEST_RUN_IN for label, body in lines):
        return lines
    return [([], [run for _, body in lines for run in (", ", *body)][1:])]


_SPACED = re.compile(r"[-+=<>]|\\(?:mid|mathrel|propto|times|[lg]eq|\w+arrow)")
_UNSEEN = re.compile(
    r"\\(?:math[a-z]+|phantom|text|textit|left|right|begin\{\w+\}(?:\{c+\})?|end\{\w+\})(?![A-Za-z])|\\[,;!]"
)


@lru_cache(maxsize=2**16)
def math_width(latex: str) -> float:
    """About how many ems a piece of mathematics takes."""
    if r"\\" in latex:
        return max(math_width(row) + row.count("&") for row in latex.split(r"\\"))
    bare = re.sub(r"[{}^_ ]", "", re.sub(r"\\(?:[A-Za-z]+|.)", "a", _UNSEEN.sub(" ", latex)))
    return text_width(bare) * (0.85 if "_{" in latex else 1) + 0.6 * len(_SPACED.findall(latex))


@lru_cache(maxsize=4096)
def _ems(character: str) -> float:
    if is_foreign(character):
        # It may be shown as its code point.
        return 4.0
    return 0.33 if character in " .,:;il()" else 0.53 if "a" <= character <= "z" or character.isdigit() else 0.8


def text_width(text: str) -> float:
    """About how many ems text takes. No character is twice as wide as it is counted."""
    return sum(map(_ems, text))


def width(parts: Iterable[Run]) -> float:
    return sum(
        text_width(run) if isinstance(run, str) else sum(math_width(piece) for term in run for piece in term)
        for run in parts
    )
