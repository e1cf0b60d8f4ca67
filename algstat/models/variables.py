"""Which variables a model has, in which order, and with how many levels."""

from collections.abc import Iterable, Sized
from numbers import Integral
from typing import Any

from ..errors import LimitError, ModelError
from ..graphs import Graph
from ..graphs.names import written_list
from ..notation.names import is_integer
from .spaces import TableSpace
from .spaces.base import by_name, in_order

MAX_VARIABLES = 2_000
MAX_LEVELS = 10_000


def variable_order(observed: Iterable[str], variables: Any) -> tuple[tuple[str, ...], bool]:
    """The variables in order, and whether that order is beyond doubt."""
    names = tuple(observed)
    if variables is None:
        ordered = all(map(is_integer, names))
        names = tuple(sorted(names, key=int)) if ordered else names
    else:
        _require_few(len(variables) if isinstance(variables, Sized) else 0)
        if (listing := in_order(variables)) is None:
            raise ModelError(f"variables is a list of names, in order, not {variables!r:.80}.")
        given, ordered = tuple(map(str, listing)), True
        if len(set(given)) < len(given):
            raise ModelError(f"variables repeats {written_list(name for name in given if given.count(name) > 1)}.")
        if missing := set(names).difference(given):
            raise ModelError(f"variables must list every observed variable, but lacks {written_list(missing)}.")
        names = Graph.from_edges((), nodes=given).nodes
    if not names:
        raise ModelError("A model needs at least one observed variable.")
    _require_few(len(names))
    return names, ordered or len(names) == 1


def _require_few(variables: int) -> None:
    if variables > MAX_VARIABLES:
        raise LimitError(f"A model may have {MAX_VARIABLES:,} variables, not {variables:,}. Take a subgraph.")


def level_count(name: str, count: Any) -> int:
    if isinstance(count, bool) or not isinstance(count, Integral) or not 2 <= int(count) <= MAX_LEVELS:
        raise ModelError(f"{name} needs a whole number of levels, from 2 to {MAX_LEVELS:,}, not {count!r}.")
    return int(count)


def table_space(names: tuple[str, ...], levels: Any, ordered: bool, graph: Graph | None = None) -> TableSpace:
    counts: dict[str, Any] = {name: (graph.levels if graph else {}).get(name, 2) for name in names}
    if (named := by_name(levels)) is not None:
        if unknown := named.keys() - set(names):
            raise ModelError(f"levels names variables that the model lacks: {written_list(unknown)}.")
        counts |= named
    elif (listing := in_order(levels)) is not None:
        levels = listing
        if len(levels) != len(names):
            raise ModelError(f"levels has {len(levels)} entries for the variables {written_list(names)}.")
        if not ordered and len(set(map(str, levels))) > 1:
            raise ModelError("The order of a list of levels is in doubt. Give variables=[...], or a mapping.")
        counts = dict(zip(names, levels, strict=True))
    elif levels is not None:
        counts = dict.fromkeys(names, levels)
    counts = {name: level_count(name, count) for name, count in counts.items()}
    labels = {name: own for name, own in (graph.level_names if graph else {}).items() if counts.get(name) == len(own)}
    return TableSpace(counts, ordered=ordered, level_names=labels)
