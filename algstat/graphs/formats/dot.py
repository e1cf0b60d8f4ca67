"""Graphviz's DOT, and dagitty's language, which is DOT with more kinds of arrow."""

import re
from dataclasses import dataclass, field
from typing import Any

from ...errors import LimitError, ParseError
from ..edges import CIRCLE, HEAD, MARKS, TAIL, Triple, arrow_with, check_edge_count
from ..graph import Graph
from ..names import BARE_NAME
from ..parsing import Grammar, error_at

MAX_NESTING = 50

_STRING = r'"[^"\\]*(?:\\[\s\S][^"\\]*){0,100000}"'
COMMENT = r"\/\/[^\n]*|#[^\n]*|\/\*[\s\S]*?\*\/"
HEADER = r'(?:strict\s+)?(digraph|graph|dag|mag|pdag|pag)\b[^\S\n]*+(?:"[^"\n]*"|[\w.]++)?\s*+(?={)'

# The o of a o-> b, a o-o b or a <-o b, which the grammar would take for a node.
_CIRCLE_AS_LETTER = re.compile(r'o-[->]|o-o(?=\s)|(?<=[<-]-)o(?=[ \t]+[\w"{])')
_PORT = re.compile(r"\s*:")

_LATENT = {"latent", "l", "unobserved", "u"}
_SELECTED = {"selected", "s"}
_HIDDEN = _LATENT | _SELECTED
_ROLES = {"exposure", "e", "source", "outcome", "o", "target", "adjusted", "a"}
_RELEVANT = _HIDDEN | {"levels", "label", "dir", "arrowhead", "arrowtail", "style"}
_TRUTH = dict.fromkeys(("1", "true", "yes"), True) | dict.fromkeys(("0", "false", "no", ""), False)
_DIRECTIONS = {"forward": (False, True), "back": (True, False), "both": (True, True), "none": (False, False)}
_SHAPES = {"none": TAIL, "odot": CIRCLE, "dot": CIRCLE, "circle": CIRCLE}

Attributes = dict[str, str | None]


def _value(token: str) -> str:
    return token[1:-1].replace("\\\n", "").replace('\\"', '"') if token.startswith('"') else str(token)


@dataclass(frozen=True)
class _Chain:
    """Operands, each a name or a list of statements, with the arrows between them."""

    operands: list[Any]
    arrows: list[Any]
    attributes: Attributes


class _Actions:
    def start(self, statements: list[Any]) -> list[Any]:
        return statements

    def group(self, statements: list[Any]) -> list[Any]:
        return statements

    def subgraph(self, parts: list[Any]) -> list[Any]:
        return parts[-1]

    def node(self, name_and_port: list[str]) -> str:
        return name_and_port[0]

    def names(self, tokens: list[str]) -> list[_Chain]:
        return [_Chain([token], [], {}) for token in tokens]

    def attribute(self, tokens: list[str]) -> tuple[str, str | None]:
        return _value(tokens[0]).lower(), _value(tokens[1]) if tokens[1:] else None

    def setting(self, tokens: list[str]) -> Attributes:
        return dict([self.attribute(tokens)])

    def attributes(self, pairs: list[tuple[str, str | None]]) -> Attributes:
        return dict(pairs)

    def chain(self, parts: list[Any]) -> _Chain:
        attributes = parts.pop() if isinstance(parts[-1], dict) else {}
        return _Chain(parts[::2], parts[1::2], attributes)


_GRAMMAR = Grammar(
    rf"""
    start: _statement*
    _statement: chain | setting | ";"
    setting: ID "=" _value
    chain: _operand (ARROW _operand)* attributes?
    _operand: node | group | names | subgraph
    node: ID (":" ID)*
    group: "{{" _statement* "}}"
    names: "{{" ID ("," ID)+ "}}"
    subgraph: "subgraph" ID? group
    attributes: ("[" (attribute | "," | ";")* "]")+
    attribute: ID ("=" _value)?
    _value: ID | NEGATIVE | HTML
    %ignore /\s+|{COMMENT}/
    """,
    _Actions(),
    "Expected a name, an arrow, [attributes] or a {group}; a name with spaces needs double quotes.",
    {
        "ID": f"{_STRING}|(?!'){BARE_NAME}",
        "NEGATIVE": r"-[0-9.]+",
        "HTML": r"<(?:[^<>]|<[^<>]*>)*>",
        "ARROW": r"[<@-]-[@>]|@--|->|<-|--",
    },
)


