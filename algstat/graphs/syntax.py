"""The package's own text for graphs and for independence statements."""

from typing import Any

from .edges import Triple
from .names import BARE_NAME, QUOTED_NAME, unquoted
from .parsing import Grammar

_SPELLINGS = {"-->": "->", "<--": "<-", "---": "--", "→": "->", "←": "<-", "↔": "<->"}

_COMMON = r"""
_END: /[;\n]/
%ignore /[^\S\n]+|#[^\n]*|\ufeff/
"""
# A name in single quotes would be read as another name, with primes.
_NAME = rf"{QUOTED_NAME}|(?!'){BARE_NAME}"


class _Actions:
    def start(self, statements: list[Any]) -> list[Any]:
        return statements

    def chain(self, tokens: list[str]) -> list[str]:
        return tokens

    def names(self, tokens: list[str]) -> tuple[str, ...]:
        return tuple(map(unquoted, tokens))

    def statement(self, sides: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
        return sides


_GRAPH = Grammar(
    """
    start: chain? (_END chain?)*
    chain: NAME (ARROW NAME)*
    """
    + _COMMON,
    _Actions(),
    "Edges are ->, <-, <-> and --; statements end with ; or a new line; a name with spaces needs double quotes. "
    "parse_graph reads other formats.",
    # A final o is a circle only where another name follows: `a <-o b`, but `a <-obesity`.
    {"NAME": _NAME, "ARROW": r"(?:<-|--|o-)o(?=[ \t]+[^\s;#<→←↔-])|<->|o->|o--|-->|<--|---|->|<-|--|[→←↔]"},
)

_STATEMENTS = Grammar(
    """
    start: statement? (_END statement?)*
    statement: names _INDEPENDENT names ("|" names)?
    names: _list | "{" _list? "}" | "(" _list? ")"
    _list: NAME ("," NAME)*
    """
    + _COMMON,
    _Actions(),
    "A statement is written X _||_ Y | Z, with commas between the names of a set.",
    {"NAME": _NAME, "_INDEPENDENT": r"_\|\|_|⊥⊥?|⫫"},
)


def parse_edges(text: str) -> tuple[list[str], list[Triple]]:
    """The nodes, in order of appearance, and the edges."""
    nodes: list[str] = []
    edges: list[Triple] = []
    for chain in _GRAPH.parse(text):
        names = [unquoted(token) for token in chain[::2]]
        nodes += names
        edges += zip(names, [_SPELLINGS.get(arrow) or str(arrow) for arrow in chain[1::2]], names[1:], strict=False)
    return nodes, edges


def parse_statements(text: str) -> list[list[tuple[str, ...]]]:
    """The two or three sets of names in each statement."""
    return _STATEMENTS.parse(text)
