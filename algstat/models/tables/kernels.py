"""The kernels that fixing gives in an acyclic directed mixed graph, and the constraints on them.

A set is *intrinsic* if it is a district once some nodes have been fixed. Its kernel is a product of one conditional
for each of its nodes, given the earlier ones. Summing out a node with no child in the set may split the set, or cut
it off from some parents; the last node's conditional must then be free of what it lost. These constraints are the
ordered local nested Markov property (Richardson, Evans, Robins and Shpitser, 2023).
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from ...errors import LimitError
from ...exact.numbers import Number
from ...graphs import Graph, Independence
from ...notation.latex import math_name
from ..spaces.factors import Distribution, Factor, product

MAX_INTRINSIC_SETS = 20_000


@dataclass(frozen=True, eq=False)
class Conditional:
    """The distribution of `node` as a function of `given`, identified from the joint distribution.

    It is p(node | given) if there is no `source`. Otherwise it is the conditional of `node` after `summed` is summed
    out of the product of `source`, whose last entry is the node's; or, with no `summed`, the one entry of `source`
    with the variables that it is free of held at their first level.
    """

    node: str
    given: tuple[str, ...]
    source: tuple["Conditional", ...] = ()
    summed: str | None = None

    def _held(self) -> list[str]:
        return [name for name in self.source[0].given if name not in self.given]

    def within(self, names: set[str]) -> "Conditional":
        """The same conditional, where it is known to be free of all other variables."""
        if names.issuperset(self.given):
            return self
        return Conditional(self.node, tuple(filter(names.__contains__, self.given)), (self,) if self.source else ())

    def table(self, state: Distribution, known: dict["Conditional", Factor]) -> Factor:
        if self not in known:
            if not self.source:
                known[self] = state.margin((self.node, *self.given)).conditional([self.node])
            elif self.summed is None:
                known[self] = self.source[0].table(state, known).at(dict.fromkeys(self._held(), 0))
            else:
                joint = product(part.table(state, known) for part in self.source).summed([self.summed])
                known[self] = joint.conditional([self.node]) if len(self.source) > 2 else joint
        return known[self]

    def written(self, latex: bool, held: frozenset[str] = frozenset()) -> str:
        name = math_name if latex else str
        if not self.source:
            given = ", ".join(name(v) + "=0" * (v in held) for v in self.given)
            bar = r" \mid " if latex else " | "
            return f"p({name(self.node)}{bar * bool(given)}{given})"
        if self.summed is None:
            return self.source[0].written(latex, held.union(self._held()))
        sign = rf"\sum_{{{name(self.summed)}}} " if latex else f"Σ_{self.summed} "
        texts = [(part, part.written(latex, held - {self.summed})) for part in self.source]
        factors = [f"[{text}]" if part.source else text for part, text in texts]
        above, below = (sign + (r"\," if latex else " ").join(part) for part in (factors, factors[:-1]))
        if len(factors) <= 2:
            return above
        return rf"\frac{{{above}}}{{{below}}}" if latex else f"({above}) / ({below})"


@dataclass(frozen=True, repr=False)
class VermaConstraint:
    """The statement that a kernel does not depend on some of its variables."""

    kernel: Conditional
    free_of: tuple[str, ...]

    def residuals(self, state: Distribution, known: dict[Conditional, Factor]) -> Iterable[Number]:
        rest = [name for name in self.kernel.given if name not in self.free_of]
        table = self.kernel.table(state, known).aligned((self.kernel.node, *rest, *self.free_of))[1:]
        batch = table.shape[1 + len(self.kernel.given) :]
        table = table.reshape(*table.shape[: 1 + len(rest)], -1, *batch)
        table = table.reshape(-1, *table.shape[1 + len(rest) :])
        return (table[:, 1:] - table[:, :1]).reshape(-1, *batch)

    def __repr__(self) -> str:
        return f"{self.kernel.written(latex=False)} is free of {', '.join(self.free_of)}"

    def latex(self) -> str:
        return rf"{self.kernel.written(latex=True)} \text{{ is free of }} {', '.join(map(math_name, self.free_of))}"

    def _repr_latex_(self) -> str:
        return f"${self.latex()}$"


class IntrinsicSets:
    """The intrinsic sets of a graph with their kernels, and the constraints met on the way.

    The nodes in `fixed` come first and are not modelled; they may be the undirected part of an ancestral graph. With
    `ordinary`, only margins of ancestral sets are taken, which gives the ordinary local Markov property.
    """

    def __init__(self, graph: Graph, fixed: Sequence[str] = (), *, ordinary: bool = False) -> None:
        self.graph = graph
        self.ordinary = ordinary
        order = [*fixed, *(node for node in graph.topological_order() if node not in fixed)]
        self.position = {node: index for index, node in enumerate(order)}
        self.kernels: dict[frozenset[str], dict[str, Conditional]] = {}
        self.constraints: list[Independence | VermaConstraint] = []
        # For a node and a conditioning set, the sets that it is already known to be independent of.
        self._lost: dict[tuple[str, tuple[str, ...]], list[frozenset[str]]] = {}
        _require_few(self._surely_intrinsic())
        conditionals: dict[str, Conditional] = {}
        for index in range(len(fixed), len(order)):
            node = order[index]
            conditionals[node] = Conditional(node, tuple(order[:index]))
            pending = [self._split(conditionals, node)]
            conditionals[node] = self.kernels[pending[0]][node]
            # Breadth first, so that each kernel gets a shortest formula.
            for members in pending:
                pending += self._marginals(members, node)
                _require_few(len(self.kernels))

    def _surely_intrinsic(self) -> int:
        """A lower bound on the count: each choice among a node's childless spouses leaves another set with it."""
        graph = self.graph
        return 2 ** max((sum(not graph.children(v) for v in graph.spouses(u)) for u in graph.nodes), default=0)

    def sorted(self, nodes: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(nodes, key=self.position.__getitem__))

    def family(self, members: Iterable[str]) -> set[str]:
        return set(members).union(*map(self.graph.parents, members))

    def head(self, members: frozenset[str]) -> tuple[str, ...]:
        """The members with no child among the members."""
        return self.sorted(node for node in members if self.graph.children(node).isdisjoint(members))

    def _split(self, conditionals: Mapping[str, Conditional], last: str) -> frozenset[str]:
        """Record the district of the last node, and what that node's conditional must be free of."""
        members = self.graph.district(last, within=conditionals)
        family, conditional = self.family(members), conditionals[last]
        if lost := tuple(name for name in conditional.given if name not in family):
            self._constrain(conditional, lost)
        if members not in self.kernels:
            self.kernels[members] = {node: conditionals[node].within(family) for node in self.sorted(members)}
        return members

    def _constrain(self, conditional: Conditional, lost: tuple[str, ...]) -> None:
        if conditional.source:
            self.constraints.append(VermaConstraint(conditional, lost))
            return
        kept = conditional.within(set(conditional.given).difference(lost)).given
        known = self._lost.setdefault((conditional.node, kept), [])
        if not any(earlier.issuperset(lost) for earlier in known):
            known.append(frozenset(lost))
            self.constraints.append(Independence(conditional.node, lost, kept))

    def _marginals(self, members: frozenset[str], last: str) -> Iterator[frozenset[str]]:
        """The new intrinsic sets that summing out one node gives."""
        kernel = self.kernels[members]
        is_plain = not any(conditional.source for conditional in kernel.values())
        ancestors = self.graph.ancestors(frozenset().union(*map(self.graph.parents, members)))
        for summed in self.head(members):
            is_margin = is_plain and summed not in ancestors
            if summed != last and (is_margin or not self.ordinary):
                count = len(self.kernels)
                found = self._split(_Summed(self, kernel, summed, is_margin), last)
                if len(self.kernels) > count:
                    yield found