@dataclass
class _Reader:
    text: str
    is_dot: bool
    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[Triple] = field(default_factory=list)
    settings: Attributes = field(default_factory=dict)

    def walk(self, statements: list[Any], defaults: dict[str, Attributes], depth: int) -> dict[str, None]:
        """Record a group's nodes and edges, and return its nodes."""
        if depth > MAX_NESTING:
            raise LimitError(f"groups may be nested at most {MAX_NESTING} deep.")
        inside: dict[str, None] = {}
        for statement in statements:
            if isinstance(statement, dict):
                self.settings |= statement
            elif (scope := self._scope(statement)) == "graph":
                self.settings |= statement.attributes
            elif scope:
                defaults = defaults | {scope: defaults[scope] | _relevant(statement.attributes)}
            else:
                inside |= self._chain(statement, defaults, depth)
        return inside

    def _chain(self, chain: _Chain, defaults: dict[str, Attributes], depth: int) -> dict[str, None]:
        ends = [self._nodes_of(operand, defaults, depth) for operand in chain.operands]
        if not chain.arrows:
            for name in ends[0]:
                self.nodes[name] |= self._checked(chain.attributes, name)
        elif flags := _HIDDEN.intersection(key for key, value in chain.attributes.items() if value is None):
            problem = f"[{min(flags)}] after an edge belongs to no node; give the node a statement of its own."
            raise error_at(self.text, chain.arrows[-1].start_pos, problem)
        for left, arrow, right in zip(ends, chain.arrows, ends[1:], strict=False):
            check_edge_count(len(self.edges) + len(left) * len(right))
            if drawn := self._arrow(arrow, chain.attributes, defaults["edge"]):
                self.edges += ((u, drawn, v) for u in left for v in right)
        return {name: None for names in ends for name in names}

    def _scope(self, chain: _Chain) -> str | None:
        """What a statement such as `edge [dir=none]` sets the defaults of."""
        word = chain.operands[0].lower() if isinstance(chain.operands[0], str) and not chain.arrows else None
        is_keyword = word in ("graph", "node", "edge") if self.is_dot else word == "graph" and chain.attributes
        return word if is_keyword else None

    def _nodes_of(self, operand: Any, defaults: dict[str, Attributes], depth: int) -> dict[str, None]:
        if isinstance(operand, list):
            return self.walk(operand, defaults, depth + 1)
        if _CIRCLE_AS_LETTER.match(self.text, operand.start_pos):
            raise error_at(self.text, operand.start_pos, "a circle mark is @ here, as in a @-> b; a node is o -> b.")
        if not self.is_dot and _PORT.match(self.text, operand.end_pos):
            raise error_at(self.text, operand.start_pos, "a name with a colon needs double quotes.")
        self.nodes.setdefault(_value(operand), dict(defaults["node"]))
        return {_value(operand): None}

    def _checked(self, attributes: Attributes, name: str) -> Attributes:
        for key, value in attributes.items():
            if value is None and key not in _HIDDEN | _ROLES:
                known = "latent, unobserved, selected, exposure, outcome and adjusted"
                raise ParseError(f"{name} has the unknown attribute {key!r}; the known ones are {known}.")
        return _relevant(attributes)

    def _arrow(self, token: Any, own: Attributes, defaults: Attributes) -> str | None:
        """The arrow that Graphviz would draw, or None for an edge that only shapes the layout."""
        if not self.is_dot or token not in ("->", "--"):
            return str(token.replace("@", "o"))
        attributes = defaults | _relevant(own)
        if "invis" in (attributes.get("style") or ""):
            return None
        direction = attributes.get("dir") or ("forward" if token == "->" else "none")
        if direction not in _DIRECTIONS:
            raise error_at(self.text, token.start_pos, f"dir must be one of {', '.join(_DIRECTIONS)}.")
        marks = []
        for key, is_drawn in zip(("arrowtail", "arrowhead"), _DIRECTIONS[direction], strict=True):
            mark = _SHAPES.get(attributes.get(key) or "normal", HEAD)
            if key in own and not is_drawn and "dir" not in attributes and mark != TAIL:
                # Tetrad writes circles without dir=both. A head written so may be meant, or may be only a style.
                if mark == HEAD:
                    raise error_at(self.text, token.start_pos, f"{key} is not drawn without dir; add dir=both.")
                is_drawn = True
            marks.append(mark if is_drawn else TAIL)
        return arrow_with(*marks)


def _relevant(attributes: Attributes) -> Attributes:
    return {key: attributes[key] for key in _RELEVANT if key in attributes}


