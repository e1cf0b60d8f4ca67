"""What an answer rests on, and the value of a question that was not settled."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import Any, NoReturn

from .errors import UndecidedError

__all__ = ["Answer", "Evidence", "Undecided"]


@dataclass(frozen=True)
class Evidence:
    """Why an answer holds: a proof, or a random test that errs with probability at most `error_bound`."""

    method: str
    error_bound: float = 0.0

    @property
    def is_proof(self) -> bool:
        return self.error_bound == 0

    @staticmethod
    def joined(parts: Iterable["Evidence"]) -> "Evidence":
        """The evidence for a claim that needs all of `parts`."""
        parts = list(parts)
        return Evidence("; ".join(dict.fromkeys(p.method for p in parts)), sum(p.error_bound for p in parts))

    def __str__(self) -> str:
        kind = "proof" if self.is_proof else f"random test, error probability at most {self.error_bound:.0e}"
        return f"{self.method} ({kind})"


@dataclass(frozen=True, eq=False, repr=False)
class Answer:
    """A yes or no that is truthy or falsy, equals `True` or `False`, and carries its reason and any witness.

    >>> answer = Answer(False, Evidence("a and b are adjacent"), witness=("a", "b"))
    >>> bool(answer), answer.witness
    (False, ('a', 'b'))
    """

    holds: bool
    evidence: Evidence
    witness: Any = None

    def __bool__(self) -> bool:
        return self.holds

    def __eq__(self, other: object) -> bool:
        return self.holds == (other.holds if isinstance(other, Answer) else other)

    def __hash__(self) -> int:
        return hash(self.holds)

    def __repr__(self) -> str:
        return f"{self.holds}: {self.evidence.method if self.evidence.is_proof else self.evidence}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p>"


@dataclass(frozen=True, eq=False, repr=False)
class Undecided:
    """A question that was not settled. It has no truth value, and compares with no number.

    `lower` and `upper` are bounds that were established, and `estimate` is a numerical guess that was not.

    >>> Undecided("no term up to order 64", lower=65)
    Undecided (at least 65): no term up to order 64
    """

    reason: str
    lower: Any = None
    upper: Any = None
    estimate: Any = None

    def _refuse(self, *_: object) -> NoReturn:
        raise UndecidedError(f"{self!r}. Test for this with isinstance(value, Undecided).")

    __bool__ = __lt__ = __le__ = __gt__ = __ge__ = __float__ = __int__ = _refuse

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Answer) or (hasattr(other, "__float__") and not isinstance(other, Undecided)):
            self._refuse()
        return self is other

    __hash__ = object.__hash__

    def __repr__(self) -> str:
        known = {"at least": self.lower, "at most": self.upper, "numerical estimate": self.estimate}
        bounds = ", ".join(f"{label} {value}" for label, value in known.items() if value is not None)
        return f"Undecided ({bounds}): {self.reason}" if bounds else f"Undecided: {self.reason}"

    def _repr_html_(self) -> str:
        return f"<p>{escape(repr(self))}</p>"
