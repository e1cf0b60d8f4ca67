"""The public graph: its text, and the questions that it answers."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from functools import cached_property
from typing import Any

from ..answers import Answer, Evidence
from ..errors import GraphError
from . import ancestral, cpdag, equivalence, markov, pag, separation
from .display import Shown
from .independences import Independences
from .names import as_list, written_list
from .syntax import parse_edges

_SEPARATED = Answer(True, Evidence("no path connects them"))


class Graph(Shown):
    """A mixed graph, with directed (`->`), bidirected (`<->`) and undirected (`--`) edges. Immutable and hashable.

    Statements are chains of edges or single nodes, and end with `;` or a new line. `latent` nodes are not observed,
    and `selection` nodes are conditioned on. `kind` declares a `"cpdag"` or a `"pag"`, which stands for a class of
    graphs; a circle mark (`o->`, `o-o`, `o--`) declares a PAG by itself.

    >>> graph = Graph("1 -> 2 <-> 3; 2 -> 4")
    >>> graph.nodes
    ('1', '2', '3', '4')
    >>> graph.separated(1, 3, given=4)
    False: the path 1 -> 2 <-> 3 connects them
    """

    def __init__(
        self,
        text: str = "",
        latent: Any = (),
        selection: Any = (),
        *,
        levels: Mapping[Any, Any] | None = None,
        kind: str | None = None,
    ) -> None:
        if not isinstance(text, str):
            raise GraphError(f"Graph takes text, not {type(text).__name__}; as_graph converts other graphs.")
        nodes, edges = parse_edges(text)
        self._build(edges, nodes, latent, selection, levels, kind)

    @cached_property
    def _separable(self) -> Graph:
        """The graph, or a member of its class, checked to be one whose separations have a single meaning."""
        if self.kind:
            return self.member()
        self.topological_order()
        if meeting := ancestral.arrowhead_at_line(self):
            raise GraphError(
                f"the arrowhead of {meeting[0]} meets the undirected edge {meeting[1]}, so the graph's separations "
                "depend on how it is read. Declare a CPDAG with graph.replace(kind='cpdag'), "
                "or name a chain graph model with markov=."
            )
        return self

    def _disjoint(self, left: Any, right: Any, given: Any) -> tuple[tuple[str, ...], tuple[str, ...], set[str]]:
        """The sets of a question about separation, checked, with the selection nodes among the given."""
        left, right, given = self._known(left), self._known(right), set(self._known(given))
        if shared := set(left).intersection(right) | given.intersection(left + right):
            raise GraphError(f"the sets overlap in {written_list(shared)}; they must be disjoint.")
        if selected := self.selection.intersection(left + right):
            raise GraphError(f"{written_list(selected)} is selected on, so it is always given and cannot be separated.")
        return left, right, given | self.selection

    def separated(self, left: Any, right: Any, given: Any = ()) -> Answer:
        """Whether `given` and the selection nodes m-separate two sets of nodes. Takes linear time.

        The witness of a no is a connecting path, as a tuple of nodes. A CPDAG or PAG answers as its members do.

        >>> Graph("1 <-> 2 <-> 3").separated(1, 3, given=2).witness
        ('1', '2', '3')
        """
        left, right, given = self._disjoint(left, right, given)
        found = separation.connecting_path(self._separable, left, set(right), given)
        if found is None:
            return _SEPARATED
        where = " in a member of the class" if self.kind else ""
        return Answer(False, Evidence(f"the path {self._path_text(*found)} connects them{where}"), tuple(found[0]))

    def separator(self, left: Any, right: Any, *, including: Any = (), within: Any = None) -> frozenset[str] | None:
        """A set that separates `left` and `right` and has no node to spare; None if no set separates them.

        It holds `including`, and is otherwise drawn from `within`, by default the observed nodes.

        >>> Graph("A -> B -> D; B <-> C").separator("A", "C")
        frozenset()
        >>> print(Graph("A -> B").separator("A", "B"))
        None
        """
        left, right, given = self._disjoint(left, right, including)
        allowed = set(self.observed if within is None else self._known(within))
        found = separation.minimal_separator(self._separable, left, right, given, allowed)
        return None if found is None else frozenset(found - self.selection)

    def separators(self, a: Any, b: Any, *, within: Any = None) -> Iterator[frozenset[str]]:
        """Every minimal separator of two nodes, lazily, drawn from `within`: by default the observed nodes.

        >>> sorted(map(sorted, Graph("a -> b -> c -> d").separators("a", "d")))
        [['b'], ['c']]
        """
        (a,), (b,), given = self._disjoint(str(a), str(b), ())
        allowed = set(self.observed if within is None else self._known(within))
        return separation.minimal_separators(self._separable, a, b, given, allowed)

    def independences(self, kind: str = "pairwise") -> Independences:
        """Independences among the observed nodes that the graph implies.

        `"pairwise"` gives one for each missing edge of the MAG, with a minimal separator; `"anterior"` the same with
        the pair's anterior set; `"minimal"` one for every minimal separator; and `"local"` the ordered local Markov
        property, which alone defines the model for variables of any type.

        >>> Graph("1 -> 2 <- 3; 2 -> 4 <- 3").independences()
        Independences('1 _||_ 3; 1 _||_ 4 | 2, 3')
        """
        return markov.implied_independences(self.to_mag(), kind)

    def is_dag(self) -> Answer:
        """Whether every edge is directed and there is no cycle. The witness of a no is an edge or a cycle."""
        return ancestral.is_dag(self)

    @cached_property
    def _ancestral(self) -> Answer:
        return ancestral.is_ancestral(self)

    def is_ancestral(self) -> Answer:
        """Whether no arrowhead points at an ancestor of its edge's other end, or meets an undirected edge.

        >>> Graph("a -> b -> c <-> a").is_ancestral()
        False: a <-> c, yet a is an ancestor of c
        """
        return self._ancestral

    @cached_property
    def _maximal(self) -> Answer:
        return ancestral.is_maximal(self._separable)

    def is_maximal(self) -> Answer:
        """Whether some set separates each pair that no edge joins, counting every node as observed.

        The witness of a no is an inducing path.

        >>> Graph("a <-> b <-> c <-> d; b -> d; c -> a").is_maximal()
        False: nothing separates a and d: a <-> b <-> c <-> d is an inducing path
        """
        return self._maximal

    @cached_property
    def _mag(self) -> Graph:
        return ancestral.to_mag(self._separable)

    def to_mag(self) -> Graph:
        """The maximal ancestral graph on the observed nodes that has the same separations among them.

        >>> Graph("A -> S <- B", selection="S").to_mag()
        Graph('A -- B')
        """
        return self._mag

    def latent_projection(self) -> Graph:
        """The acyclic directed mixed graph that is left when paths through latent nodes become edges.

        >>> Graph("x -> y; x <- u -> y", latent="u").latent_projection()
        Graph('x -> y; x <-> y')
        """
        return ancestral.latent_projection(self)

    def markov_equivalent(self, other: Any) -> Answer:
        """Whether two graphs imply the same independences among the observed nodes. Takes polynomial time.

        The witness of a no is an `Independence` that holds in exactly one. Constraints of other kinds, such as
        Verma's, are not compared.

        >>> Graph("a -> b -> c").markov_equivalent("a -> b <- c")
        False: a _||_ c holds only in the second graph
        """
        from .interop import as_graph

        other = as_graph(other)
        if unshared := set(self.observed).symmetric_difference(other.observed):
            raise GraphError(
                f"the graphs must have the same observed nodes, but only one has {written_list(unshared)}."
            )
        return equivalence.markov_equivalent(self.to_mag(), other.to_mag())

    def equivalence_key(self) -> Hashable:
        """A hashable value that two graphs share exactly when they are Markov equivalent."""
        return equivalence.equivalence_key(self.to_mag())

    def discriminating_paths(self) -> Iterator[tuple[str, ...]]:
        """Each path x, q1, ..., qk, b, y that discriminates for b, lazily.

        x and y are not adjacent, and each q is a collider on the path and a parent of y.

        >>> list(Graph("1 -> 2 <-> 3 <-> 4; 2 -> 4").discriminating_paths())
        [('1', '2', '3', '4')]
        """
        return equivalence.discriminating_paths(self if self.kind else self.to_mag())

    def cpdag(self, *, arrows: Any = (), tiers: Iterable[Any] = ()) -> Graph:
        """The CPDAG of the DAGs that are Markov equivalent to the graph: an arrow where they all agree.

        Background knowledge narrows the class. `arrows` are known to be there, as text or as pairs; `tiers` are sets
        of nodes in time order. It is an error if no member is left.

        >>> Graph("a -> b -> c").cpdag()
        Graph('a -- b; b -- c', kind='cpdag')
        >>> Graph("a -> b -> c").cpdag(arrows="c -> b")
        Graph('b -> a; c -> b', kind='cpdag')
        """
        mag = self.to_mag()
        edges = (
            Graph(arrows).edges if isinstance(arrows, str) else as_list(arrows, "arrows are text or a list of pairs")
        )
        triples = [as_list(edge, "a known arrow is a pair of nodes") for edge in edges]
        known = Graph.from_edges((edge[0], "->", edge[1]) if len(edge) == 2 else edge for edge in triples)
        mag._known(known.nodes)
        if not (directed := known.is_dag()):
            raise GraphError(f"no DAG has the known arrows: {directed.evidence.method}.")
        if isinstance(tiers, Set | Mapping):
            raise GraphError(f"tiers are a list of sets of nodes, earliest first, not a {type(tiers).__name__}.")
        groups = [mag._known(nodes) for nodes in as_list(tiers, "tiers are a list of sets of nodes")]
        tier = {node: i for i, nodes in enumerate(groups) for node in nodes}
        if len(tier) < sum(map(len, groups)):
            raise GraphError("a node cannot be in two tiers.")
        timed = [(u, v) for u in tier for v in mag._marks[u] if tier[u] < tier.get(v, -1)]
        return cpdag.completed(mag, [(u, v) for u, _, v in known.edges] + timed)

    def pag(self) -> Graph:
        """The PAG of the MAGs that are Markov equivalent to the graph: a circle wherever they disagree.

        >>> Graph("a -> c <- b; c -> d").pag()
        Graph('a o-> c; b o-> c; c -> d', kind='pag')
        """
        return pag.of_mag(self.to_mag())

    @cached_property
    def _member(self) -> Graph:
        return cpdag.member(self) if self.kind == "cpdag" else pag.member(self)

    def member(self) -> Graph:
        """A DAG of a declared CPDAG, or a MAG of a PAG; an error says why there is none. Any other graph is its own.

        >>> Graph("a o-> c <-o b").member()
        Graph('a -> c; b -> c')
        """
        return self._member if self.kind else self

    def members(self, *, undirected: bool = True) -> Iterator[Graph]:
        """Every graph of the class, lazily: DAGs for a CPDAG or a DAG with no hidden node, and otherwise MAGs.

        `undirected=False` leaves out the MAGs with an undirected edge, which arise only from selection.

        >>> [str(dag) for dag in Graph("a -> b").members()]
        ['a -> b', 'b -> a']
        >>> [str(mag) for mag in Graph("a o-o b").members()]
        ['a -- b', 'a -> b', 'b -> a', 'a <-> b']
        """
        if self.kind is None:
            is_plain_dag = self.is_dag() and self.observed == self.nodes
            return (self.cpdag() if is_plain_dag else self.pag()).members(undirected=undirected)
        self.member()
        return cpdag.members(self) if self.kind == "cpdag" else pag.members(self, undirected=undirected)