def _flagged(nodes: dict[str, Attributes], flags: set[str]) -> list[str]:
    def is_set(name: str, key: str) -> bool:
        value = nodes[name].get(key, "no")
        if value is not None and value.lower() not in _TRUTH:
            raise ParseError(f"{name} has {key}={value!r}, which is neither true nor false.")
        return value is None or _TRUTH[value.lower()]

    return [name for name in nodes if nodes[name] and any(is_set(name, key) for key in sorted(flags))]


def _levels(nodes: dict[str, Attributes]) -> dict[str, int]:
    given = {name: attributes["levels"] or "" for name, attributes in nodes.items() if "levels" in attributes}
    for name, count in given.items():
        if not re.fullmatch(r"[0-9]{1,9}", count):
            raise ParseError(f"the levels of {name} must be a whole number, not {count!r}.")
    return {name: int(count) for name, count in given.items()}


def _read(text: str, *, is_dot: bool) -> Graph:
    header = re.match(rf"(?>\s+|{COMMENT})*+{HEADER}", text, re.IGNORECASE)
    body = _blank(header) + text[header.end() :] if header else text
    statements = _GRAMMAR.parse(body)
    if stray := re.search(rf"^[^\S\n]*{HEADER}", re.sub(rf"{_STRING}|{COMMENT}", _blank, body), re.I | re.M):
        raise error_at(text, stray.start(1), "the header must come first, and once; make any title a # comment.")
    if header and (len(statements) > 1 or statements[0].arrows):
        raise ParseError("there is more text after the brace that closes the graph.")
    reader = _Reader(text, is_dot)
    reader.walk(statements, {"node": {}, "edge": {}}, 0)
    declared = {"pdag": "cpdag", "pag": "pag"}.get(header[1].lower() if header else "")
    graph = Graph.from_edges(
        reader.edges,
        nodes=list(reader.nodes),
        latent=_flagged(reader.nodes, _LATENT),
        selection=_flagged(reader.nodes, _SELECTED),
        levels=_levels(reader.nodes),
        kind=declared or reader.settings.get("kind"),
    )
    # Programs such as causal-learn number the nodes, and give their names as labels.
    labels = {name: attributes.get("label") for name, attributes in reader.nodes.items() if name.isdecimal()}
    if is_dot and len(set(filter(None, labels.values()))) == len(reader.nodes):
        return graph.relabelled(labels)
    return graph


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0])


def read_dot(text: str) -> Graph:
    return _read(text, is_dot=True)


def read_dagitty(text: str) -> Graph:
    return _read(text, is_dot=False)


def _name(name: str) -> str:
    is_keyword = name.lower() in ("graph", "digraph", "subgraph", "node", "edge", "strict")
    is_bare = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*|[0-9]+", name) and not is_keyword
    return name if is_bare else '"' + name.replace('"', '\\"') + '"'


def _node_lines(graph: Graph, latent: str, selected: str) -> list[str]:
    lines = []
    for node in graph.nodes:
        attributes = [latent] * (node in graph.latent) + [selected] * (node in graph.selection)
        attributes += [f"levels={graph.levels[node]}"] if node in graph.levels else []
        lines.append(_name(node) + (f" [{','.join(attributes)}]" if attributes else ""))
    return lines


def write_dagitty(graph: Graph) -> str:
    header = {"cpdag": "pdag", "pag": "pag", None: "mag" if "--" in graph._arrows else "dag"}[graph.kind]
    edges = [f"{_name(u)} {arrow.replace('o', '@')} {_name(v)}" for u, arrow, v in graph.edges]
    return "\n".join([f"{header} {{", *_node_lines(graph, "latent", "selected"), *edges, "}"])


def write_dot(graph: Graph) -> str:
    shapes = {TAIL: "none", HEAD: "normal", CIRCLE: "odot"}
    styles = {arrow: f" [dir=both,arrowtail={shapes[u]},arrowhead={shapes[v]}]" for arrow, (u, v) in MARKS.items()}
    styles |= {"->": "", "<->": " [dir=both]", "--": " [dir=none]"}
    lines = [f"kind={graph.kind}"] if graph.kind else []
    lines += _node_lines(graph, "latent=true,style=dashed", "selected=true,shape=box")
    lines += [f"{_name(u)} -> {_name(v)}{styles[arrow]}" for u, arrow, v in graph.edges]
    return "\n".join(["digraph {", *(f"  {line};" for line in lines), "}"])
