"""SymPy expressions in writing: lowest degree first, and in pieces between which a line may break."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

import sympy
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter, greek_letters_set

from .latex import math_name
from .numerals import digits, figures, latex_digits
from .symbols import Coordinate, rho
from .terms import Term, terms_in_order

# Terms, each a list of factors. A line breaks between terms if it can, and between factors if it must.
# A factor ends with a space exactly where it multiplies the next.
Formula = list[list[str]]

LARGEST_MATRIX = 6
_LONGEST_FRACTION = 6
_FIGURES = 12
_DIGITS_IN_PIECE = 20
_LETTERS_ACROSS_MATRIX = 130

RELATIONS = {
    "==": "=", "!=": r"\neq", ">=": r"\geq", "<=": r"\leq", "≥": r"\geq", "≤": r"\leq", "≠": r"\neq", "~": r"\sim",
    "≈": r"\approx", "∈": r"\in", "in": r"\in", "≡": r"\equiv", "->": r"\to", "→": r"\to", "∝": r"\propto",
}  # fmt: skip
_GREEK = greek_letters_set - {"lamda", "omicron"} | {"lambda"}
_GREEK |= {"Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Phi", "Psi", "Omega"}
_NUMERAL = re.compile(r"\{?[0-9]|\\frac\{[0-9]+\}")
_OPERATOR_IN_NAME = re.compile(r"[-+*/^]")
_WORD = re.compile(r"\{?\\(?:math|text)it\{")
_INDEXED = re.compile(r"\\?([A-Za-z]+)(?:_?([0-9]+)|_([A-Za-z0-9]+)|_\{([A-Za-z0-9,]+)\})?")


def joined(formula: Formula) -> str:
    return " ".join(map("".join, formula))


@lru_cache(maxsize=2**16)
def _symbol(symbol: sympy.Symbol) -> str:
    """Names such as theta1 and x_{12} are set as mathematics, and any other as text."""
    if isinstance(symbol, Coordinate):
        return symbol._latex(None)
    if match := _INDEXED.fullmatch(symbol.name):
        stem, index = match[1], match[2] or match[3] or match[4]
        if stem in _GREEK or (len(stem) == 1 and symbol.name[0] != "\\"):
            return "\\" * (stem in _GREEK) + stem + (f"_{{{index}}}" if index else "")
    return math_name(symbol.name)


class _SafePrinter(LatexPrinter):
    """SymPy's printer, for what is not a rational function. Its own would copy users' names in as commands."""

    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:
        return _symbol(sympy.Symbol(symbol.name) if not isinstance(symbol, sympy.Symbol) else symbol)

    _print_Dummy = _print_RandomSymbol = _print_Symbol

    def _print_Function(self, call: sympy.Function, exp: str | None = None) -> str:
        if not isinstance(call, AppliedUndef):
            return super()._print_Function(call, exp)
        power = "" if exp is None else f"^{{{exp}}}"
        return f"{math_name(call.name)}({', '.join(map(self._print, call.args))}){power}"


def _digits(whole: int) -> list[str]:
    """An integer, in pieces."""
    if whole < 10**_DIGITS_IN_PIECE:
        return [str(whole)]
    return re.findall(f".{{1,{_DIGITS_IN_PIECE}}}", digits(whole))


def _spliced(formulas: Iterable[Formula], glue: Callable[[str, str], str]) -> Formula:
    """The formulas in one term. `glue` gives what goes between the end of one and the start of the next."""
    whole: Formula = []
    for first, *rest in formulas:
        if whole:
            whole[-1][-1] += glue(whole[-1][-1], first[0])
            whole[-1] += first
        else:
            whole.append(first)
        whole += rest
    return whole


def enclosed(formula: Formula, before: str, after: str = "") -> Formula:
    formula[0][0] = before + formula[0][0]
    formula[-1][-1] += after
    return formula


class _Plain:
    """Python's notation. SymPy's own printers take ten times as long, mostly to sort the terms."""

    def __call__(self, expression: Any) -> Formula:
        if isinstance(expression, sympy.Symbol):
            return [[self.symbol(expression)]]
        if isinstance(expression, sympy.Poly):
            expression = expression.as_expr()
        if getattr(expression, "is_Matrix", False) or not isinstance(expression, sympy.Basic):
            return self.other(expression)
        if expression.is_Relational:
            return self(expression.lhs) + enclosed(self(expression.rhs), self.relation(expression.rel_op) + " ")
        if not isinstance(expression, sympy.Expr):
            return self.other(expression)
        formula: Formula = []
        for term in terms_in_order(expression):
            negative = term.coefficient.p < 0 if term.coefficient.is_Rational else term.coefficient.is_negative
            sign = ("- " if negative else "+ ") if formula else "-" * bool(negative)
            formula += enclosed(self.product(term), sign)
        return formula

    def product(self, term: Term) -> Formula:
        """The term without its sign."""
        above, below = [], []
        for factor in term.factors:
            if factor.is_Pow and factor.exp.is_Rational and factor.exp.p < 0:
                below.append(self.factor(sympy.Pow(factor.base, -factor.exp)))
            else:
                above.append(self.factor(factor))
        size = term.coefficient
        top = _digits(abs(size.p)) if size.is_Rational else [self.decimal(abs(size))]
        if top != ["1"] or not above:
            above.insert(0, [top])
        if size.is_Rational and size.q != 1:
            below.insert(0, [_digits(size.q)])
        return self.quotient(above, below) if below else _spliced(above, self.times)

    def quotient(self, above: list[Formula], below: list[Formula]) -> Formula:
        divisor = _spliced(below, self.times)
        sides = _spliced(above, self.times), enclosed(divisor, "(", ")") if len(below) > 1 else divisor
        return _spliced(sides, lambda *_: "/")

    def factor(self, factor: sympy.Expr) -> Formula:
        if factor.is_Symbol:
            # A name such as "a - b" must not come apart in a product.
            is_loose = not isinstance(factor, Coordinate) and _OPERATOR_IN_NAME.search(factor.name)
            return [[f"({self.symbol(factor)})" if is_loose else self.symbol(factor)]]
        if factor.is_AlgebraicNumber:
            return self.factor(factor.as_expr())
        if factor.is_Add or factor.is_Mul or factor.is_Rational:
            return enclosed(self(factor), "(", ")")
        if factor.is_Pow and factor.exp.is_Integer and (factor.base.is_Symbol or factor.base.is_Add):
            return enclosed(self.factor(factor.base), "", self.power(factor.exp.p))
        if isinstance(factor, sympy.Mod | sympy.Sum | sympy.Product | sympy.Integral):
            return enclosed(self.other(factor), "(", ")")
        return self.other(factor)

    def times(self, before: str, after: str) -> str:
        return "*"

    def symbol(self, symbol: sympy.Symbol) -> str:
        return symbol.name

    def decimal(self, value: sympy.Float) -> str:
        return figures(value, _FIGURES)

    def power(self, exponent: int) -> str:
        return f"**{exponent}"

    def relation(self, operator: str) -> str:
        return "=" if operator == "==" else operator

    def other(self, expression: Any) -> Formula:
        if isinstance(expression, sympy.Determinant) and isinstance(expression.arg, sympy.MatrixBase):
            return enclosed(self.other(expression.arg), "det(", ")")
        if isinstance(expression, sympy.MatrixBase):
            rows = (", ".join(joined(self(entry)) for entry in row) for row in expression.tolist())
            return [[f"[{', '.join(f'[{row}]' for row in rows)}]"]]
        return [[str(expression)]]


class _Latex(_Plain):
    def times(self, before: str, after: str) -> str:
        """Side by side, two numbers would read as one, and so would two words."""
        if _NUMERAL.match(after):
            return r" \cdot "
        return r"\, " if _WORD.match(after) or _WORD.match(before) else " "

    def quotient(self, above: list[Formula], below: list[Formula]) -> Formula:
        if sum(len(term) for formula in above + below for term in formula) > _LONGEST_FRACTION:
            return super().quotient(above, below)
        top, bottom = (_unbracketed(side, self.times) for side in (above, below))
        if top.isdigit() and bottom.isdigit():
            return super().quotient(above, below)
        return [[rf"\frac{{{top}}}{{{bottom}}}"]]

    def product(self, term: Term) -> Formula:
        size = term.coefficient
        if not (size.is_Rational and size.q != 1 and term.factors) or max(abs(size.p), size.q) > 10**_DIGITS_IN_PIECE:
            return super().product(term)
        term.coefficient = sympy.S.One
        return _spliced([[[rf"\tfrac{{{abs(size.p)}}}{{{size.q}}}"]], super().product(term)], self.times)

    def symbol(self, symbol: sympy.Symbol) -> str:
        return _symbol(symbol)

    def decimal(self, value: sympy.Float) -> str:
        return latex_digits(super().decimal(value))

    def power(self, exponent: int) -> str:
        return f"^{{{exponent}}}"

    def relation(self, operator: str) -> str:
        return RELATIONS.get(operator, operator)

    def other(self, expression: Any) -> Formula:
        if isinstance(expression, sympy.Determinant) and isinstance(expression.arg, sympy.MatrixBase):
            return self.determinant(expression.arg.tolist())
        if isinstance(expression, sympy.MatrixBase) and expression.rows and expression.cols:
            return self.matrix(expression.tolist(), "(", ")")
        if isinstance(expression, sympy.Pow) and len(base := self(expression.base)) > _LONGEST_FRACTION:
            return enclosed(base, "(", f")^{{{joined(self(expression.exp))}}}")
        if isinstance(expression, sympy.And | sympy.Or):
            word = r"\text{ and } " if isinstance(expression, sympy.And) else r"\text{ or } "
            first, *rest = (self(p) if p.is_Relational else enclosed(self(p), "(", ")") for p in expression.args)
            return first + [term for part in rest for term in enclosed(part, word)]
        return [[_SafePrinter().doprint(expression)]]

    def matrix(self, rows: Sequence[Sequence[sympy.Expr]], left: str, right: str) -> Formula:
        body = r" \\ ".join(" & ".join(joined(self(entry)) for entry in row) for row in rows)
        return [[rf"\left{left} \begin{{array}}{{{'c' * len(rows[0])}}} {body} \end{{array}} \right{right}"]]

    def determinant(self, rows: Sequence[Sequence[sympy.Expr]]) -> Formula:
        """The matrix between bars or, for a large minor of the correlation matrix, the names of rows and columns."""
        letters = sum(len("".join(getattr(entry, "names", ()))) for entry in rows[0])
        is_large = len(rows) > LARGEST_MATRIX or (len(rows) > 2 and letters > _LETTERS_ACROSS_MATRIX)
        labels = _correlation_labels(rows) if is_large else None
        if labels is None:
            return self.matrix(rows, "|", "|")
        down, across = ([[math_name(name) + ","] for name in names] for names in labels)
        down[-1][0], across[-1][0] = down[-1][0][:-1] + r";\,", across[-1][0][:-1]
        return enclosed(down + across, r"\det \Pi[", "]")


def _unbracketed(factors: list[Formula], times: Callable[[str, str], str]) -> str:
    """One side of a fraction, where a lone sum needs no brackets."""
    written = joined(_spliced(factors, times))
    return written[1:-1] if len(factors) == 1 and len(factors[0]) > 1 and written.endswith(")") else written


def _correlation_labels(rows: Sequence[Sequence[sympy.Expr]]) -> tuple[list[str], list[str]] | None:
    """The variables of the rows and of the columns, if this is a submatrix of the correlation matrix."""

    def shared(entries: Iterable[sympy.Expr]) -> str:
        pairs = [set(entry.names) for entry in entries if isinstance(entry, Coordinate)]
        return min(set.intersection(*pairs), default="") if pairs else ""

    down, across = list(map(shared, rows)), list(map(shared, zip(*rows, strict=True)))
    expected = [[1 if u == v else rho(u, v) for v in across] for u in down]
    return (down, across) if expected == rows else None


plain_formula = _Plain()
latex_formula = _Latex()
