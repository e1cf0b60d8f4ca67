"""The package's own text for graphs and for independence statements."""

import re
from typing import Any

from .edges import Triple
from .names import BARE_NAME, QUOTED_NAME, unquoted
from .parsing import Grammar, check_length, unexpected

# A name in single quotes would be read as another name, with primes.
_NAME = rf"{QUOTED_NAME}|(?!'){BARE_NAME}"
# A final o is a circle only where another name follows: `a <-o b`, but `a <-obesity`.
_ARROW = r"(?:<-|--|o-)o(?=[ \t]+[^\s;#<→←↔-])|<->|o->|o--|-->|<--|---|->|<-|--|[→←↔]"
_SPELLINGS = {"-->": "->", "<--": "<-", "---": "--", "→": "->", "←": "<-", "↔": "<->"}
# Files that were joined keep their byte-order marks inside the text.
_SPACE = r"(?:[^\S\r\n]|\ufeff)*+(?:#[^\r\n]*)?"
# A name, and then an arrow or the end of the statement. It always matches, with a gap where the text is wrong.
_STEP = re.compile(rf"{_SPACE}({_NAME})?{_SPACE}(?:({_ARROW})|([;\r\n]|\Z))?")
_GRAPH_HINT = (
    "Edges are ->, <-, <-> and --; statements end with ; or a new line; a name with spaces needs double quotes. "
    "parse_graph reads other formats."
)


def parse_edges(text: str) -> tuple[list[str], list[Triple]]:
    """The nodes, in order of appearance, and the edges."""
    check_length(text)
    nodes: list[str] = []
    edges: list[Triple] = []
    pending = None
    for step in _STEP.finditer(text):
        name, arrow, end = step.groups()
        if name:
            nodes.append(unquoted(name) if name[0] == '"' else name)
            if pending:
                edges.append((nodes[-2], _SPELLINGS.get(pending, pending), nodes[-1]))
        if (arrow is None and end is None) or (not name and (pending or arrow)):
            raise unexpected(text, step.end() - len(arrow or end or ""), _GRAPH_HINT)
        pending = arrow
    return nodes, edges


class _Actions:
    def start(self, statements: list[Any]) -> list[Any]:
        return statements

    def names(self, tokens: list[str]) -> tuple[str, ...]:
        return tuple(map(unquoted, tokens))

    def statement(self, sides: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
        return sides


_STATEMENTS = Grammar(
    r"""
    start: statement? (_END statement?)*
    statement: names _INDEPENDENT names ("|" names)?
    names: _list | "{" _list? "}" | "(" _list? ")"
    _list: NAME ("," NAME)*
    _END: /[;\r\n]/
    %ignore /[^\S\r\n]+|#[^\r\n]*|\ufeff/
    """,
    _Actions(),
    "A statement is written X _||_ Y | Z, with commas between the names of a set.",
    {"NAME": _NAME, "_INDEPENDENT": r"_\|\|_|⊥⊥?|⫫"},
)


def parse_statements(text: str) -> list[list[tuple[str, ...]]]:
    """The two or three sets of names in each statement."""
    return _STATEMENTS.parse(text)
