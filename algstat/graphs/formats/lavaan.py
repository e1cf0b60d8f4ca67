"""lavaan's model syntax, read as `sem()` reads it: with the covariances that it adds unasked."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, combinations
from typing import Any

from ...errors import ParseError
from ..edges import check_edge_count
from ..graph import Graph
from ..parsing import Grammar, error_at

_NAME = r"(?:[^\W\d]|\.(?!\d))[\w.]*"


@dataclass(frozen=True)
class _Term:
    """One parameter. `right` is empty for an intercept, and for the `0` of a factor with no indicator."""

    left: str
    operator: str
    right: str
    value: float | None = None
    is_freed: bool = False
    label: str | None = None

    def __str__(self) -> str:
        return f"{self.left} {self.operator} {self.right}"

    @property
    def edge(self) -> tuple[str, str, str]:
        return self.left, {"=~": "->", "~": "<-", "~~": "<->"}[self.operator], self.right

    @property
    def key(self) -> tuple[str, ...]:
        """The same for every way to write the parameter."""
        if self.operator == "~~":
            return "<->", *sorted((self.left, self.right))
        return ("->", self.left, self.right) if self.operator == "=~" else ("->", self.right, self.left)


class _Actions:
    def start(self, formulas: list[list[_Term]]) -> list[_Term]:
        return list(chain.from_iterable(formulas))

    def call(self, tokens: list[Any]) -> dict[str, Any]:
        function, argument = map(str, tokens)
        if function == "start":
            return {}
        if function in ("label", "equal") and "," not in argument:
            return {"label": re.sub(r"""[\s()"']""", "", argument)}
        raise ParseError(f"line {tokens[0].line}: the modifier {function}{argument} has no meaning for one graph.")

    def modifier(self, tokens: list[Any]) -> dict[str, Any]:
        (token,) = tokens
        if token.type == "NUMBER":
            return {"value": float(token)}
        return {"is_freed": True} if token == "NA" else {"label": token.strip("\"'")}

    def starting_value(self, _: list[Any]) -> dict[str, Any]:
        return {}

    def term(self, parts: list[Any]) -> tuple[str, dict[str, Any]]:
        *modifiers, name = parts
        if name.type == "NUMBER" and name not in ("0", "1"):
            raise ParseError(f"line {name.line}: expected a variable, not {name}.")
        return "" if name.type == "NUMBER" else str(name), {k: v for part in modifiers for k, v in part.items()}

    def formula(self, parts: list[Any]) -> list[_Term]:
        split = next(i for i, part in enumerate(parts) if getattr(part, "type", "") == "OPERATOR")
        operator = re.sub(r"\s", "", parts[split])
        check_edge_count(split * (len(parts) - split - 1))
        return [_Term(str(v), operator, name, **given) for v in parts[:split] for name, given in parts[split + 1 :]]


# A formula ends where no + follows a term, so that line breaks need no rule.
_GRAMMAR = Grammar(
    r"""
    start: (formula | ";")*
    formula: NAME ("+" NAME)* OPERATOR term ("+" term)*
    term: (modifier | call | starting_value)* (NAME | NUMBER)
    modifier: (NAME | NUMBER | STRING) "*"
    call: NAME ARGUMENT "*"
    starting_value: NUMBER "?"
    %ignore /\s+|[#!][^\n]*/
    """,
    _Actions(),
    "A graph can hold lavaan's =~, ~ and ~~, with terms joined by +.",
    {
        "NAME": _NAME,
        "NUMBER": r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?",
        "STRING": r"\"[^\"\n]*\"|'[^'\n]*'",
        "ARGUMENT": r"\([^()]*\)",
        "OPERATOR": r"=[ \t]*~|~[ \t]*~|~",
    },
)


def _merged(terms: list[_Term]) -> list[_Term]:
    """One term for each parameter, since `NA*x + a*x` gives it two modifiers."""
    merged: dict[tuple[str, ...], _Term] = {}
    for term in terms:
        old = merged.get(term.key, term)
        if old.operator != term.operator:
            raise ParseError(f"{old} and {term} are the same path, as a loading and as a regression. Keep one.")
        value = old.value if term.value is None else term.value
        merged[term.key] = replace(
            old, value=value, is_freed=old.is_freed or term.is_freed, label=term.label or old.label
        )
    return list(merged.values())


