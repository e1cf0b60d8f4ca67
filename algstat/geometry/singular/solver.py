"""Questions for z3, written as SMT-LIB text, and the state that one computation carries."""

import random
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any, TypeVar

from ...answers import Undecided
from ...budget import Budget, OutOfBudget
from ...errors import LimitError
from ...exact.number_fields import RealField, coefficients, real_root
from ...exact.numbers import Number, Rational
from ...exact.real_polynomials import Polynomial, Ring
from . import z3_process

Result = TypeVar("Result")

# z3's count of its own work in a nominal second.
STEPS_PER_SECOND = 4_000_000
# Work is counted, not timed. But some algebra escapes the count, so a step is also stopped once it has had this many
# times its allowance of processor time, and this many seconds more.
CLOCK_MARGIN = 2
CLOCK_SLACK = 0.1
# z3 counts its steps in 32 bits.
MAX_CHECK_SECONDS = 600
# Steps take shares of what is left, so even an endless budget needs a size.
MAX_SECONDS = 1e6
# Powers are written out as products.
MAX_FORMULA_FACTORS = 1_000_000

_names = count()


class Unsettled(Exception):
    """A method does not reach this case. The message says why."""


# The ways in which a question ends without an answer.
STOPS = (Unsettled, OutOfBudget, LimitError, RecursionError)


def all_of(parts: Iterable[str]) -> str:
    kept = [part for part in parts if part != "true"]
    return "false" if "false" in kept else _applied("and", kept, "true")


def any_of(parts: Iterable[str]) -> str:
    kept = [part for part in parts if part != "false"]
    return "true" if "true" in kept else _applied("or", kept, "false")


def negated(part: str) -> str:
    return {"true": "false", "false": "true"}.get(part) or f"(not {part})"


def total(parts: Iterable[str]) -> str:
    return _applied("+", list(parts), "0.0")


def product(parts: Iterable[str]) -> str:
    return _applied("*", list(parts), "1.0")


def _applied(operator: str, parts: list[str], empty: str) -> str:
    return f"({operator} {' '.join(parts)})" if len(parts) > 1 else parts[0] if parts else empty


def number(value: Number) -> str:
    """A rational, or a polynomial in the field's generator `a`."""
    terms = []
    for power, part in enumerate(coefficients(value)):
        size = f"{abs(part.p)}.0" if part.q == 1 else f"(/ {abs(part.p)}.0 {part.q}.0)"
        terms.append(product([f"(- {size})" if part < 0 else size, *["a"] * power]))
    return total(terms)


def formula(polynomial: Polynomial) -> str:
    """A polynomial in x0, x1, ..."""
    if len(polynomial) * polynomial.degree > MAX_FORMULA_FACTORS:
        raise Unsettled("a polynomial is too long for z3")
    return total(
        product([number(value), *(f"x{i}" for i, power in enumerate(powers) for _ in range(power))])
        for powers, value in polynomial.terms.items()
    )


def _parsed(text: str) -> list[Any]:
    stack: list[list[Any]] = [[]]
    for token in re.findall(r"[()]|[^\s()]+", text):
        if token == "(":
            stack.append([])
        else:
            item = stack.pop() if token == ")" else token
            stack[-1].append(item)
    return stack[0]


def _value(tree: Any, names: dict[str, Any]) -> Any:
    """A truth value, a rational, or the `RealField` of an irrational number."""
    match tree:
        case "true" | "false":
            return tree == "true"
        case str() if tree in names:
            return names[tree]
        case ["let", bindings, body]:
            return _value(body, names | {name: _value(value, names) for name, value in bindings})
        case str():
            return Rational(tree.removesuffix(".0"))
        case ["root-obj", polynomial, index]:
            powers = _value(polynomial, names).in_powers_of(0)
            return real_root([power.constant for power in powers], int(index) - 1)
        case ["^", base, power]:
            return _value(base, names) ** int(power)
    operator, first, *rest = tree[0], *(_value(part, names) for part in tree[1:])
    if operator in "-/":
        return first / rest[0] if operator == "/" else first - rest[0] if rest else -first
    for part in rest:
        first = first + part if operator == "+" else first * part
    return first


def settled(question: Callable[[], Result]) -> Result | Undecided:
    """The answer to a question, or why it has none."""
    try:
        return question()
    except STOPS as error:
        return Undecided(str(error))
    except KeyboardInterrupt:
        z3_process.stop()
        raise


class _Share(Budget):
    """A part of a budget. A step that it refuses costs the whole no more than the part had left."""

    def __init__(self, whole: Budget, seconds: float) -> None:
        super().__init__(max(min(seconds, whole.remaining), 1e-6))
        self.whole = whole

    def spend(self, seconds: float) -> None:
        self.whole.spend(min(seconds, self.remaining))
        super().spend(seconds)


