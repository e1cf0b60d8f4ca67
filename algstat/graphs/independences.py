"""Conditional independence statements."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from numbers import Integral
from typing import Any

from ..errors import GraphError
from ..notation.latex import math_name, with_stand_ins
from .names import as_names, check_names, written, written_list
from .syntax import parse_statements

_MOST_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Independence:
    """The statement that `left` is independent of `right` given `given`. Each is a name or a set of names.

    >>> Independence(1, [2, 3], given=4)
    1 _||_ 2, 3 | 4
    >>> Independence("a", "b") == Independence("b", "a")
    True
    """

    left: tuple[str, ...]
    right: tuple[str, ...]
    given: tuple[str, ...]

    def __init__(self, left: Any, right: Any, given: Any = ()) -> None:
        vars(self).update(left=as_names(left), right=as_names(right), given=as_names(given))
        if not self.left or not self.right:
            raise GraphError("an independence needs a variable on each side.")
        names = self.variables
        if len(set(names)) < len(names):
            repeated = set(self.left).intersection(self.right) | {*self.left, *self.right}.intersection(self.given)
            raise GraphError(f"the sets of {self} overlap in {written_list(repeated)}; they must be disjoint.")

    @property
    def variables(self) -> tuple[str, ...]:
        return self.left + self.right + self.given

    def _key(self) -> tuple[frozenset[frozenset[str]], frozenset[str]]:
        return frozenset((frozenset(self.left), frozenset(self.right))), frozenset(self.given)

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Independence) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        left, right, given = (", ".join(map(written, side)) for side in (self.left, self.right, self.given))
        return f"{left} _||_ {right}" + (f" | {given}" if given else "")

    def _latex(self, printer: object = None) -> str:
        left, right, given = (", ".join(map(math_name, side)) for side in (self.left, self.right, self.given))
        return rf"{left} \mathrel{{\perp\!\!\!\perp}} {right}" + (rf" \mid {given}" if given else "")

    def latex(self) -> str:
        """The statement in LaTeX's math mode."""
        return with_stand_ins(self._latex())

    def _repr_latex_(self) -> str:
        return f"${self._latex()}$"


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Independences:
    """A list of statements, from text or from `Independence` objects.

    `variables` holds the names in order of appearance, after any that the argument of that name lists.

    >>> statements = Independences("X _||_ Y | Z; W _||_ X, Y")
    >>> len(statements), statements.variables
    (2, ('X', 'Y', 'Z', 'W'))
    """

    statements: tuple[Independence, ...]
    variables: tuple[str, ...]

    def __init__(self, statements: str | Iterable[Independence | str] = (), *, variables: Any = ()) -> None:
        several = isinstance(statements, Iterable) and not isinstance(statements, str)
        found: list[Independence] = []
        for item in statements if several else [statements]:
            if isinstance(item, str):
                found += (Independence(*sides) for sides in parse_statements(item))
            elif isinstance(item, Independence):
                found.append(item)
            else:
                raise GraphError(f"expected statements such as 'X _||_ Y | Z', not {type(item).__name__}.")
        names = tuple(dict.fromkeys(chain(as_names(variables), *(statement.variables for statement in found))))
        check_names(names)
        vars(self).update(statements=tuple(dict.fromkeys(found)), variables=names)

    def __iter__(self) -> Iterator[Independence]:
        return iter(self.statements)

    def __len__(self) -> int:
        return len(self.statements)

    def __getitem__(self, index: int) -> Independence:
        return self.statements[index]

    def _key(self) -> tuple[frozenset[Independence], frozenset[str]]:
        return frozenset(self.statements), frozenset(self.variables)

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Independences) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __str__(self) -> str:
        return "; ".join(map(str, self.statements))

    def __repr__(self) -> str:
        shown = "; ".join(map(str, self.statements[:_MOST_SHOWN]))
        if len(self) > _MOST_SHOWN:
            return f"<Independences: {shown}; and {len(self) - _MOST_SHOWN:,} more>"
        return f"Independences({shown!r})"

    def _lines(self, most: int | None) -> str:
        lines = [statement._latex() for statement in self.statements[:most]]
        if len(lines) < len(self):
            lines.append(rf"\text{{and {len(self) - len(lines):,} more}}")
        body = r" \\ ".join(f"& {line}" for line in lines)
        return rf"\begin{{aligned}} {body} \end{{aligned}}" if lines else r"\text{no independence}"

    def latex(self, most: int | None = None) -> str:
        """The statements, or the first `most` of them, one on each line, in LaTeX's math mode."""
        if most is not None and not (isinstance(most, Integral) and most >= 0):
            raise GraphError(f"most must be a number of statements, not {most!r:.60}.")
        return with_stand_ins(self._lines(most))

    def _repr_latex_(self) -> str:
        return f"${self._lines(_MOST_SHOWN)}$"
