"""The Bayesian Interchange Format. The graph and the levels are read; the probabilities are not."""

import math
import re
from itertools import product
from typing import Any

from ...errors import GraphError, LimitError, ParseError
from ..graph import Graph
from ..names import QUOTED_NAME, quoted, unquoted, written_list
from ..parsing import Grammar

MAX_TABLE_ENTRIES = 1_000_000

_WORD = QUOTED_NAME + r'|[^\s",;|(){}\[\]]+'


class _Actions:
    def start(self, blocks: list[Any]) -> list[Any]:
        return list(filter(None, blocks))

    def network(self, _: list[str]) -> None:
        return None

    def variable(self, parts: list[str]) -> tuple[str, str, list[str]]:
        name, count, block = parts
        levels = [unquoted(word) for word in re.findall(_WORD, block)]
        if str(len(levels)) != count and "," in block:
            levels = [level.strip() for level in block[1:-1].split(",")]
        if str(len(levels)) != count:
            raise ParseError(f"{name} is declared with {count} levels, but {len(levels)} are listed.")
        return "variable", unquoted(name), levels

    def probability(self, parts: list[str]) -> tuple[str, str, list[str]]:
        child, *parents = map(unquoted, parts[:-1])
        return "probability", child, parents


_GRAMMAR = Grammar(
    r"""
    start: (network | variable | probability)*
    network: "network" WORD* BLOCK
    variable: "variable" WORD "{" _PROPERTY* "type" "discrete" "[" WORD "]" BLOCK ";"? _PROPERTY* "}"
    probability: "probability" "(" WORD "|"? (WORD ","?)* ")" BLOCK
    %ignore /\s+|\/\/[^\n]*|\/\*[\s\S]*?\*\//
    """,
    _Actions(),
    "BIF has blocks variable X { type discrete [ k ] { ... }; } and probability ( child | parents ) { ... }.",
    {
        "WORD": rf"(?!\/[\/*])(?:{_WORD})",
        "BLOCK": r"\{[^{}]*\}",
        "_PROPERTY": r'property\b[^";{}]*(?:"[^"]*"[^";{}]*){0,1000};',
    },
)


def read_bif(text: str) -> Graph:
    found: dict[str, dict[str, list[str]]] = {"variable": {}, "probability": {}}
    for block, name, content in _GRAMMAR.parse(text):
        if name in found[block]:
            raise ParseError(f"{name} has two {block} blocks.")
        found[block][name] = content
    levels, parents = found["variable"], found["probability"]
    if missing := [name for name in levels if name not in parents]:
        raise ParseError(f"{written_list(missing)} has no probability block, so its parents are unknown.")
    if missing := [name for child in parents for name in (child, *parents[child]) if name not in levels]:
        raise ParseError(f"{written_list(missing)} is in a probability block, but has no variable block.")
    edges = [(parent, "->", child) for child in parents for parent in parents[child]]
    return Graph.from_edges(edges, nodes=list(levels), levels=levels)


def _word(name: str) -> str:
    return name if re.fullmatch(r'[^\s",;|(){}\[\]]+', name) and "//" not in name else quoted(name)


def write_bif(graph: Graph) -> str:
    if missing := [node for node in graph.nodes if node not in graph.levels]:
        raise GraphError(f"BIF needs the levels of {written_list(missing)}; give them with graph.replace(levels=...).")
    parents, levels = graph._parents, graph.levels
    if sum(math.prod(levels[u] for u in (v, *parents[v])) for v in graph.nodes) > MAX_TABLE_ENTRIES:
        raise LimitError(f"the tables of the BIF file would have more than {MAX_TABLE_ENTRIES:,} entries.")
    names = {v: [_word(str(level)) for level in graph.level_names.get(v, range(levels[v]))] for v in graph.nodes}
    lines = ["// The tables are uniform: a graph holds no probabilities.", "network unknown {", "}"]
    for v in graph.nodes:
        lines += [f"variable {_word(v)} {{", f"  type discrete [ {levels[v]} ] {{ {', '.join(names[v])} }};", "}"]
    for v in graph.nodes:
        uniform = ", ".join([str(1 / levels[v])] * levels[v])
        rows = [f"({', '.join(row)})" if row else "table" for row in product(*(names[u] for u in parents[v]))]
        given = " | " + ", ".join(map(_word, parents[v])) if parents[v] else ""
        lines += [f"probability ( {_word(v)}{given} ) {{", *(f"  {row} {uniform};" for row in rows), "}"]
    return "\n".join(lines)
