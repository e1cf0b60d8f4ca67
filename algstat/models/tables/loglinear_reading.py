"""Which log-linear model some zeros and generators mean."""

from collections.abc import Iterable
from typing import Any

from ...errors import ModelError
from ...graphs.names import as_names
from ...notation.names import listed
from ...notation.symbols import Coordinate
from ..base import Model
from ..spaces import Key, TableSpace
from ..variables import table_space, variable_order
from .loglinear import HierarchicalModel, from_zeros


def loglinear(variables: Iterable[Any], *, zero: Any = (), generators: Any = None, levels: Any = 2) -> Model:
    """The positive tables where the parameters in `zero` vanish, and every interaction lies within a generator.

    A `lam(...)` with no level indices stands for all the parameters of its interaction.

    >>> from algstat import lam
    >>> loglinear(["X", "Y", "Z"], generators=[["X", "Z"], ["Y", "Z"]]).dimension
    5
    >>> loglinear(["X", "Y", "Z"], zero=[lam("X", "Y", margin=["X", "Y"])]).dimension
    6
    """
    names, _ = variable_order((), variables)
    space = table_space(names, levels, ordered=True)
    zeros = _read_zeros(space, [zero] if isinstance(zero, Coordinate) else zero)
    if generators is not None:
        if isinstance(generators, str) or not isinstance(generators, Iterable):
            raise ModelError(f"generators is a list of lists of variables, not {generators!r}.")
        cliques = [frozenset(as_names(generator)) for generator in generators]
        if unknown := frozenset().union(*cliques).difference(names):
            raise ModelError(f"The generators name variables that the model lacks: {listed(sorted(unknown))}.")
        hierarchical = HierarchicalModel(space, cliques)
        if not zeros:
            return hierarchical
        zeros.setdefault(names, set()).update(hierarchical.zeros.get(names, ()))
    return from_zeros(space, zeros)


def _read_zeros(space: TableSpace, symbols: Any) -> dict[tuple[str, ...], set[Key]]:
    zeros: dict[tuple[str, ...], set[Key]] = {}
    for symbol in symbols if isinstance(symbols, Iterable) else [symbols]:
        if not (isinstance(symbol, Coordinate) and symbol.kind == "lam"):
            raise ModelError(f"zero lists parameters lam(...), not {symbol!r}.")
        if unknown := set(symbol.margin or symbol.names).difference(space.variables):
            raise ModelError(f"{symbol} names variables that the model lacks: {listed(sorted(unknown))}.")
        keys = space.interaction(symbol.names) if symbol.levels is None else [space.effect(symbol)]
        zeros.setdefault(space.sorted(symbol.margin or space.variables), set()).update(keys)
    return zeros
