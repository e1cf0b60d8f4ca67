"""The SymPy symbols that name coordinates."""

import re
from collections.abc import Iterable, Mapping, Set
from functools import lru_cache
from numbers import Integral
from typing import Any

import sympy

from ..errors import ModelError
from .fragments import Math
from .latex import math_name, subscript
from .names import natural_key


def _shown(name: str) -> str:
    return name if name.isalnum() or re.fullmatch(r"\w+", name) else repr(name)


class Coordinate(sympy.Symbol):
    """A symbol that knows which coordinate it names. Its text determines the rest, whatever the variables' names."""

    __slots__ = ("kind", "levels", "margin", "names")
    kind: str
    names: tuple[str, ...]
    levels: tuple[int, ...] | None
    margin: tuple[str, ...] | None

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return _coordinate, (self.kind, self.names, self.levels, self.margin)

    def _latex(self, printer: Any) -> str:
        levels = ("" if max(self.levels or (0,)) < 10 else ",").join(map(str, self.levels or ()))
        if self.kind == "prob":
            return f"p_{{{subscript(self.names)}}}({levels})"
        if self.kind == "acf":
            return rf"\gamma_{{{self.names[0]}}}"
        letter = {"rho": r"\rho", "lam": r"\lambda"}[self.kind]
        text = f"{letter}_{{{subscript(self.names)}}}"
        if self.margin:
            # The braces let a power follow the superscript.
            text = f"{{{text}^{{{subscript(self.margin)}}}}}"
        return f"{text}({levels})" if levels else text


@lru_cache(maxsize=2**16)
def _coordinate(
    kind: str, names: tuple[str, ...], levels: tuple[int, ...] | None = None, margin: tuple[str, ...] | None = None
) -> Coordinate:
    parts = [_shown(name) for name in names]
    if levels is not None:
        parts = [f"{part}={level}" for part, level in zip(parts, levels, strict=True)]
    if margin is not None:
        parts.append(f"margin=[{', '.join(map(_shown, margin))}]")
    symbol = Coordinate(f"{kind}({', '.join(parts)})")
    symbol.kind, symbol.names, symbol.levels, symbol.margin = kind, names, levels, margin
    return symbol


def _texts(names: Iterable[object], what: str) -> list[str]:
    texts = []
    for name in names:
        if isinstance(name, (list, set, frozenset)):
            raise ModelError(f"{what} takes each variable as an argument of its own, not {name!r:.60}.")
        texts.append(str(name))
    return texts


def _distinct(names: Iterable[object], what: str) -> tuple[str, ...]:
    texts = _texts(names, what)
    if not texts or len(set(texts)) < len(texts):
        raise ModelError(f"{what} needs distinct variables, not ({', '.join(texts)}).")
    return tuple(sorted(texts, key=natural_key))


def _with_levels(names: Iterable[object], given: Any, what: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    texts = _texts(names, what)
    levels = list(given) if isinstance(given, Iterable) and not isinstance(given, (Set, Mapping)) else [given]
    if len(levels) != len(texts) or not all(isinstance(k, (int, Integral)) and int(k) >= 0 for k in levels):
        raise ModelError(f"{what} needs one level index, counted from 0, for each of {', '.join(texts)}.")
    ordered, level_of = _distinct(texts, what), dict(zip(texts, levels, strict=True))
    return ordered, tuple(int(level_of[name]) for name in ordered)


def rho(u: object, v: object) -> Coordinate:
    """The correlation of two variables.

    >>> rho(3, 1), rho(3, 1) == rho("1", "3")
    (rho(1, 3), True)
    """
    return _correlation(str(u), str(v))


@lru_cache(maxsize=2**16)
def _correlation(u: str, v: str) -> Coordinate:
    return _coordinate("rho", _distinct((u, v), "rho"))


def lam(*names: object, margin: Iterable[object] | None = None, levels: Iterable[int] | None = None) -> Coordinate:
    """A log-linear interaction in effect coding, within the margin of some variables or, by default, of all.

    A variable with k levels has the indices 0 to k - 2; the parameter at its last level is minus the sum of those.
    Binary variables need no index.

    >>> lam("Y", "X"), lam("X", "Y", margin=["X", "Y"]), lam("X", "Y", levels=(0, 1))
    (lam(X, Y), lam(X, Y, margin=[X, Y]), lam(X=0, Y=1))
    """
    ordered, indices = (_distinct(names, "lam"), None) if levels is None else _with_levels(names, levels, "lam")
    is_one = isinstance(margin, str) or not isinstance(margin, Iterable)
    within = None if margin is None else _distinct([margin] if is_one else margin, "A margin")
    if within is not None and not set(ordered) <= set(within):
        raise ModelError(f"The margin ({', '.join(within)}) does not contain ({', '.join(ordered)}).")
    return _coordinate("lam", ordered, indices, within)


def prob(cell: Mapping[Any, int]) -> Coordinate:
    """The probability of a cell, given by each variable's level index.

    >>> prob({"Y": 1, "X": 0})
    prob(X=0, Y=1)
    """
    if not isinstance(cell, Mapping):
        raise ModelError(f"prob takes a mapping from each variable to its level index, not {type(cell).__name__}.")
    return _coordinate("prob", *_with_levels(cell.keys(), cell.values(), "prob"))


def acf(lag: int) -> Coordinate:
    """The autocorrelation at a positive lag.

    >>> acf(2)
    acf(2)
    """
    if not isinstance(lag, Integral) or lag < 1:
        raise ModelError(f"A lag is a positive integer, not {lag!r}.")
    return _coordinate("acf", (str(int(lag)),))


def partial_correlation(u: object, v: object, given: Iterable[object] = ()) -> Math:
    r"""The partial correlation of two variables.

    >>> print(partial_correlation(1, 4, [2, 3]).latex)
    \rho_{14 \cdot 23}
    """
    pair, rest = rho(u, v).names, sorted(map(str, given), key=natural_key)
    comma = "" if all(len(name) == 1 for name in (*pair, *rest)) else ","
    index = r" \cdot ".join(comma.join(map(math_name, names)) for names in (pair, rest) if names)
    return Math(rf"\rho_{{{index}}}", f"rho({' | '.join(', '.join(names) for names in (pair, rest) if names)})")