def _added_covariances(terms: list[_Term]) -> Iterator[_Term]:
    """Among exogenous factors; among final outcomes; and among predictors that no `~~` or `~ 1` mentions."""

    def names(operator: str, side: str) -> dict[str, None]:
        return dict.fromkeys(getattr(t, side) for t in terms if t.operator == operator and t.right)

    factors = dict.fromkeys(t.left for t in terms if t.operator == "=~")
    indicators, outcomes, predictors = names("=~", "right"), names("~", "left"), names("~", "right")
    # lavaan makes a factor with no indicator its own.
    indicators |= {t.left: None for t in terms if t.operator == "=~" and not t.right}
    mentioned = names("~~", "left") | names("~~", "right") | {t.left: None for t in terms if not t.right}
    written = {term.key for term in terms}
    for group, excluded in (
        (factors, indicators | outcomes),
        (outcomes, indicators | predictors),
        (predictors, indicators | outcomes | factors | mentioned),
    ):
        correlated = [name for name in group if name not in excluded]
        check_edge_count(math.comb(len(correlated), 2))
        for u, v in combinations(correlated, 2):
            if (term := _Term(u, "~~", v)).key not in written:
                yield term


def _constraints(terms: list[_Term]) -> Iterator[str]:
    """What the model says beyond its graph. One fixed loading or variance of a factor only sets its scale."""
    by_label, loadings, scales = defaultdict(list), defaultdict(list), defaultdict(list)
    parameters = [term for term in terms if term.right]
    for term in parameters:
        if term.operator == "=~":
            loadings[term.left].append(term)
    for term in parameters:
        is_variance = term.operator == "~~" and term.left == term.right
        by_label[term.label or str(term).replace(" ", "")].append(term)
        is_marker = term.operator == "=~" and term is loadings[term.left][0] and not term.is_freed
        if (term.value or (is_marker and term.value is None)) and (
            term.operator == "=~" or (is_variance and term.left in loadings)
        ):
            scales[term.left].append(term)
        elif term.value or (term.value == 0 and is_variance):
            yield f"{term} is fixed at {term.value:g}"
    for label, same in by_label.items():
        if len(same) > 1:
            yield f"the repeated label {label} is an equality constraint on {same[0]} and {same[1]}"
    for first, second, *_ in (fixed for fixed in scales.values() if len(fixed) > 1):
        yield f"both {first} and {second} are fixed"
    variances = {term.left for term in parameters if term.operator == "~~" and term.left == term.right}
    for only, *others in loadings.values():
        if not others and only.right not in variances and only.right not in loadings:
            yield f"sem() fixes at 0 the error variance of {only.right}, the only indicator of {only.left}"


def _without_definitions(text: str, ignore_constraints: bool) -> str:
    """Blank out `:=`, which defines a quantity and constrains nothing, and any explicit constraint that is ignored."""

    def blanked(statement: re.Match[str]) -> str:
        is_constraint = re.search(r"==|>|<(?![~-])", statement[0])
        if statement[0][0] in "#!" or not (is_constraint or ":=" in statement[0]):
            return statement[0]
        if is_constraint and not ignore_constraints:
            raise error_at(text, statement.start(), _refusal("this is a constraint"))
        return " " * len(statement[0])

    return re.sub(r"[#!][^\n]*|[^#!;\n]+", blanked, text)


def _refusal(constraint: str) -> str:
    return f"{constraint}, which a graph cannot hold. Pass ignore_constraints=True to read the graph alone."


def read_lavaan(text: str, *, ignore_constraints: bool = False) -> Graph:
    terms = _merged(_GRAMMAR.parse(_without_definitions(text, ignore_constraints)))
    if not ignore_constraints and (constraint := next(_constraints(terms), None)):
        raise ParseError(_refusal(constraint))
    edges = (t for t in terms if t.right and t.value != 0 and not (t.operator == "~~" and t.left == t.right))
    return Graph.from_edges(
        (term.edge for term in chain(edges, _added_covariances(terms))),
        nodes=[name for term in terms for name in (term.left, term.right) if name],
        latent=[term.left for term in terms if term.operator == "=~"],
    )


def write_lavaan(graph: Graph) -> str:
    terms = []
    for node in graph.nodes:
        children = graph._children[node]
        if node in graph.latent:
            terms += [_Term(node, "=~", child) for child in children] or [_Term(node, "=~", "")]
            terms += [_Term(child, "~~", child) for child in children if len(children) == 1]
        elif not graph._marks[node]:
            terms.append(_Term(node, "~~", node))
        terms += [_Term(node, "~", parent) for parent in graph._parents[node] if parent not in graph.latent]
    terms += [_Term(u, "~~", v) for u, arrow, v in graph.edges if arrow == "<->"]
    # Writing one covariance of a predictor would silence its others, so they are all written or all zeroed.
    terms += [replace(term, value=0) for term in _added_covariances(terms)]
    formulas = defaultdict(list)
    for term in _merged(terms):
        formulas[term.operator, term.left].append(("0*" if term.value == 0 else "") + (term.right or "0"))
    ordered = sorted(formulas, key=lambda formula: ("=~", "~", "~~").index(formula[0]))
    return "\n".join(f"{left} {operator} {' + '.join(formulas[operator, left])}" for operator, left in ordered)
