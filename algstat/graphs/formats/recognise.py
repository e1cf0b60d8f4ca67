"""Which format a text is in, from its content. No two formats share the marks that are looked for."""

import re

from ...errors import ParseError
from ..parsing import error_at
from .bnlearn import OPENING
from .dot import HEADER
from .matrices import CODINGS
from .tetrad import NODES_HEADING

_QUOTED_OR_COMMENT = r'"[^"\\\n]*(?:\\.[^"\\\n]*){0,100000}"?|(?:#|//)[^\n]*'
_NUMBER = r"[-+−]?[0-9]+(?:\.[0-9]*)?(?:[eE][-+]?[0-9]+)?"


def _masked(match: re.Match[str]) -> str:
    return ("x" if match[0][0] == '"' else " ") * len(match[0])


def recognise(text: str) -> str:
    if re.search(NODES_HEADING, text):
        return "tetrad"
    if re.match(r'\s*\{\s*"[^"\n]*"\s*:', text):
        return "json"
    if re.match(OPENING + r"\[", text):
        return "bnlearn"
    bare = re.sub(_QUOTED_OR_COMMENT, _masked, text)
    if header := re.search(rf"(?im)(?:^|\*/)[^\S\n]*{HEADER}", bare):
        return "dot" if header[1].lower().endswith("graph") else "dagitty"
    if re.search(r"\btype\s+discrete\s*\[", bare):
        return "bif"
    if "~" in bare:
        return "lavaan"
    has_arrow = re.search(r"->|<-|--|[o@]-[o@]|[→←↔]", bare)
    if re.search(r"[\[{@]", bare):
        outside = re.sub(r"\[[^\[\]]*\]|\{[^{}]*\}", lambda group: ";" * len(group[0]), bare)
        if gap := re.search(r"\w[^\S\n]+(?=\w)", outside):
            problem = "two names side by side may be one name or two. Quote it, or put the graph inside dag { }."
            raise error_at(text, gap.end(), problem)
        return "dagitty"
    lines = [line for line in bare.split("\n") if line.strip(" \t;,")]
    if len(lines) > 1 and not has_arrow:
        if sum(bool(re.fullmatch(_NUMBER, cell)) for cell in re.split(r"[\s,;]+", lines[-1])) > 1:
            raise ParseError(
                "this is a table of numbers. Programs code the edges of an adjacency matrix differently, so name the "
                f"coding: coding= one of {', '.join(map(repr, CODINGS))}."
            )
        if all(re.search(r"\S\s*;\s*\S", line) for line in lines):
            raise ParseError("this is a table with no arrows. Write each edge as a -> b.")
    return "text"
