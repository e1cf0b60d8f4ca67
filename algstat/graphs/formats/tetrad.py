"""The text that Tetrad and causal-learn print: a list of nodes, then numbered edges."""

import re

from ...errors import ParseError
from ..edges import MARKS, Triple
from ..graph import Graph
from .matrices import as_learned

NODES_HEADING = r"(?im)^[^\S\n]*Graph Nodes:"

_MARK = re.compile(r"(?<=\s)[<o-]-[>o-](?=\s)")
_ARROWS = {"-->": "->", "<--": "<-", "---": "--"}
_KINDS = {"cpdag": "cpdag", "pag": "pag", "mixed graph": None}


def _undecorated(entry: str) -> str:
    return entry[1:-1].strip() if entry[:1] + entry[-1:] in ("()", "[]") else entry


def _edge(line: str, number: int, nodes: dict[str, str]) -> Triple | None:
    if not (mark := _MARK.search(line)):
        return None
    left, rest = line[: mark.start()].strip(), line[mark.end() :].strip()
    # Flags and bootstrap weights may follow the second name, which may itself hold spaces.
    right = [rest[: word.end()] for word in re.finditer(r"[^\s;,]+", rest[:1000])][::-1]
    ends = []
    for candidates in [re.sub(r"^\d+\.\s*", "", left), left], right or [rest]:
        name = next((name for name in map(_undecorated, candidates) if name in nodes), None)
        if name is None:
            raise ParseError(f"line {number}: {min(candidates, key=len)!r} is not listed under 'Graph Nodes:'.")
        ends.append(name)
    if _MARK.search(re.sub(r"\[[^\[\]]*\]", "", f" {rest} ")):
        raise ParseError(f"line {number}: each edge needs a line of its own.")
    return ends[0], _ARROWS.get(mark[0], mark[0]), ends[1]


def read_tetrad(text: str) -> Graph:
    start, middle = re.search(NODES_HEADING, text), re.search(r"(?im)^[^\S\n]*Graph Edges:", text)
    if not start or not middle or middle.start() < start.end():
        raise ParseError("a Tetrad graph has the heading 'Graph Nodes:', and then 'Graph Edges:'.")
    listing = text[start.end() : middle.start()]
    entries = [entry.strip() for entry in re.split(r"[;\n]" if ";" in listing else r"[,\n]", listing) if entry.strip()]
    nodes = {_undecorated(entry): entry for entry in entries}
    if len(nodes) < len(entries):
        raise ParseError("a name is listed twice under 'Graph Nodes:'.")

    edges, section, declared = [], None, None
    for number, line in enumerate(text[middle.end() :].split("\n"), text.count("\n", 0, middle.end()) + 1):
        if not (line := line.strip().rstrip(";,")):
            continue
        if re.match(NODES_HEADING, line):
            raise ParseError(f"line {number}: a second graph starts here; a file holds one.")
        if edge := _edge(line, number, nodes):
            if section:
                raise ParseError(f"line {number}: an edge follows the heading {section!r}, which ends the edges.")
            edges.append(edge)
        elif section and line.startswith("Kind: ") and line[6:] in _KINDS:
            declared = line[6:]
        elif not section:
            if not re.match(r"(?i)Graph [a-z ]*Attributes:|[a-z ]*triples\b", line):
                raise ParseError(f"line {number}: expected an edge such as '1. A --> B', not {line[:60]!r}.")
            section = line[:60]
    graph = Graph.from_edges(
        edges,
        nodes=list(nodes),
        latent=[name for name, entry in nodes.items() if name != entry and entry[0] == "("],
        selection=[name for name, entry in nodes.items() if name != entry and entry[0] == "["],
    )
    return graph.replace(kind=_KINDS[declared]) if declared else as_learned(graph)


def write_tetrad(graph: Graph) -> str:
    nodes = [f"({v})" if v in graph.latent else f"[{v}]" if v in graph.selection else v for v in graph.nodes]
    lines = ["Graph Nodes:", ";".join(nodes), "", "Graph Edges:"]
    for number, (u, arrow, v) in enumerate(graph.edges, 1):
        lines.append(f"{number}. {u} {'-'.join(MARKS[arrow]).replace('>-', '<-')} {v}")
    if as_learned(graph.replace(kind=None)).kind != graph.kind:
        lines += ["", "Graph Attributes:", f"Kind: {graph.kind or 'mixed graph'}"]
    return "\n".join(lines)