class RealWork:
    """A budget, a stream of random numbers, and the way to z3."""

    def __init__(self, budget: Budget, seed: int = 0) -> None:
        self._name = next(_names)
        self._z3_seconds = 0.0
        self.random = random.Random(int(seed))
        # Facts that were costly to find, by the question and the piece.
        self.known: dict[Any, Any] = {}
        # The last stated limit that ended an attempt. It explains an open question better than the budget does.
        self.limit_met: LimitError | None = None
        self.restart(budget)

    def _clock(self) -> float:
        return time.thread_time() + self._z3_seconds

    def restart(self, budget: Budget) -> None:
        """Begin another question, with a budget of its own."""
        self.budget = budget if budget.remaining <= MAX_SECONDS else _Share(budget, MAX_SECONDS)
        self._deadline = self._clock() + self.budget.remaining * CLOCK_MARGIN + CLOCK_SLACK

    def spend(self, seconds: float) -> None:
        """Charge for a step before taking it."""
        self.budget.spend(seconds if self._clock() < self._deadline else self.budget.remaining + 1e-6)

    def charged(self, items: Iterable[Result], seconds: float) -> Iterator[Result]:
        """The items, at a charge for each."""
        for item in items:
            self.spend(seconds)
            yield item

    @contextmanager
    def attempt(self, seconds: float) -> Iterator[None]:
        """Run a block on part of the budget, and go on after it if it stops short.

        The size of the part decides only how much is settled: a block that stops short has proved nothing.
        """
        self.spend(1e-5)
        whole, deadline = self.budget, self._deadline
        self.restart(_Share(whole, seconds))
        self._deadline = min(self._deadline, deadline)
        try:
            yield
        except STOPS as error:
            self.limit_met = error if isinstance(error, LimitError) else self.limit_met
        finally:
            self.budget, self._deadline = whole, deadline

    def _reply(self, kind: str, text: str, share: float, seed: int = 0) -> dict[str, Any] | None:
        """z3's model and its other findings, or None if there is none. It may take a share of the budget left."""
        self.spend(2e-3 + len(text) * 1e-7)
        seconds = min(self.budget.remaining * share, MAX_CHECK_SECONDS) + 0.01
        limits = {"steps": int(seconds * STEPS_PER_SECOND), "seconds": seconds * CLOCK_MARGIN + CLOCK_SLACK}
        reply = z3_process.ask(owner=self._name, kind=kind, text=text, seed=seed, **limits)
        self._z3_seconds += reply["seconds"] if reply else limits["seconds"]
        is_decided = reply is not None and reply["verdict"] != "unknown"
        self.spend(min(reply["steps"] / STEPS_PER_SECOND, seconds) if reply and is_decided else seconds)
        if reply is None or not is_decided:
            raise Unsettled("z3 did not decide a system of polynomial conditions within the budget")
        if reply["verdict"] == "unsat":
            return None
        entries, names = _parsed(reply["model"]), {"x": Ring(1).variables[0]}
        return reply | {name: _value(value, names) for _, name, arguments, _, value in entries if not arguments}

    def linear_solution(self, text: str) -> dict[str, Any] | None:
        """A model of a linear problem, or None. It may leave out names whose values do not matter."""
        return self._reply("linear", text, 0.3)

    def infimum(self, text: str, name: str) -> tuple[Number, Number] | None:
        """A claimed infimum of a variable that is bounded below, and a value that it takes, the same if it can."""
        found = self._reply("least", f"{text}(minimize {name})", 0.3)
        return found and (Rational(found["infimum"]), found[name])  # type: ignore[return-value]

    def real_solution(
        self, assertions: Iterable[str], size: int, field: RealField, share: float = 0.15
    ) -> tuple[RealField, list[Number]] | None:
        """Real x0, x1, ... that satisfy polynomial conditions over a field, and a field that holds them; or None."""
        found = self._real_model(assertions, size, field, share)
        if found is None:
            return None
        values = []
        for index in range(size):
            value = found.get(f"x{index}", Rational(0))
            if isinstance(value, RealField):
                field, value = field.adjoin(value)
            values.append(value)
        return field, [field(value) for value in values]

    def is_satisfiable(self, assertions: Iterable[str], size: int, field: RealField, share: float = 0.15) -> bool:
        return self._real_model(assertions, size, field, share) is not None

    def _real_model(self, assertions: Iterable[str], size: int, field: RealField, share: float) -> Any:
        text = "".join(f"(declare-const x{index} Real)" for index in range(size))
        if field.degree > 1:
            low, high = field.interval
            modulus = total(product([number(c), *["a"] * k]) for k, c in enumerate(field.modulus.coeffs()))
            text += f"(declare-const a Real)(assert (= {modulus} 0.0))(assert (< {number(low)} a {number(high)}))"
        text += "".join(f"(assert {assertion})" for assertion in assertions)
        # Its time varies wildly with the order of the variables, so short tries come before the long one.
        for seed in range(3 if self.budget.remaining * share > 0.1 else 0):
            with suppress(Unsettled):
                return self._reply("real", text, share / 12, seed)
        return self._reply("real", text, share)