def _require_few(sets: int) -> None:
    if sets > MAX_INTRINSIC_SETS:
        raise LimitError(
            f"The graph has more than the limit of {MAX_INTRINSIC_SETS:,} intrinsic sets: a district is too large. "
            "Take a margin, or a Gaussian model."
        )


class _Summed(Mapping[str, Conditional]):
    """A kernel with one node summed out. Most give no new set, and then only the last conditional is read."""

    def __init__(self, sets: IntrinsicSets, kernel: dict[str, Conditional], summed: str, is_margin: bool) -> None:
        self.sets, self.kernel, self.summed, self.is_margin = sets, kernel, summed, is_margin
        self.known: dict[str, Conditional] = {}

    def __iter__(self) -> Iterator[str]:
        return (node for node in self.kernel if node != self.summed)

    def __len__(self) -> int:
        return len(self.kernel) - 1

    def __getitem__(self, node: str) -> Conditional:
        if self.summed not in self.kernel[node].given:
            return self.kernel[node]
        if node not in self.known:
            upto = islice(self.kernel.values(), list(self.kernel).index(node) + 1)
            involved = tuple(part for part in upto if part.node == self.summed or self.summed in part.given)
            names = {part.node for part in involved}.union(*(part.given for part in involved))
            given = self.sets.sorted(names - {self.summed, node})
            source = () if self.is_margin else (involved, self.summed)
            self.known[node] = Conditional(node, given, *source)
        return self.known[node]
