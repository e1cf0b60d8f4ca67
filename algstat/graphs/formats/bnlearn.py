"""bnlearn's model strings, and Gaussian networks of its repository as JSON."""

import json
import re
from decimal import Decimal, DecimalException
from fractions import Fraction
from itertools import pairwise
from typing import Any

from ...errors import LimitError, ParseError
from ..edges import Edge
from ..graph import Graph
from ..names import written_list
from ..parsing import error_at

MAX_DIGITS = 1_000

# R prints a string as [1] "...".
OPENING = r'\s*(?:(?:\[1\]\s*)?")?'
_FAMILY = re.compile(r"\[([^\[\]|:]*)(?:\|([^\[\]|]*))?\]\s*")


def _declared(nodes: list[str], edges: list[tuple[str, str]]) -> Graph:
    graph = Graph.from_edges([(u, "->", v) for u, v in edges], nodes=nodes)
    if len(set(nodes)) < len(nodes):
        raise ParseError(f"{written_list(_repeated(nodes))} is declared twice.")
    if len(graph.nodes) > len(nodes):
        raise ParseError(f"{written_list(graph.nodes[len(nodes) :])} is in an arc, but is not declared as a node.")
    return graph


def _repeated(names: list[str]) -> list[str]:
    ordered = sorted(names)
    return [a for a, b in pairwise(ordered) if a == b]


def read_model_string(text: str) -> Graph:
    opening = re.match(OPENING, text)
    position, nodes, edges = opening.end() if opening else 0, [], []
    while family := _FAMILY.match(text, position):
        nodes.append(family[1].strip())
        edges += [(parent.strip(), nodes[-1]) for parent in family[2].split(":")] if family[2] is not None else []
        position = family.end()
    if text[position:].strip() not in ("", '"'):
        raise error_at(text, position, "expected [node] or [node|parent:parent].")
    return _declared(nodes, edges)


def write_model_string(graph: Graph) -> str:
    parents = graph._parents
    return "".join(f"[{v}|{':'.join(parents[v])}]" if parents[v] else f"[{v}]" for v in graph.nodes)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if repeated := _repeated([key for key, _ in pairs]):
        raise ParseError(f"the key {repeated[0]!r} occurs twice in one object.")
    return dict(pairs)


def _load(text: str) -> dict[str, Any]:
    try:
        content = json.loads(text, parse_float=Decimal, parse_int=Decimal, object_pairs_hook=_object)
    except json.JSONDecodeError as error:
        raise error_at(text, error.pos, f"this is not JSON: {error.msg}.") from None
    except (RecursionError, DecimalException):
        raise LimitError("the JSON is nested too deeply, or has too large a number.") from None
    if not isinstance(content, dict):
        raise ParseError("expected a JSON object with 'nodes' and 'arcs'.")
    return content


def _names(value: Any, what: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(name, str | Decimal) for name in value):
        raise ParseError(f"{what} must be a list of names.")
    return list(map(str, value))


def _structure(content: dict[str, Any]) -> Graph:
    arcs = content.get("arcs")
    if not isinstance(arcs, list) or not all(len(_names(arc, "each arc")) == 2 for arc in arcs):
        raise ParseError("'arcs' must be a list of [parent, child] pairs.")
    return _declared(_names(content.get("nodes"), "'nodes'"), [(str(u), str(v)) for u, v in arcs])


def read_json(text: str) -> Graph:
    return _structure(_load(text))


def write_json(graph: Graph) -> str:
    arcs = [[u, v] for u, arrow, v in graph.edges if arrow == "->"]
    return json.dumps({"nodes": graph.nodes, "arcs": arcs}, ensure_ascii=False)


def _number(value: Any, what: str) -> Fraction:
    if isinstance(value, list) and len(value) == 1:
        (value,) = value
    if not isinstance(value, Decimal):
        raise ParseError(f"{what} must be one number.")
    if max(abs(value.adjusted()), len(value.as_tuple().digits)) > MAX_DIGITS:
        raise LimitError(f"{what} has more than {MAX_DIGITS:,} digits.")
    return Fraction(value)


def read_gaussian_parameters(text: str) -> dict[str, Fraction]:
    content = _load(text)
    graph, parameters = _structure(content), {}
    regressions = content.get("cpds")
    for node in graph.nodes:
        regression = regressions.get(node) if isinstance(regressions, dict) else None
        if not isinstance(regression, dict) or not isinstance(weights := regression.get("coefficients"), dict):
            raise ParseError(f"the file has no coefficients for {node} under 'cpds'.")
        if differing := graph.parents(node).symmetric_difference(weights.keys() - {"(Intercept)"}):
            raise ParseError(
                f"the coefficients of {node} and its parents under 'arcs' differ in {written_list(differing)}."
            )
        for parent in graph._parents[node]:
            parameters[str(Edge(parent, "->", node))] = _number(weights[parent], f"the weight of {parent} -> {node}")
        variance = _number(regression.get("variance"), f"the variance of {node}")
        if variance <= 0:
            raise ParseError(f"the variance of {node} must be positive.")
        parameters[str(Edge(node, "<->", node))] = variance
    return parameters
